/* One call to train a model, from its options to its record. */
#ifndef PACE_TRAIN_TRAINING_H
#define PACE_TRAIN_TRAINING_H

#include "base/format.h"
#include "meter/meter.h"
#include "runs/folder.h"
#include "train/cluster.h"
#include "train/loop.h"

/* The model that a public call asks for. */
typedef struct pace_model_choice {
    const char *name;
    const pace_model_calls *calls;
    const void *options;
    const char *pretrained;    /* the model that it starts from, as the user named it; or NULL */
    const char *why_alone;     /* if it cannot train on several ranks */
    const char *why_by_epochs; /* if it cannot validate within an epoch */
    bool needs_cpu;
} pace_model_choice;

/* Where a call trains. */
typedef struct pace_placement {
    pace_short_text name;     /* as --device takes it */
    pace_precision precision; /* as asked for, or kept from a checkpoint */
    pace_device_spec device;
    pace_gpu_facts gpu; /* zeroed for a CPU */
} pace_placement;

/* The same, by its names in a checkpoint. */
typedef struct pace_saved_placement {
    pace_short_text device, precision;
} pace_saved_placement;

/* What a rank has used, in this call. */
typedef struct pace_usage {
    int64_t threads;
    pace_time_split seconds;
    int64_t peak_bytes;
    double joules; /* of its machine, and its own GPU */
    unsigned energy_parts;
    struct {
        double joules, busy, peak_bytes; /* as NVML gives them; NaN without it */
        int64_t allocated_bytes;         /* at this rank's peak */
    } gpu;
} pace_usage;

typedef struct pace_training {
    pace_loop loop;             /* comes first, so that its callbacks can reach the rest */
    pace_train_options options; /* with the defaults filled in, once the model is open */
    pace_model_choice kind;
    const char *data;   /* the path */
    char workload[256]; /* "tgn/CollegeMsg" */
    pace_ranks *ranks;
    pace_cluster cluster;
    pace_monitor monitor; /* for the ranks that print nothing: the caller's, without notes */
    pace_gpus *gpus;      /* NVIDIA's only if one is in use or could be */
    pace_meter *meter;
    pace_placement placement;
    pace_model *model;
    pace_folder folder; /* only rank 0 claims it */

    /* A checkpoint keeps these beside the loop's state. "Earlier" means before this call. */
    int64_t earlier_peak_bytes;
    double earlier_joules;  /* NaN when unknown */
    unsigned earlier_parts; /* the parts of the machine that those joules cover */
    json_t *sizes;          /* the ranks, hosts and chip at the start, and each change since */
    pace_short_text earlier_precisions;
    bool was_emulated;

    pace_run *finished;       /* on rank 0: the record of a resumed run that has nothing to do */
    int64_t first_step;       /* of this call */
    pace_usage *usages;       /* by rank, as last gathered */
    json_t *test, *baselines; /* scores of the best weights */

    /* On rank 0: the flat block of the weights at `held_step`, which no file has yet; or NULL. */
    float *held_weights;
    int64_t held_step;
} pace_training;

extern const pace_loop_callbacks pace_training_callbacks;

/* Opens the model, claims the folder, and resumes if asked to. Nothing is made or removed on the
 * disk until every rank has read the data and built the model. All ranks get the same outcome. */
pace_status pace_training_prepare(pace_training *training, pace_error *error);

/* Trains until the loop stops, then scores the best weights and leaves them in the model. All
 * ranks get the same outcome. */
pace_status pace_training_fit(pace_training *training, pace_error *error);

#endif

/* What the training loop asks of a model. The model owns its data, batches, threads and state. */
#ifndef PACE_MODELS_MODEL_H
#define PACE_MODELS_MODEL_H

#include "base/isa.h"
#include "base/memory.h"
#include "io/safetensors.h"
#include "models/ranks.h"
#include "ops/device.h"

#include <paceline/train.h>

/* What is decided before the model opens. Zero leaves a choice to the model. */
typedef struct pace_model_setup {
    const char *data;
    int64_t batch;        /* per rank */
    int64_t global_batch; /* of a resumed run, which keeps it on any number of ranks */
    double learning_rate;
    bool has_target;
    uint64_t seed;
    pace_device_spec device;
    pace_precision precision; /* as it was asked for: with "auto", a TGN chooses its own */
    int cores;                /* that this rank has to itself */
    const pace_monitor *monitor;
    pace_ranks *ranks;

    /* Splits texts and images without checking for duplicates, as the first release did. It is set
     * to resume a run that began so, and by the suite, whose inputs are fixed. */
    bool split_v1;
    bool resumes; /* from a checkpoint, whose data must be the same */
    /* That checkpoint's run lays images over white and keeps the high byte of 16 bits. */
    bool renders_plainly;
    /* A classifier has no linear probe, does not resample rare classes, and without a model's name
     * starts from random weights. It is set to resume a run that began so, and by the suite. */
    bool defaults_v1;
} pace_model_setup;

/* The device of a model that keeps any number of cores busy. */
static inline pace_device_spec pace_setup_device(const pace_model_setup *setup) {
    pace_device_spec spec = setup->device;
    spec.threads = spec.threads ? spec.threads : setup->cores;
    return spec;
}

/* With decay, the learning rate rises from zero over the first `warm_up` share of the steps, and
 * falls to zero over the rest. If a resumed run has another total, the rate rises from where it
 * was, no faster than in the warm-up, until it meets the new falling line. */
typedef struct pace_schedule {
    enum { PACE_CONSTANT, PACE_LINEAR_DECAY } shape;
    double warm_up;
    int64_t total;      /* steps; 0 when unknown */
    int64_t start;      /* the step at which the total last changed */
    double start_share; /* of the full rate, in the step before that */
} pace_schedule;

/* The share of the full learning rate at `step`. */
double pace_schedule_share(const pace_schedule *schedule, int64_t step);

/* A chunk: some steps within one epoch. Step 0 starts the epoch afresh. */
typedef struct pace_steps {
    int64_t epoch;
    int64_t first; /* within the epoch */
    int64_t count;
    double learning_rate;          /* of the first step */
    const pace_schedule *schedule; /* for a model whose rate changes within a chunk */
} pace_steps;

/* A model counts its own rank's samples, and the loop sums over the ranks. */
typedef struct pace_losses {
    int64_t samples;
    double sum;    /* over the samples */
    double waited; /* seconds spent waiting for the loader */
} pace_losses;

static inline double pace_mean_loss(pace_losses losses) {
    return losses.sum / (double)losses.samples;
}

typedef struct pace_model pace_model;

/* A file that is saved beside the weights. One with neither `bytes` nor `write` must not exist,
 * since whatever loads the model would pick it up. */
typedef struct pace_sidecar {
    const char *name;
    char *bytes;
    size_t size;
    pace_status (*write)(pace_model *model, pace_writer *file, pace_error *error);
} pace_sidecar;

enum { PACE_MAX_SIDECARS = 12, PACE_WEIGHTS_ONLY = -1 };

typedef enum pace_split { PACE_VALIDATION, PACE_TEST } pace_split;

/* A model that only `bench` runs needs just `advance`, `evaluate` and `free`. */
typedef struct pace_model_calls {
    /* Adds to `losses` step by step, so that sums do not depend on where a run was resumed. It
     * reports no progress, so that a run stops only between chunks. */
    pace_status (*advance)(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error);

    /* Sets a number in `scores` for each metric, or none if there is no such split. The test
     * follows a validation. After either, a TGN trains on only from the start of an epoch, or after
     * `load`. */
    pace_status (*evaluate)(pace_model *model, pace_split split, json_t *scores, pace_error *error);

    /* Sets an object of scores in `baselines` for each baseline that needs no training. They are
     * scored on the test split, or on the validation split if there is no test. */
    pace_status (*score_baselines)(pace_model *model, json_t *baselines, pace_error *error);

    /* Writes the weights, and with `checkpoint` also the state that resuming needs. */
    void (*save)(pace_model *model, bool checkpoint, pace_tensor_writer *writer);

    /* Loads a checkpoint that was saved after `steps` steps of its epoch. A model that has
     * `parameters` may get PACE_WEIGHTS_ONLY, for a file without the state that resuming needs.
     * Only the calling thread reads the file, since rank 0 passes each read on to the others. */
    pace_status (*load)(pace_model *model, const pace_tensor_file *file, int64_t steps,
                        pace_error *error);

    void (*free)(pace_model *model);

    /* Optional: gets a resumed run's config before that is compared with the model's own, so that
     * it can take over what an earlier release made of the same options. A model that chooses its
     * own precision uses `bf16` instead. */
    pace_status (*adopt)(pace_model *model, const json_t *config, bool bf16, pace_error *error);

    /* Optional: whether the data holds `event`, which is a saved state's last event. */
    bool (*has_event)(const pace_model *model, const json_t *event);

    /* For pace_model_open: reads the data and builds the network, in a zeroed struct of `size`
     * bytes that has only its `calls` and `setup`. */
    pace_status (*build)(pace_model *model, const void *options, pace_error *error);
    size_t size;

    /* For a model that `probes`: makes its head a linear probe of its features, fitted to the
     * training samples, and with `held_out` also to the validation's. */
    pace_status (*probe)(pace_model *model, bool held_out, pace_error *error);
} pace_model_calls;

/* Their options are a pace_tgn_options, a pace_bert_options and a pace_resnet_options. */
extern const pace_model_calls pace_tgn_calls, pace_bert_calls, pace_resnet_calls;

/* The first member of each model's own struct. */
struct pace_model {
    const pace_model_calls *calls;
    const char *unit;   /* of samples, in the plural */
    const char *metric; /* the score that picks the best epoch; higher is better */
    bool later_wins_ties;
    bool probes;              /* step 0 is a linear probe, and is validated */
    double probe_margin;      /* by which a later score must beat the probe's */
    bool holds_out;           /* its validation came out of the training data */
    bool lacks_validation;    /* so the last weights are kept */
    double chance_loss;       /* per sample, of a random guess */
    const char *label_column; /* its header, for a classifier that read a table; or NULL */
    const char *data_sha256;
    const char *split_v1_sha256; /* the digest under `split_v1`; NULL if that changes nothing */
    int64_t epoch_samples;
    int64_t damaged_samples; /* found so far, in all splits and by all ranks */
    int64_t chunk_steps;     /* the most in a chunk: a fraction of a second's work */

    int64_t batch; /* samples per step, over all ranks */
    double learning_rate;
    pace_schedule schedule;
    pace_device *device; /* NULL for a model that runs on the CPU's kernels directly */
    bool bf16;
    int threads;
    int64_t epochs, patience; /* defaults */
    int64_t least_epochs;     /* a higher default, where `epochs` would give too few steps */
    int64_t parameter_count;

    /* A model that can validate within an epoch sets these. */
    const struct pace_parameters *parameters;
    int64_t val_samples;

    json_t *settings; /* the model's own, for the record */
    json_t *data;     /* for the record */
    json_t *config;   /* for config.json: with the weights, all that defines the model */
    const pace_sidecar *sidecars; /* ends with a NULL name; may be NULL */
    pace_model_setup setup;
};

/* `options` may be NULL. */
pace_status pace_model_open(pace_model **out, const pace_model_calls *calls,
                            const pace_model_setup *setup, const void *options, pace_error *error);

/* Writes the model's tensors, with `metadata`, which it takes over. */
pace_status pace_model_write(pace_writer *file, pace_model *model, bool checkpoint,
                             json_t *metadata, pace_error *error);

/* Releases `settings`, `data` and `config`. */
static inline void pace_model_release_json(pace_model *model) {
    json_decref(model->settings);
    json_decref(model->data);
    json_decref(model->config);
    model->settings = model->data = model->config = NULL;
}

static inline int64_t pace_model_epoch_steps(const pace_model *model) {
    return pace_ceil_div(model->epoch_samples, model->batch);
}

#endif

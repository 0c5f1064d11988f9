/* One call to train a model, from its options to its record. */
#ifndef PACE_TRAIN_JOB_H
#define PACE_TRAIN_JOB_H

#include "meter/machine.h"
#include "meter/meter.h"
#include "models/model.h"
#include "runs/folder.h"

/* All of the loop's state that a checkpoint keeps. */
typedef struct pace_position {
    int64_t step; /* steps done, over all epochs */
    int64_t samples;
    pace_losses losses; /* of the epoch at hand */
    int64_t best_step;  /* -1 before the first validation */
    double best_score;
    int64_t stale;   /* validations since the best one */
    json_t *history; /* an entry a validation */
    double train_seconds;
    double earlier_seconds; /* in all, of the parts before this call */
    int64_t earlier_peak_bytes;
    double earlier_joules;  /* NaN when unknown */
    unsigned earlier_parts; /* of the machine, that those cover */
} pace_position;

typedef struct pace_job {
    pace_train_options options; /* with the defaults filled in, once the model is open */
    char workload[256];         /* "tgn/CollegeMsg" */
    pace_machine machine;
    pace_gpus *gpus; /* for an APU, whose GPU measures the processor */
    pace_meter *meter;
    pace_isa isa;
    pace_model *model;
    pace_folder folder;

    pace_position at;
    double started;                 /* on pace_clock */
    double validated_at;            /* when an earlier part did the validation that is due; or 0 */
    double to_target;               /* NaN until it is reached */
    json_t *val, *test, *baselines; /* scores of the best epoch */
} pace_job;

int64_t pace_job_epoch_steps(const pace_job *job);

/* Where --epochs and --steps end the run. */
int64_t pace_job_last_step(const pace_job *job);

/* Seconds since the run began, over all its parts. */
double pace_job_seconds(const pace_job *job);

/* Its energy likewise, which is unknown unless the same counters covered every part. */
void pace_job_energy(const pace_job *job, pace_energy *energy);

/* Trains until a limit, the target or a stop, then scores the best epoch and leaves its weights in
 * the model. */
pace_status pace_job_train(pace_job *job, pace_error *error);

#endif

/* One call to train a model, from its options to its record. */
#ifndef PACE_TRAIN_JOB_H
#define PACE_TRAIN_JOB_H

#include "meter/meter.h"
#include "models/model.h"
#include "runs/folder.h"
#include "train/roster.h"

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
    json_t *sizes;          /* the ranks, hosts and chip that it began on, and each change since */
    int64_t bf16_steps;     /* that it took before it came to a processor without bf16 */
    pace_schedule schedule;
    int64_t schedule_steps; /* the total that it is laid over; 0 when unknown */
} pace_position;

/* Where a rank's training time went, in this call. */
typedef struct pace_time_split {
    double compute, exchange, data;
} pace_time_split;

/* What a rank has used, in this call. */
typedef struct pace_usage {
    int64_t threads;
    pace_time_split seconds;
    int64_t peak_bytes;
    double joules; /* of its machine */
    unsigned energy_parts;
} pace_usage;

typedef struct pace_job {
    pace_train_options options; /* with the defaults filled in, once the model is open */
    char workload[256];         /* "tgn/CollegeMsg" */
    pace_ranks *ranks;
    pace_roster roster;
    pace_monitor monitor; /* for the ranks that print nothing: the caller's, without notes */
    pace_gpus *gpus;      /* for an APU, whose GPU measures the processor */
    pace_meter *meter;
    pace_isa isa;
    pace_model *model;
    pace_folder folder; /* only rank 0 claims it */

    pace_position at;
    double started;     /* on pace_clock */
    int64_t first_step; /* of this call */
    pace_time_split split;
    pace_usage *usages; /* by rank, when stock was last taken */
    double saved_at;    /* on pace_clock */
    bool checkpoint_is_due;
    double validated_at;            /* when an earlier part did the validation that is due; or 0 */
    double to_target;               /* NaN until it is reached */
    json_t *val, *test, *baselines; /* scores of the best epoch */
} pace_job;

/* Whether this is the rank that prints and writes. */
static inline bool pace_job_leads(const pace_job *job) {
    return pace_ranks_own(job->ranks) == 0;
}

int64_t pace_job_epoch_steps(const pace_job *job);

/* Where an --epochs and a --steps, which may be 0, end the run; and where its own do. */
int64_t pace_job_step_limit(const pace_job *job, int64_t epochs, int64_t steps);
int64_t pace_job_last_step(const pace_job *job);

/* Seconds since the run began, over all its parts. */
double pace_job_seconds(const pace_job *job);

/* Trains until a limit, the target or a stop, then scores the best epoch and leaves its weights in
 * the model. All ranks get the same outcome. */
pace_status pace_job_train(pace_job *job, pace_error *error);

#endif

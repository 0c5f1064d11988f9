/* The training loop, which `train` and `bench` share. It takes a model's steps in chunks, times
 * them, validates, and stops at a step limit, at a target or early. All else is up to callbacks. */
#ifndef PACE_TRAIN_LOOP_H
#define PACE_TRAIN_LOOP_H

#include "models/model.h"

/* Where a rank's training time went, in seconds. */
typedef struct pace_time_split {
    double compute, exchange, data;
} pace_time_split;

/* What a chunk of steps has done. */
typedef struct pace_chunk {
    int64_t steps;
    pace_losses losses; /* summed over the ranks */
    double seconds;
} pace_chunk;

typedef struct pace_loop pace_loop;

/* They may fail on one rank alone. Only the first is required. */
typedef struct pace_loop_callbacks {
    pace_status (*on_chunk)(pace_loop *loop, pace_chunk chunk, pace_error *error);

    /* Runs before a validation that ends an epoch or the last step, after one that stops the loop
     * elsewhere, after an interruption, and every `checkpoint_seconds`. */
    pace_status (*on_checkpoint)(pace_loop *loop, pace_error *error);

    void (*on_validation)(pace_loop *loop, double score, double seconds);

    /* Runs when the best validation so far is at a step that has no checkpoint. */
    pace_status (*on_unsaved_best)(pace_loop *loop, pace_error *error);
} pace_loop_callbacks;

struct pace_loop {
    /* The caller sets these. The model and the ranks are borrowed. */
    pace_model *model;
    pace_ranks *ranks;
    const pace_loop_callbacks *callbacks;
    int64_t chunk_steps; /* the most in a chunk; a callback may change it */
    int64_t last_step;
    int64_t validation_steps; /* a period; 0 for an epoch */
    int64_t validations;      /* in each period, evenly spaced, with the last at its end */
    int64_t patience;         /* periods without improvement before it stops; 0 for no limit */
    double target;            /* a validation score; 0 for none */
    double checkpoint_seconds;
    bool may_stop_at_probe; /* if no score could replace it */

    /* The state that a checkpoint keeps. */
    int64_t step; /* steps done, over all epochs */
    int64_t samples;
    pace_losses losses; /* of the current epoch */
    pace_schedule schedule;
    int64_t best_step; /* -1 before the first validation */
    double best_score;
    int64_t stale;   /* validations since the last improvement */
    json_t *history; /* an entry for each validation */
    double train_seconds;
    double earlier_seconds; /* the wall time before the run was resumed */

    double started;       /* on pace_clock */
    double checkpoint_at; /* on pace_clock: when the next periodic checkpoint is due */
    bool checkpoint_is_due;
    int64_t saved_step;  /* of the latest checkpoint; -1 for none */
    double validated_at; /* after a resume: when the pending validation first ran, or 0 */
    double to_target;    /* seconds; NaN until the target is reached */
    pace_time_split split;
    json_t *val; /* the scores of the last validation */
};

/* Starts the clock. Free the loop also after a failure; freeing is safe on zeros too. */
pace_status pace_loop_init(pace_loop *loop, const pace_loop_callbacks *callbacks,
                           pace_error *error);
void pace_loop_free(pace_loop *loop);

/* The step at which `epochs` end, or `steps` if that is not 0 and comes first. */
int64_t pace_step_limit(const pace_model *model, int64_t epochs, int64_t steps);

/* The wall time of the run, including the parts before a resume. */
double pace_loop_seconds(const pace_loop *loop);

/* Stretches the model's learning rate schedule to `last_step`. Call it before the first chunk. */
void pace_loop_set_schedule(pace_loop *loop);

/* Takes one chunk of steps, which passes neither step `end` nor the end of an epoch. */
pace_status pace_loop_run_chunk(pace_loop *loop, int64_t end, pace_error *error);

/* Takes chunks until step `end`. */
pace_status pace_loop_run_until(pace_loop *loop, int64_t end, pace_error *error);

pace_status pace_loop_validate(pace_loop *loop, pace_error *error);

/* Trains and validates in alternation until the loop stops. All ranks get the same outcome. */
pace_status pace_loop_fit(pace_loop *loop, pace_error *error);

#endif

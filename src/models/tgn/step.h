/* Running a log's batches through the network, on all its threads. */
#ifndef PACE_MODELS_TGN_STEP_H
#define PACE_MODELS_TGN_STEP_H

#include "models/tgn/lookup.h"
#include "models/tgn/network.h"
#include "models/tgn/sampler.h"

typedef enum pace_purpose {
    PACE_REMEMBER, /* only take the events into memory */
    PACE_SCORE,
    PACE_TRAIN_STEP,
} pace_purpose;

pace_lookup_limits pace_tgn_batch_limits(const pace_graph *graph,
                                         const pace_tgn_settings *settings);

/* The batch that starts at event `next`. Batches start afresh at each split, so none spans two. */
pace_range pace_tgn_batch_at(const pace_events *events, int64_t next, int64_t size);

/* What memory takes in after a batch: the events earlier than the one after it. The log's last
 * batch has none after it yet. */
pace_range pace_tgn_batch_intake(const pace_graph *graph, pace_range events);

/* Looks up `batch->events`, and moves the graph, but for its memory, past them. Its states are
 * first the roots', then their neighbours', then those that are only needed for the intake. An
 * event's candidates are its destination and then its negatives, of which there is one without a
 * `sampler`. */
void pace_tgn_batch_prepare(pace_lookup *batch, pace_graph *graph, pace_purpose purpose,
                            pace_negatives negatives, pace_sampler *sampler);

typedef struct pace_trainer {
    pace_graph *graph;
    int64_t next;        /* the first event of the next batch */
    int64_t state_count; /* that its batches have worked out, for those who measure */
    pace_tgn_network network;
    pace_sampler sampler; /* in use if the graph has profiles */
} pace_trainer;

/* `trainer` starts zeroed and must not move; free it also after a failure. It borrows
 * `graph`, which has room for its whole log, and starts at that log's beginning. */
pace_status pace_trainer_open(pace_trainer *trainer, pace_graph *graph,
                              const pace_tgn_settings *settings, pace_error *error);

void pace_trainer_free(pace_trainer *trainer);

/* Of an event and then its negative. */
typedef struct pace_link_scores {
    float logits[2];
    float gaps[2]; /* seconds since the pair last met, for the baselines; -1 for never */
    float label_logit;
} pace_link_scores;

/* The next `batches` of the log. */
typedef struct pace_tgn_pass {
    pace_purpose purpose;
    int64_t batches;
    pace_negatives negatives;

    /* To score. */
    pace_link_scores *scores;
    int64_t first_scored; /* the event whose scores come first */

    /* To train. */
    int64_t steps_before;
    double learning_rate;
    pace_losses *losses;
} pace_tgn_pass;

void pace_tgn_run(pace_trainer *trainer, const pace_tgn_pass *pass);

/* Moves the graph, but for its memory, past some batches, and returns the event after them. */
int64_t pace_tgn_skip(pace_graph *graph, int64_t batches, int64_t size);

#endif

/* Running a log's batches through the network, on all its threads. */
#ifndef PACE_MODELS_TGN_STEP_H
#define PACE_MODELS_TGN_STEP_H

#include "models/tgn/batch.h"
#include "models/tgn/network.h"

typedef struct pace_trainer {
    pace_graph *graph;
    int64_t next;        /* the first event of the next batch */
    int64_t state_count; /* that its batches have worked out, for those who measure */
    pace_tgn_network network;
    pace_arena arena;
    pace_tgn_batch batches[2]; /* the one at hand, and the next */
} pace_trainer;

/* `trainer` starts zeroed and must not move; free it also after a failure. It borrows `graph`,
 * which has room for its whole log, and starts at that log's beginning. */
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

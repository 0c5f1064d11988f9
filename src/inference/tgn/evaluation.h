/* A run's model on one split of the log that it was trained on, or on newer events. */
#ifndef PACE_INFERENCE_TGN_EVALUATION_H
#define PACE_INFERENCE_TGN_EVALUATION_H

#include "inference/tgn/trained.h"
#include "models/tgn/mrr.h"
#include "models/tgn/quality.h"

#include <paceline/live.h>

typedef struct pace_evaluation {
    pace_evaluate_options options;
    pace_trained run;
    pace_scorer scorer;
    pace_tgn_state state;
    pace_tensor_file *checkpoint; /* of the kept epoch; NULL if it is gone */
    int64_t steps;                /* that it had taken in that epoch */

    pace_range split;
    int64_t next;        /* the first event of the batch that memory is not ready for yet */
    pace_ranker rankers; /* how many there are */
    bool is_monitoring;  /* newer events, which follow a state and are all one split */
} pace_evaluation;

/* `evaluation` starts zeroed but for its options; free it also after a failure. */
pace_status pace_evaluation_open(pace_evaluation *evaluation, const char *run, pace_error *error);
void pace_evaluation_free(pace_evaluation *evaluation);

/* Puts the graph where the split's first event found it in training. */
pace_status pace_evaluation_rewind(pace_evaluation *evaluation, pace_error *error);

/* Readies the memory for the batch that `event` is in. */
pace_status pace_evaluation_reach(pace_evaluation *evaluation, int64_t event, pace_error *error);

/* For each event of the split, a pair that has met before its batch of 200 and does not within it;
 * with `inductive`, one that first met within the split. Random pairs make up for too few. */
pace_status pace_draw_historical_negatives(pace_event *negatives, const pace_evaluation *evaluation,
                                           bool inductive, pace_error *error);

/* A sentence on where a baseline does at least as well as the model; empty if none does. */
const char *pace_figures_warning(pace_pool *pool, const json_t *figures);

/* The figures as JSON or as a table for a person. The caller frees `*text`. */
pace_status pace_figures_text(char **text, const json_t *figures, bool as_json, pace_error *error);

#endif

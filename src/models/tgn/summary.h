/* What a run's summary says of the test split beyond the model's AP: ranks, and the baselines. */
#ifndef PACE_MODELS_TGN_SUMMARY_H
#define PACE_MODELS_TGN_SUMMARY_H

#include "models/tgn/mrr.h"
#include "models/tgn/quality.h"

/* Events are ranked between the trainer's batches, on its graph, which stays as it is. */
typedef struct pace_tgn_summary {
    pace_scorer scorer;
    pace_overlay rings;
    pace_rules rules;
    pace_mrr mrr;
} pace_tgn_summary;

/* `summary` starts zeroed and must not move; free it also after a failure. */
pace_status pace_tgn_summary_open(pace_tgn_summary *summary, pace_tgn_state *state,
                                  const pace_tgn_network *network, pace_error *error);
void pace_tgn_summary_free(pace_tgn_summary *summary);

/* Ranks the sampled events of the batch that the trainer is about to score. */
pace_status pace_tgn_summary_rank(pace_tgn_summary *summary, pace_range batch, pace_error *error);

/* After the last batch: adds the ranks to the model's `scores`, and makes the `baselines`. */
pace_status pace_tgn_summary_end(pace_tgn_summary *summary, const pace_split_scores *test,
                                 json_t *scores, json_t **baselines, pace_error *error);

#endif

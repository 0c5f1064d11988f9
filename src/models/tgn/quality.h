/* Metrics of link prediction and of the label, from the scores. */
#ifndef PACE_MODELS_TGN_QUALITY_H
#define PACE_MODELS_TGN_QUALITY_H

#include "models/tgn/step.h"
#include "nn/ranking.h"

/* What ranks links: the model, or a baseline that needs no training. */
typedef enum pace_ranker {
    PACE_BY_MODEL,
    PACE_BY_PAIR_SEEN,      /* whether the pair has met before */
    PACE_BY_LATEST_MEETING, /* how recently it met */
    PACE_BY_EDGEBANK, /* whether the source went to the destination before this batch of 200 */
    PACE_RANKERS,
} pace_ranker;

/* As in records. */
const char *pace_ranker_name(pace_ranker ranker);

/* EdgeBank is a ranker only under DyGLib's protocol. */
static inline pace_ranker pace_rankers_under(pace_protocol protocol) {
    return protocol == PACE_PROTOCOL_DYGLIB ? PACE_RANKERS : PACE_BY_EDGEBANK;
}

/* What the first three make of a link. `gap` is -1 for a pair that has never met. */
double pace_ranker_score(pace_ranker ranker, double logit, double gap);

/* EdgeBank knows the log's events before `next`, but for the hidden ones. */
typedef struct pace_edge_bank {
    const pace_events *events;
    pace_pairs pairs;
    int64_t next;
} pace_edge_bank;

pace_status pace_edge_bank_fill(pace_edge_bank *bank, int64_t end, pace_error *error);

/* {"ap", "auc"} of `count` links of each kind, which this sorts: over them all, or under DyGLib's
 * protocol as the mean over batches. Both are null without links. NULL when memory runs out. */
json_t *pace_link_metrics(double *positives, double *negatives, int64_t count,
                          pace_protocol protocol);

/* The scores of one split. */
typedef struct pace_split_scores {
    const pace_events *events;
    pace_range range;
    const pace_link_scores *scores; /* from the range's first event on */
    pace_negatives negatives;
    pace_protocol protocol;
} pace_split_scores;

/* Whether an event counts towards AP and AUC. One whose destination is new does not, if no negative
 * could be new: that alone would tell it from its negative. */
static inline bool pace_is_comparable(pace_negatives negatives, const pace_events *events,
                                      int64_t event) {
    return !negatives.arrivals || !pace_arrivals_is_new(negatives.arrivals, events, event);
}

/* The AP of a split in which every destination is new, so that there is still an epoch to keep. */
#define PACE_NEW_AP "new_destination_ap"

/* These add their figures to `quality`. Those of a label are null without both of its values. */
pace_status pace_new_destinations_add(json_t *quality, const pace_split_scores *split,
                                      pace_error *error);
pace_status pace_link_metrics_add(json_t *quality, const pace_split_scores *split,
                                  pace_ranker ranker, pace_error *error);
pace_status pace_label_metrics_add(json_t *quality, const pace_split_scores *split,
                                   pace_error *error);

#endif

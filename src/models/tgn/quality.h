/* Metrics of link prediction and of the label, from the scores. */
#ifndef PACE_MODELS_TGN_QUALITY_H
#define PACE_MODELS_TGN_QUALITY_H

#include "models/tgn/step.h"
#include "nn/ranking.h"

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

/* Their count, and their share of the events. NULL when memory runs out. */
json_t *pace_new_destinations_json(int64_t count, int64_t events);

/* The AP of a split in which every destination is new, so that there is still an epoch to keep. */
#define PACE_NEW_AP "new_destination_ap"

/* A score for the label of each of some events. */
typedef struct pace_label_scores {
    const float *first;
    int64_t stride; /* in bytes */
    bool is_negated;
} pace_label_scores;

/* These add their figures to `quality`. Those of a label are null without both of its values. */
pace_status pace_link_metrics_add(json_t *quality, const pace_split_scores *split,
                                  pace_error *error);
pace_status pace_label_metrics_add(json_t *quality, const pace_events *events, pace_range range,
                                   pace_label_scores scores, pace_error *error);

#endif

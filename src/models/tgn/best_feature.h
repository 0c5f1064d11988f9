/* The baseline for a label: the one feature of an event that tells it best. */
#ifndef PACE_MODELS_TGN_BEST_FEATURE_H
#define PACE_MODELS_TGN_BEST_FEATURE_H

#include "data/events/events.h"

#define PACE_BEST_FEATURE "best_feature"

/* {"feature", "index", "sign"} of the encoded feature with the highest AP in training, for the
 * caller to free. NULL if the log has no feature, or training lacks a value of the label. */
pace_status pace_best_feature_choose(json_t **choice, const pace_events *events, pace_error *error);

/* Sets PACE_BEST_FEATURE in `baselines` to that choice with its metrics on these events, if there
 * is one. The choice may come from a record. */
pace_status pace_best_feature_add(json_t *baselines, const json_t *choice,
                                  const pace_events *events, pace_range range, pace_error *error);

#endif

/* Labels that arrive after their events. */
#ifndef PACE_INFERENCE_TGN_LABELS_H
#define PACE_INFERENCE_TGN_LABELS_H

#include "inference/tgn/live.h"

/* For every event with this key, and if `features` is not 0, with that hash of them. */
typedef struct pace_late_label {
    int64_t time;
    uint64_t key, features;
    int64_t row; /* of its table */
    int8_t value;
    bool is_matched;
} pace_late_label;

typedef struct pace_late_labels {
    pace_late_label *items;
    int64_t count;
    const char *name; /* of their table; may be NULL */
} pace_late_labels;

/* Refuses a model that has no use for labels. */
pace_status pace_live_check_labels(const pace_live *live, pace_error *error);

/* Whether the state still has all its events of this time. */
bool pace_live_awaits_label(const pace_live *live, int64_t time);

/* How long it keeps them, as in "30 days". */
pace_short_text pace_live_horizon_text(const pace_live *live);

/* Takes all of the labels or none, and reorders them. `*changed` counts events. */
pace_status pace_live_add_labels(int64_t *changed, pace_live *live, pace_late_labels labels,
                                 pace_error *error);

#endif

/* The inductive split of DyGLib's protocol: a tenth of the nodes are hidden from training, so that
 * the test meets them as new nodes. */
#ifndef PACE_DATA_EVENTS_INDUCTIVE_H
#define PACE_DATA_EVENTS_INDUCTIVE_H

#include "data/events/events.h"

/* Both arrays are stores. */
typedef struct pace_inductive_split {
    int64_t node_count;
    int64_t *order; /* [train_end] the events as they came, hidden or not; NULL without hiding */
    uint32_t *destinations; /* of the training events that are left */
    int64_t destination_count;
} pace_inductive_split;

/* Draws the nodes from those that are active after training, alike for every seed, and moves their
 * training events before `begin`. Free `hiding` also after a failure. */
pace_status pace_events_split_inductive(pace_events *events, pace_inductive_split *inductive,
                                        pace_error *error);
void pace_inductive_split_free(pace_inductive_split *inductive);

/* The event that came as number `place`. */
static inline int64_t pace_event_in_log_order(const pace_inductive_split *inductive,
                                              const pace_events *events, int64_t place) {
    return inductive->order && place < events->train_end ? inductive->order[place] : place;
}

#endif

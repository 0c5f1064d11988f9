/* DyGLib's protocol keeps a tenth of the nodes out of training, to test on as new ones. */
#ifndef PACE_DATA_EVENTS_HIDE_H
#define PACE_DATA_EVENTS_HIDE_H

#include "data/events/events.h"

/* Both arrays are stores. */
typedef struct pace_hiding {
    int64_t node_count;
    int64_t *order; /* [train_end] the events as they came, hidden or not; NULL without hiding */
    uint32_t *destinations; /* of the training events that are left */
    int64_t destination_count;
} pace_hiding;

/* Draws the nodes from those that are active after training, alike for every seed, and moves their
 * training events before `begin`. Free `hiding` also after a failure. */
pace_status pace_events_hide(pace_events *events, pace_hiding *hiding, pace_error *error);
void pace_hiding_free(pace_hiding *hiding);

/* The event that came as number `place`. */
static inline int64_t pace_hiding_event(const pace_hiding *hiding, const pace_events *events,
                                        int64_t place) {
    return hiding->order && place < events->train_end ? hiding->order[place] : place;
}

#endif

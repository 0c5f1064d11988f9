/* A log's destinations in the order of their first events, so that those seen so far are a prefix.
 */
#ifndef PACE_DATA_EVENTS_ARRIVALS_H
#define PACE_DATA_EVENTS_ARRIVALS_H

#include "data/events/events.h"

/* All arrays are stores. */
typedef struct pace_arrivals {
    uint32_t *destinations;
    int64_t count;
    int64_t *known_from; /* [count] the first event that is later than the destination's first */
    uint32_t *places;    /* [node] 1 + its place among the destinations; 0 if it is none */
} pace_arrivals;

/* The first `known` of the log's own list of destinations count as seen before its first event.
 * `arrivals` starts zeroed; free it also after a failure. */
pace_status pace_arrivals_list(pace_arrivals *arrivals, const pace_events *events, int64_t known,
                               pace_error *error);
void pace_arrivals_free(pace_arrivals *arrivals);

/* How many destinations were seen strictly before the time of `event`, which may be the count. */
int64_t pace_arrivals_before(const pace_arrivals *arrivals, int64_t event);

/* Whether the destination of `event` is not among those. */
static inline bool pace_arrivals_is_new(const pace_arrivals *arrivals, const pace_events *events,
                                        int64_t event) {
    return arrivals->known_from[arrivals->places[events->list[event].destination] - 1] > event;
}

/* How many of these events have such a destination. */
int64_t pace_arrivals_count_new(const pace_arrivals *arrivals, const pace_events *events,
                                pace_range range);

#endif

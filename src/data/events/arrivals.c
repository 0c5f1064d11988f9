#include "data/events/arrivals.h"

#include "base/search.h"

static void arrive(pace_arrivals *arrivals, uint32_t node, int64_t known_from) {
    if (arrivals->places[node])
        return;
    arrivals->destinations[arrivals->count] = node;
    arrivals->known_from[arrivals->count] = known_from;
    arrivals->places[node] = (uint32_t)++arrivals->count;
}

pace_status pace_arrivals_list(pace_arrivals *arrivals, const pace_events *events, int64_t known,
                               pace_error *error) {
    const pace_backing room = pace_events_room(events, "the destinations");
    const int64_t most = pace_min(known + events->count - events->begin, events->node_count);
    PACE_TRY(PACE_STORE_RESERVE(arrivals->destinations, most, room, error));
    PACE_TRY(PACE_STORE_RESERVE(arrivals->known_from, most, room, error));
    PACE_TRY(PACE_STORE_RESERVE(arrivals->places, events->node_count, room, error));
    for (int64_t i = 0; i < known; i++)
        arrive(arrivals, events->destinations[i], 0);
    for (int64_t i = events->begin, later = i; i < events->count; i++) {
        while (later < events->count && events->list[later].time <= events->list[i].time)
            later++;
        arrive(arrivals, events->list[i].destination, later);
    }
    return PACE_OK;
}

void pace_arrivals_free(pace_arrivals *arrivals) {
    pace_store_free(arrivals->destinations);
    pace_store_free(arrivals->known_from);
    pace_store_free(arrivals->places);
    *arrivals = (pace_arrivals){0};
}

int64_t pace_arrivals_before(const pace_arrivals *arrivals, int64_t event) {
    return pace_count_through(arrivals->known_from, arrivals->count, event);
}

int64_t pace_arrivals_count_new(const pace_arrivals *arrivals, const pace_events *events,
                                pace_range range) {
    int64_t count = 0;
    for (int64_t i = range.begin; i < range.end; i++)
        count += pace_arrivals_is_new(arrivals, events, i);
    return count;
}

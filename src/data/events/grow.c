#include "data/events/grow.h"

#include <stdlib.h>

pace_status pace_events_add_node(pace_events *events, pace_id id, uint32_t *node,
                                 pace_error *error) {
    if (events->node_feature_count > 0)
        PACE_TRY(PACE_STORE_RESERVE(events->node_features,
                                    (events->node_count + 1) * events->node_feature_count,
                                    pace_events_room(events, "the nodes' features"), error));
    PACE_TRY(pace_ids_add(&events->ids, id, events->folder, node, error));
    events->node_count = events->ids.count;
    return PACE_OK;
}

pace_status pace_events_reserve(pace_events *events, int64_t count, pace_error *error) {
    const pace_room room = pace_events_room(events, "the events");
    const int64_t total = events->count + count;
    if (events->feature_count > 0)
        PACE_TRY(PACE_STORE_RESERVE(events->features, pace_times(total, events->feature_count),
                                    room, error));
    return PACE_STORE_RESERVE(events->list, total, room, error);
}

void pace_events_append(pace_events *events, const pace_events *later, int64_t index) {
    const int64_t width = events->feature_count;
    if (width > 0)
        memcpy(events->features + events->count * width, later->features + index * width,
               (size_t)width * sizeof(float));
    events->list[events->count++] = later->list[index];
}

pace_status pace_events_translate(pace_events *later, pace_events *events, bool adds,
                                  pace_error *error) {
    uint32_t *nodes = pace_allocate(later->node_count, sizeof *nodes, "the nodes", error);
    pace_status status = nodes ? PACE_OK : PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < later->node_count && status == PACE_OK; i++) {
        const pace_id id = pace_ids_at(&later->ids, i);
        status = adds ? pace_events_add_node(events, id, &nodes[i], error)
                      : pace_ids_find(&events->ids, id, &nodes[i], error);
    }
    for (int64_t i = 0; i < later->count && status == PACE_OK; i++) {
        later->list[i].source = nodes[later->list[i].source];
        later->list[i].destination = nodes[later->list[i].destination];
    }
    free(nodes);
    return status;
}

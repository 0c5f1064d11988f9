/* Adds nodes and events to a log that goes on. */
#include "data/events/events.h"

int64_t pace_events_before(const pace_events *events, int64_t time) {
    int64_t low = 0;
    for (int64_t high = events->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (events->list[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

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
    const pace_backing room = pace_events_room(events, "the events");
    const int64_t total = events->count + count;
    if (events->feature_count > 0)
        PACE_TRY(PACE_STORE_RESERVE(events->features, pace_times(total, events->feature_count),
                                    room, error));
    if (events->keeps_labels)
        PACE_TRY(PACE_STORE_RESERVE(events->labels, total, room, error));
    return PACE_STORE_RESERVE(events->list, total, room, error);
}

void pace_events_append(pace_events *events, const pace_events *later, int64_t index) {
    const int64_t width = events->feature_count;
    if (width > 0)
        memcpy(events->features + events->count * width, later->features + index * width,
               (size_t)width * sizeof(float));
    if (events->keeps_labels)
        events->labels[events->count] = later->labels ? later->labels[index] : PACE_UNLABELLED;
    events->list[events->count++] = later->list[index];
}

pace_status pace_events_translate(pace_events *later, pace_events *events, bool adds,
                                  pace_error *error) {
    PACE_AUTO_FREE uint32_t *nodes =
        pace_allocate(later->node_count, sizeof *nodes, "the nodes", error);
    if (!nodes)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < later->node_count; i++) {
        const pace_id id = pace_ids_at(&later->ids, i);
        PACE_TRY(adds ? pace_events_add_node(events, id, &nodes[i], error)
                      : pace_ids_find(&events->ids, id, &nodes[i], error));
    }
    for (int64_t i = 0; i < later->count; i++) {
        later->list[i].source = nodes[later->list[i].source];
        later->list[i].destination = nodes[later->list[i].destination];
    }
    return PACE_OK;
}

static pace_status join_destinations(pace_events *events, pace_error *error) {
    PACE_AUTO_FREE bool *is_known =
        pace_allocate(events->node_count, sizeof *is_known, "the nodes", error);
    if (!is_known)
        return PACE_ERROR_MEMORY;
    PACE_TRY(PACE_STORE_RESERVE(events->destinations, events->node_count,
                                pace_events_room(events, "the nodes"), error));
    for (int64_t i = 0; i < events->destination_count; i++)
        is_known[events->destinations[i]] = true;
    for (int64_t i = events->begin; i < events->count; i++) {
        const uint32_t node = events->list[i].destination;
        if (!is_known[node])
            events->destinations[events->destination_count++] = node;
        is_known[node] = true;
    }
    return PACE_OK;
}

pace_status pace_events_join(pace_events *events, pace_events *later, pace_error *error) {
    const pace_backing room = pace_events_room(events, "the events");
    const int64_t begin = events->count, count = begin + later->count;
    PACE_TRY(pace_events_translate(later, events, true, error));
    PACE_TRY(pace_events_reserve(events, later->count, error));
    if (later->rows) {
        PACE_TRY(PACE_STORE_RESERVE(events->rows, count, room, error));
        memcpy(events->rows + begin, later->rows, (size_t)later->count * sizeof *later->rows);
    }
    if (later->labels && !events->keeps_labels) {
        PACE_TRY(PACE_STORE_RESERVE(events->labels, count, room, error));
        memset(events->labels, PACE_UNLABELLED, (size_t)begin);
        memcpy(events->labels + begin, later->labels, (size_t)later->count);
    }
    for (int64_t i = 0; i < later->count; i++)
        pace_events_append(events, later, i);
    events->begin = begin;
    events->skipped = later->skipped;
    events->train_end = begin + later->train_end;
    events->val_end = begin + later->val_end;
    events->generated = later->generated;
    memcpy(events->sha256, later->sha256, sizeof events->sha256);
    return join_destinations(events, error);
}

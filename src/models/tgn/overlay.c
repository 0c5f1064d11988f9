#include "models/tgn/overlay.h"

#include <stdlib.h>

static int64_t row_size(const pace_overlay *overlay, const pace_graph *graph) {
    return overlay->holds_memory ? graph->memory.stride * (int64_t)sizeof(float)
                                 : graph->ring_size * (int64_t)sizeof(int64_t);
}

static char *original_row(const pace_overlay *overlay, const pace_graph *graph, uint32_t id) {
    char *rows = overlay->holds_memory ? (char *)graph->memory.data : (char *)graph->rings;
    return rows + id * row_size(overlay, graph);
}

static pace_status reserve(pace_overlay *overlay, const pace_graph *graph, int64_t copies,
                           pace_error *error) {
    const pace_backing room = pace_events_room(graph->events, "the changes to the graph");
    PACE_TRY(PACE_STORE_RESERVE(overlay->places, graph->events->node_count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(overlay->copies, copies, room, error));
    return PACE_STORE_RESERVE(overlay->rows, copies * row_size(overlay, graph), room, error);
}

pace_status pace_overlay_reserve(pace_overlay *overlay, const pace_graph *graph, int64_t events,
                                 pace_error *error) {
    return reserve(overlay, graph, pace_min(overlay->count + 2 * events, graph->events->node_count),
                   error);
}

pace_node *pace_overlay_copy(pace_overlay *overlay, const pace_graph *graph, uint32_t id) {
    if (!overlay->places[id]) {
        const int64_t size = row_size(overlay, graph);
        overlay->copies[overlay->count] = (pace_node_copy){graph->nodes[id], id};
        memcpy(overlay->rows + overlay->count * size, original_row(overlay, graph, id),
               (size_t)size);
        overlay->places[id] = (uint32_t)++overlay->count;
    }
    return &overlay->copies[overlay->places[id] - 1].node;
}

static pace_range labels_lacking(const pace_overlay *overlay, const pace_graph *graph,
                                 int64_t seen) {
    return pace_graph_labels_due(graph, pace_max(graph->due, overlay->due),
                                 overlay->holds_memory ? 0 : seen);
}

static void copy_ends(pace_overlay *overlay, const pace_graph *graph, pace_range events,
                      int64_t node_count) {
    for (int64_t index = events.begin; index < events.end; index++) {
        const pace_event event = graph->events->list[index];
        if (event.source < node_count)
            pace_overlay_copy(overlay, graph, event.source);
        if (event.destination < node_count)
            pace_overlay_copy(overlay, graph, event.destination);
    }
}

pace_status pace_overlay_back_up(pace_overlay *overlay, const pace_graph *graph, pace_range events,
                                 int64_t node_count, pace_error *error) {
    if (events.end == events.begin)
        return PACE_OK;
    const pace_range labels = labels_lacking(overlay, graph, events.end);
    const int64_t count = events.end - events.begin + labels.end - labels.begin;
    PACE_TRY(reserve(overlay, graph, pace_min(overlay->count + 2 * count, node_count), error));
    copy_ends(overlay, graph, events, node_count);
    copy_ends(overlay, graph, labels, node_count);
    for (int64_t index = events.begin; index < events.end && !overlay->holds_memory; index++)
        PACE_TRY(pace_pairs_copy(&overlay->pairs, &graph->pairs, graph->events->list[index],
                                 graph->events->folder, error));
    return PACE_OK;
}

pace_range pace_overlay_lacking(pace_overlay *overlay, const pace_graph *graph, int64_t time) {
    const int64_t begin = overlay->holds_memory ? graph->taken : graph->seen;
    if (overlay->events.begin != begin) {
        pace_overlay_clear(overlay);
        overlay->events = (pace_range){begin, begin};
    }
    return pace_graph_events_until(graph, overlay->events.end, time);
}

static pace_ends ends_of(pace_overlay *overlay, const pace_graph *graph, int64_t index) {
    const pace_event event = graph->events->list[index];
    return (pace_ends){{pace_overlay_copy(overlay, graph, event.source),
                        pace_overlay_copy(overlay, graph, event.destination)},
                       {pace_overlay_ring(overlay, graph, event.source),
                        pace_overlay_ring(overlay, graph, event.destination)}};
}

pace_status pace_overlay_see_until(pace_overlay *overlay, const pace_graph *graph, int64_t time,
                                   pace_error *error) {
    const pace_range lacking = pace_overlay_lacking(overlay, graph, time);
    PACE_TRY(pace_overlay_reserve(overlay, graph, 0, error));
    PACE_TRY(pace_overlay_back_up(overlay, graph, lacking, graph->events->node_count, error));
    for (int64_t index = lacking.begin; index < lacking.end; index++) {
        const bool is_repeat = pace_pairs_meet(&overlay->pairs, graph->events->list[index]);
        pace_rings_add(graph, ends_of(overlay, graph, index), index, index, is_repeat);
    }
    const pace_range labels = labels_lacking(overlay, graph, lacking.end);
    for (int64_t index = labels.begin; index < labels.end; index++)
        pace_rings_add_label(graph, ends_of(overlay, graph, index), index);
    overlay->due = labels.end;
    overlay->events.end = lacking.end;
    return PACE_OK;
}

void pace_overlay_swap(pace_overlay *overlay, pace_graph *graph, uint32_t id, bool is_swapped) {
    const int64_t place = (int64_t)overlay->places[id] - 1, stride = graph->memory.stride;
    if (place < 0 || overlay->copies[place].is_swapped == is_swapped)
        return;
    overlay->copies[place].is_swapped = is_swapped;
    float *copy = (float *)overlay->rows + place * stride, *own = graph->memory.data + id * stride;
    for (int64_t i = 0; i < stride; i++) {
        const float value = own[i];
        own[i] = copy[i];
        copy[i] = value;
    }
}

void pace_overlay_apply(const pace_overlay *overlay, pace_graph *graph) {
    const int64_t size = row_size(overlay, graph);
    for (int64_t place = 0; place < overlay->count; place++) {
        const pace_node_copy *copy = &overlay->copies[place];
        pace_node *node = &graph->nodes[copy->id];
        memcpy(original_row(overlay, graph, copy->id), overlay->rows + place * size, (size_t)size);
        if (overlay->holds_memory) {
            node->message = copy->node.message;
            node->memory_time = copy->node.memory_time;
            node->tied = copy->node.tied;
        } else {
            node->degree = copy->node.degree;
            node->latest = copy->node.latest;
        }
    }
    pace_pairs_restore(&graph->pairs, &overlay->pairs);
}

pace_overlay *pace_overlay_snapshot(const pace_overlay *overlay, const pace_graph *graph) {
    const size_t copies = (size_t)overlay->count * sizeof *overlay->copies;
    const size_t pairs = (size_t)overlay->pairs.count * sizeof *overlay->pairs.slots;
    const size_t rows = (size_t)(overlay->count * row_size(overlay, graph));
    pace_overlay *snapshot = malloc(sizeof *snapshot + copies + pairs + rows);
    if (!snapshot)
        return NULL;
    *snapshot = (pace_overlay){overlay->holds_memory, .count = overlay->count,
                               .copies = (pace_node_copy *)(snapshot + 1)};
    snapshot->pairs.slots = (pace_pair *)(snapshot->copies + overlay->count);
    snapshot->rows = (char *)(snapshot->pairs.slots + overlay->pairs.count);
    if (overlay->count > 0) {
        memcpy(snapshot->copies, overlay->copies, copies);
        memcpy(snapshot->rows, overlay->rows, rows);
    }
    for (const pace_pair *pair = overlay->pairs.slots;
         snapshot->pairs.capacity < overlay->pairs.count; pair++)
        if (pair->key != 0)
            snapshot->pairs.slots[snapshot->pairs.capacity++] = *pair;
    return snapshot;
}

void pace_overlay_clear(pace_overlay *overlay) {
    while (overlay->count > 0)
        overlay->places[overlay->copies[--overlay->count].id] = 0;
    pace_pairs_reset(&overlay->pairs);
    overlay->events = (pace_range){0};
    overlay->due = 0;
}

void pace_overlay_free(pace_overlay *overlay) {
    pace_store_free(overlay->places);
    pace_store_free(overlay->copies);
    pace_store_free(overlay->rows);
    pace_pairs_free(&overlay->pairs);
}

#include "models/tgn/graph.h"

#include "base/quota.h"

enum { CACHE_BYTES = 32 << 20, EVENTS_AHEAD = 16 };

pace_graph pace_graph_of(const pace_events *events, const pace_tgn_settings *settings) {
    return (pace_graph){
        .events = events,
        .slots = settings->neighbours,
        .averages = settings->mean_messages,
        .anchors = settings->pair_context,
        .origin = events->count > 0 ? events->list[events->begin].time : 0,
        .memory = {.columns = settings->memory_width, .stride = settings->memory_width},
        .seen = events->begin,
        .taken = events->begin,
    };
}

static bool needs_ties(const pace_graph *graph) {
    const pace_events *events = graph->events;
    for (int64_t i = pace_max(1, graph->covered); graph->averages && i < events->count; i++)
        if (graph->ties || events->list[i].time == events->list[i - 1].time)
            return true;
    return false;
}

pace_status pace_graph_reserve(pace_graph *graph, int64_t pairs, pace_error *error) {
    const pace_events *events = graph->events;
    const pace_backing room = pace_events_room(events, "the nodes' state");
    const int64_t nodes = events->node_count;
    if (nodes > graph->memory.rows) {
        PACE_TRY(PACE_STORE_RESERVE(graph->nodes, nodes, room, error));
        PACE_TRY(PACE_STORE_RESERVE(graph->rings, nodes * graph->slots, room, error));
        PACE_TRY(PACE_STORE_RESERVE(graph->memory.data, nodes * graph->memory.stride, room, error));
        graph->memory.rows = nodes;
    }
    if (needs_ties(graph))
        PACE_TRY(PACE_STORE_RESERVE(graph->ties, 2 * events->count, room, error));
    graph->covered = events->count;
    return pace_pairs_reserve(&graph->pairs, pairs, events->folder, error);
}

void pace_graph_drop_nodes(pace_graph *graph, int64_t count) {
    const int64_t slots = graph->slots, stride = graph->memory.stride;
    for (; graph->memory.rows > count; graph->memory.rows--) {
        const int64_t id = graph->memory.rows - 1;
        graph->nodes[id] = (pace_node){0};
        memset(graph->rings + id * slots, 0, (size_t)slots * sizeof *graph->rings);
        memset(graph->memory.data + id * stride, 0, (size_t)stride * sizeof(float));
    }
}

static int64_t size_of_nodes(const pace_graph *graph) {
    return pace_times(graph->events->node_count, (int64_t)sizeof(pace_node) +
                                                     graph->slots * (int64_t)sizeof(int64_t) +
                                                     graph->memory.stride * (int64_t)sizeof(float));
}

pace_status pace_graph_reserve_all(pace_graph *graph, pace_error *error) {
    int64_t pairs = 0;
    PACE_TRY(pace_pairs_estimate(&pairs, graph->events, error));
    if (!graph->events->folder)
        PACE_TRY(pace_memory_check(size_of_nodes(graph) + pace_pairs_size(pairs),
                                   "the graph (try --state-dir, or a smaller --memory-width)",
                                   error));
    PACE_TRY(pace_graph_reserve(graph, pairs, error));
    pace_graph_choose_reach(graph);
    return PACE_OK;
}

typedef struct store_list {
    void *stores[7];
} store_list;

static store_list stores_of(const pace_graph *graph) {
    return (store_list){{graph->nodes, graph->rings, graph->memory.data, graph->ties,
                         graph->pairs.slots, graph->events->list, graph->events->features}};
}

int64_t pace_graph_size(const pace_graph *graph) {
    const store_list all = stores_of(graph);
    int64_t size = 0;
    for (size_t i = 0; i < PACE_COUNT(all.stores); i++)
        size += pace_store_size(all.stores[i]);
    return size;
}

void pace_graph_sweep(const pace_graph *graph, bool sweeps) {
    const store_list all = stores_of(graph);
    for (size_t i = 0; graph->events->folder && i < PACE_COUNT(all.stores); i++)
        pace_store_scatter(all.stores[i], !sweeps && graph->reach == PACE_ON_DISK);
}

void pace_graph_choose_reach(pace_graph *graph) {
    if (graph->events->folder && pace_graph_size(graph) > pace_quota_memory(""))
        graph->reach = PACE_ON_DISK;
    else
        graph->reach = size_of_nodes(graph) < CACHE_BYTES ? PACE_IN_CACHE : PACE_IN_MEMORY;
    pace_graph_sweep(graph, false);
}

void pace_graph_free(pace_graph *graph) {
    void *const stores[] = {graph->nodes, graph->rings, graph->memory.data, graph->ties};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    pace_pairs_free(&graph->pairs);
    *graph = (pace_graph){0};
}

void pace_graph_rewind(pace_graph *graph) {
    const int64_t begin = graph->events->begin;
    if (graph->seen != begin || graph->taken != begin) {
        pace_store_clear(graph->nodes);
        pace_store_clear(graph->memory.data);
    }
    pace_pairs_forget(&graph->pairs);
    graph->seen = graph->taken = begin;
}

static void remember(pace_graph *graph, uint32_t id, int64_t event) {
    pace_ring_add(graph, &graph->nodes[id], graph->rings + id * graph->slots, event);
}

static void see(pace_graph *graph, int64_t index) {
    const pace_event event = graph->events->list[index];
    remember(graph, event.source, index);
    if (event.destination != event.source)
        remember(graph, event.destination, index);
    pace_pairs_meet(&graph->pairs, event);
}

static void fetch_ends(const pace_graph *graph, pace_event event, bool to_see) {
    const uint32_t ends[] = {event.source, event.destination};
    for (int end = 0; end < 2; end++) {
        pace_graph_fetch(graph, &graph->nodes[ends[end]], sizeof(pace_node));
        if (to_see)
            pace_graph_fetch(graph, &graph->rings[ends[end] * graph->slots],
                             graph->slots * (int64_t)sizeof(int64_t));
    }
    if (to_see)
        pace_graph_fetch(graph, pace_pairs_home(&graph->pairs, event.source, event.destination),
                         2 * sizeof(pace_pair));
}

void pace_graph_see_until(pace_graph *graph, int64_t time) {
    const pace_events *events = graph->events;
    for (; graph->seen < events->count && events->list[graph->seen].time < time; graph->seen++) {
        const int64_t coming = graph->seen + EVENTS_AHEAD;
        if (graph->reach != PACE_IN_CACHE && coming < events->count &&
            events->list[coming].time < time)
            fetch_ends(graph, events->list[coming], true);
        see(graph, graph->seen);
    }
}

void pace_graph_reveal(pace_graph *graph, const pace_inductive_split *inductive) {
    const pace_events *events = graph->events;
    for (int64_t id = 0; id < events->node_count; id++)
        graph->nodes[id].degree = graph->nodes[id].latest = 0;
    pace_pairs_forget(&graph->pairs);
    for (graph->seen = 0; graph->seen < events->train_end; graph->seen++)
        see(graph, pace_event_in_log_order(inductive, events, graph->seen));
}

pace_range pace_graph_events_until(const pace_graph *graph, int64_t first, int64_t time) {
    const pace_events *events = graph->events;
    pace_range range = {first, first};
    while (range.end < events->count && events->list[range.end].time < time)
        range.end++;
    return range;
}

void pace_graph_post(const pace_graph *graph, pace_node *node, int64_t event, int end) {
    const pace_event *list = graph->events->list;
    const int64_t before = node->message - 1;
    /* Only a message from before this intake has reached the memory; later ones are replaced. */
    const bool is_first = node->message <= graph->taken;
    if (is_first)
        node->memory_time = before < 0 ? graph->origin : list[before].time;
    const bool joins = graph->averages && !is_first && list[before].time == list[event].time &&
                       event - before <= UINT32_MAX;
    if (joins)
        graph->ties[2 * event + end] = (uint32_t)(event - before);
    node->tied = joins ? (uint16_t)pace_min(node->tied + 1, PACE_MAX_TIED) : 1;
    node->message = event + 1;
}

void pace_graph_post_all(pace_graph *graph, pace_range intake) {
    for (int64_t event = intake.begin; event < intake.end; event++) {
        if (graph->reach != PACE_IN_CACHE && event + EVENTS_AHEAD < graph->events->count)
            fetch_ends(graph, graph->events->list[event + EVENTS_AHEAD], false);
        const pace_event ends = graph->events->list[event];
        pace_graph_post(graph, &graph->nodes[ends.source], event, 0);
        if (ends.destination != ends.source)
            pace_graph_post(graph, &graph->nodes[ends.destination], event, 1);
    }
    graph->taken = intake.end;
}

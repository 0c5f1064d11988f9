#include "models/tgn/graph.h"

#include "base/quota.h"

#include <math.h>

enum { CACHE_BYTES = 32 << 20, EVENTS_AHEAD = 16 };

pace_graph pace_graph_of(const pace_events *events, const pace_tgn_settings *settings) {
    const bool has_counters = settings->format >= 3 && (settings->label || events->labels);
    const int64_t roles = has_counters ? 2 - events->bipartite : 0;
    const int64_t extras = pace_tgn_has_profiles(settings) * (int64_t)sizeof(pace_node_profile) +
                           roles * pace_counters_size(events);
    return (pace_graph){
        .events = events,
        .has_profiles = pace_tgn_has_profiles(settings),
        .roles = roles,
        .label_delay = roles > 0 ? settings->label_delay : -1,
        .ring_size = settings->neighbours + extras / (int64_t)sizeof(int64_t),
        .due = events->begin,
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
        PACE_TRY(PACE_STORE_RESERVE(graph->rings, nodes * graph->ring_size, room, error));
        PACE_TRY(PACE_STORE_RESERVE(graph->memory.data, nodes * graph->memory.stride, room, error));
        graph->memory.rows = nodes;
    }
    if (needs_ties(graph))
        PACE_TRY(PACE_STORE_RESERVE(graph->ties, 2 * events->count, room, error));
    graph->covered = events->count;
    return pace_pairs_reserve(&graph->pairs, pairs, events->folder, error);
}

void pace_graph_drop_nodes(pace_graph *graph, int64_t count) {
    const int64_t size = graph->ring_size, stride = graph->memory.stride;
    for (; graph->memory.rows > count; graph->memory.rows--) {
        const int64_t id = graph->memory.rows - 1;
        graph->nodes[id] = (pace_node){0};
        memset(graph->rings + id * size, 0, (size_t)size * sizeof *graph->rings);
        memset(graph->memory.data + id * stride, 0, (size_t)stride * sizeof(float));
    }
}

static int64_t size_of_nodes(const pace_graph *graph) {
    return pace_times(graph->events->node_count, (int64_t)sizeof(pace_node) +
                                                     graph->ring_size * (int64_t)sizeof(int64_t) +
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
    void *const stores[] = {graph->nodes, graph->rings, graph->memory.data, graph->ties,
                            graph->first_meetings};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    pace_pairs_free(&graph->pairs);
    *graph = (pace_graph){0};
}

void pace_graph_rewind(pace_graph *graph) {
    const int64_t begin = graph->events->begin;
    if (graph->seen != begin || graph->taken != begin) {
        pace_store_clear(graph->nodes);
        pace_store_clear(graph->rings);
        pace_store_clear(graph->memory.data);
    }
    pace_pairs_forget(&graph->pairs);
    graph->first_count = 0;
    graph->seen = graph->taken = graph->due = begin;
}

/* Each end learns of the other as it was before the event. */
static void add_to_profiles(const pace_graph *graph, pace_ends ends, pace_event link, int64_t clock,
                            bool is_repeat) {
    const uint32_t ids[] = {link.source, link.destination};
    pace_node_profile *profiles[] = {pace_ring_profile(graph, ends.rings[0]),
                                     pace_ring_profile(graph, ends.rings[1])};
    pace_meeting meetings[2];
    for (int end = 0; end < 2; end++) {
        const int64_t degree = ends.nodes[end]->degree;
        const pace_partners *theirs = &profiles[1 - end]->partners;
        meetings[end] = (pace_meeting){
            end,
            clock,
            link.time,
            degree,
            .idle =
                degree > 0 ? pace_events_elapsed(graph->events, profiles[end]->time, link.time) : 0,
            .is_repeat = is_repeat,
            .partner = ids[1 - end],
            .place = (uint32_t)ends.nodes[1 - end]->degree,
            .previous = theirs->count > 0 ? theirs->nodes[0] : ids[1 - end],
        };
    }
    for (int end = 0; end < 1 + (ids[0] != ids[1]); end++)
        pace_profile_add(profiles[end], &meetings[end]);
}

void pace_rings_add(const pace_graph *graph, pace_ends ends, int64_t event, int64_t seen,
                    bool is_repeat) {
    const pace_event link = graph->events->list[event];
    if (graph->has_profiles)
        add_to_profiles(graph, ends, link, graph->dropped + seen + 1, is_repeat);
    for (int end = 0; end < 1 + (link.source != link.destination); end++) {
        pace_node *node = ends.nodes[end];
        node->latest = (uint16_t)(node->latest + 1 == graph->slots ? 0 : node->latest + 1);
        node->degree++;
        ends.rings[end][node->latest] = event;
    }
    for (int end = 0; end < 2 && graph->roles > 0; end++)
        pace_counters_add(pace_ring_counters(graph, ends.rings[end], end), graph->events, event);
}

pace_range pace_graph_labels_due(const pace_graph *graph, int64_t first, int64_t seen) {
    const pace_events *events = graph->events;
    const double ticks =
        graph->label_delay < 0 ? -1 : rint(graph->label_delay / events->seconds_per_tick);
    pace_range due = {first, first};
    while (ticks >= 0 && due.end < seen &&
           (double)((uint64_t)events->list[seen - 1].time - (uint64_t)events->list[due.end].time) >=
               ticks)
        due.end++;
    return due;
}

void pace_rings_add_label(const pace_graph *graph, pace_ends ends, int64_t event) {
    const pace_event link = graph->events->list[event];
    for (int end = 0; end < 2; end++)
        pace_counters_add_label(pace_ring_counters(graph, ends.rings[end], end), graph->events,
                                event, end ? link.source : link.destination);
}

static pace_ends ends_of(const pace_graph *graph, int64_t index) {
    const pace_event event = graph->events->list[index];
    return (pace_ends){
        {&graph->nodes[event.source], &graph->nodes[event.destination]},
        {pace_graph_ring(graph, event.source), pace_graph_ring(graph, event.destination)}};
}

void pace_graph_relabel(pace_graph *graph, int64_t index, int change) {
    if (change == 0 || index >= graph->due)
        return;
    const pace_event event = graph->events->list[index];
    const uint32_t ids[] = {event.source, event.destination};
    for (int end = 0; end < 2; end++)
        pace_counters_relabel(pace_ring_counters(graph, pace_graph_ring(graph, ids[end]), end),
                              graph->events, event.time, ids[1 - end], change);
}

static void see(pace_graph *graph, int64_t index) {
    const bool is_repeat = pace_pairs_meet(&graph->pairs, graph->events->list[index]);
    pace_rings_add(graph, ends_of(graph, index), index, graph->seen, is_repeat);
}

static void list_if_first(pace_graph *graph, int64_t index) {
    const pace_events *events = graph->events;
    const pace_event link = events->list[index];
    const pace_pair *pair = pace_pairs_find(&graph->pairs, link.source, link.destination);
    if (pace_pair_sent(pair, link.source, link.destination) == 0 ||
        pair->last_time < events->list[events->begin].time)
        graph->first_meetings[graph->first_count++] = index;
}

static void fetch_ends(const pace_graph *graph, pace_event event, bool to_see) {
    const uint32_t ends[] = {event.source, event.destination};
    for (int end = 0; end < 2; end++) {
        pace_graph_fetch(graph, &graph->nodes[ends[end]], sizeof(pace_node));
        if (to_see)
            pace_graph_fetch_ring(graph, ends[end]);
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
        if (graph->first_meetings && graph->seen >= events->begin &&
            graph->seen < events->train_end)
            list_if_first(graph, graph->seen);
        see(graph, graph->seen);
    }
    for (const int64_t end = pace_graph_labels_due(graph, graph->due, graph->seen).end;
         graph->due < end; graph->due++)
        pace_rings_add_label(graph, ends_of(graph, graph->due), graph->due);
}

void pace_graph_reveal(pace_graph *graph, const pace_inductive_split *inductive) {
    const pace_events *events = graph->events;
    for (int64_t id = 0; id < events->node_count; id++)
        graph->nodes[id].degree = graph->nodes[id].latest = 0;
    pace_store_clear(graph->rings);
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

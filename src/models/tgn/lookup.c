#include "models/tgn/lookup.h"

#include "models/tgn/context.h"
#include "nn/layer.h"

#define TAKE(array, count) (array) = pace_arena_take(arena, count, sizeof *(array))

void pace_lookup_take(pace_lookup *lookup, pace_arena *arena, pace_lookup_limits limits,
                      const pace_tgn_settings *settings, const pace_events *events) {
    const bool has_profiles = pace_tgn_has_profiles(settings);
    const int64_t candidates = limits.sources * limits.fan, slots = settings->neighbours;
    TAKE(lookup->states.node, limits.rows);
    TAKE(lookup->states.message, limits.rows);
    TAKE(lookup->states.tied, limits.rows);
    TAKE(lookup->states.partner, limits.rows);
    TAKE(lookup->states.gap, limits.rows);
    TAKE(lookup->graph.first_root, limits.roots + 3);
    TAKE(lookup->graph.root_node, limits.roots);
    TAKE(lookup->graph.root_mask_id, limits.roots);
    TAKE(lookup->graph.neighbour_count, limits.roots);
    TAKE(lookup->graph.neighbours, limits.roots * slots);
    TAKE(lookup->graph.elapsed, limits.roots * slots);
    TAKE(lookup->graph.first_use, limits.learning_rows + 2);
    TAKE(lookup->graph.uses, limits.learning_rows > 0 ? limits.roots * slots : 0);
    TAKE(lookup->root_id, limits.roots);
    TAKE(lookup->root_degree, limits.roots);
    TAKE(lookup->root_time, limits.roots);
    TAKE(lookup->root_history, limits.roots);
    TAKE(lookup->root_profile, has_profiles * limits.roots);
    TAKE(lookup->root_clock, limits.roots);
    TAKE(lookup->followed, has_profiles * limits.described * PACE_FOLLOWED);
    TAKE(lookup->offsets, candidates);
    TAKE(lookup->truths, candidates);
    lookup->counts =
        pace_matrix_take(arena, limits.described, pace_lookup_counts_width(settings, events));
    TAKE(lookup->source_root, limits.sources);
    TAKE(lookup->candidate_root, candidates);
    TAKE(lookup->pair, candidates);
    TAKE(lookup->pair_gap, candidates);
    TAKE(lookup->ids, limits.roots);
    TAKE(lookup->store_node, limits.learning_rows > 0 ? limits.rows : 0);
    TAKE(lookup->store_row, limits.learning_rows > 0 ? limits.rows : 0);
    lookup->facts = pace_matrix_take(arena, candidates, pace_fact_count(settings));
}

static bool has_features(const pace_events *events, uint32_t id) {
    const int64_t width = events->node_feature_count;
    return width > 0 && events->node_features[(id + 1L) * width - 1] != 0;
}

static inline int64_t row_for(pace_lookup *lookup, pace_graph *graph, uint32_t id) {
    const pace_events *events = graph->events;
    const pace_node *node = pace_overlay_node(lookup->messages, graph, id);
    pace_states *states = &lookup->states;
    if (graph->nodes[id].row != 0 || (node->message == 0 && !has_features(events, id)))
        return graph->nodes[id].row;
    const int64_t row = states->count++;
    states->node[row] = states->partner[row] = id;
    states->message[row] = pace_max(0, node->message - 1);
    states->tied[row] = node->tied;
    states->gap[row] = -1;
    if (node->message != 0) {
        const pace_event event = events->list[node->message - 1];
        states->partner[row] = pace_partner(event, id);
        states->gap[row] = pace_events_elapsed(events, node->memory_time, event.time);
    }
    return graph->nodes[id].row = (int32_t)row;
}

int64_t pace_lookup_row(pace_lookup *lookup, pace_graph *graph, uint32_t id) {
    return id == PACE_NO_NODE ? 0 : row_for(lookup, graph, id);
}

void pace_lookup_root(pace_lookup *lookup, pace_graph *graph, int64_t root, uint32_t id,
                      int64_t time) {
    const pace_node node =
        id == PACE_NO_NODE ? (pace_node){0} : *pace_overlay_node(lookup->rings, graph, id);
    const int64_t slots = graph->slots, count = pace_min(node.degree, slots);
    int64_t *ring = count > 0 ? pace_overlay_ring(lookup->rings, graph, id) : NULL;
    lookup->root_id[root] = id;
    lookup->root_degree[root] = node.degree;
    lookup->root_time[root] = time;
    lookup->root_clock[root] = pace_overlay_clock(lookup->rings, graph);
    if (graph->has_profiles)
        pace_profile_copy(&lookup->root_profile[root],
                          ring ? pace_ring_profile(graph, ring) : NULL);
    lookup->graph.neighbour_count[root] = count;
    pace_root_history *history = &lookup->root_history[root];
    history->sent = 0;
    history->latest_time = count > 0 ? graph->events->list[ring[node.latest]].time : time;
    for (int64_t slot = 0, at = node.latest; slot < count; slot++) {
        const int64_t index = ring[at];
        const pace_event event = graph->events->list[index];
        time = slot == 0 && graph->anchors ? event.time : time;
        lookup->graph.neighbours[root * slots + slot] = (pace_neighbour){
            .node = row_for(lookup, graph, pace_partner(event, id)), .event = index};
        lookup->graph.elapsed[root * slots + slot] =
            pace_events_elapsed(graph->events, event.time, time);
        if (slot < PACE_RECENT_EVENTS) {
            history->partners[slot] = pace_partner(event, id);
            history->sent |= (unsigned)(event.source == id) << slot;
        }
        at = (at == 0 ? slots : at) - 1;
    }
}

void pace_lookup_circle(const pace_lookup *lookup, const pace_graph *graph, int64_t source) {
    if (!graph->has_profiles)
        return;
    const pace_partners *own = &lookup->root_profile[lookup->source_root[source]].partners;
    for (int64_t i = 0; i < pace_min(own->count, PACE_FOLLOWED); i++)
        pace_partners_copy(
            &lookup->followed[source * PACE_FOLLOWED + i],
            &pace_ring_profile(graph, pace_overlay_ring(lookup->rings, graph, own->nodes[i]))
                 ->partners);
}

enum { PAIR_INPUTS = 3 };

int64_t pace_lookup_counts_width(const pace_tgn_settings *settings, const pace_events *events) {
    const int64_t end = (2 - events->bipartite) * pace_counts_width(settings->label_delay) +
                        events->feature_count * PACE_LEVELS_WIDTH;
    const int64_t rates = settings->label_delay < 0 ? 0 : PACE_RATE_SPANS;
    return pace_tgn_has_counters(settings)
               ? 2 * end + events->feature_count * PACE_TAILS_WIDTH + rates + PAIR_INPUTS
               : 0;
}

/* Both ends' levels come first, then room for the features' tails, each end's counts in this role
 * and in the other, the graph's base rates, and last whether the pair has met in each direction,
 * and when. */
void pace_lookup_counts(const pace_lookup *lookup, const pace_graph *graph, int64_t source,
                        pace_event link) {
    if (lookup->counts.columns == 0)
        return;
    const uint32_t ids[] = {link.source, link.destination};
    const pace_counters *counters[2][2] = {0};
    float *values = pace_row(lookup->counts, source);
    for (int end = 0; end < 2; end++) {
        for (int other = 0; other < graph->roles && ids[end] != PACE_NO_NODE; other++)
            counters[end][other] = pace_ring_counters(
                graph, pace_overlay_ring(lookup->rings, graph, ids[end]), end ^ other);
        values = pace_describe_levels(values, counters[end][0], graph->events->feature_count);
    }
    values += graph->events->feature_count * PACE_TAILS_WIDTH;
    for (int end = 0; end < 2; end++)
        for (int other = 0; other < graph->roles; other++)
            values = pace_describe_counts(values, counters[end][other], graph->events, link.time,
                                          ids[1 - end], graph->label_delay);
    if (graph->label_delay >= 0)
        values = pace_describe_base_rates(
            values, graph->events, pace_max(graph->due, lookup->rings ? lookup->rings->due : 0));
    const pace_pair *pair = pace_overlay_pair(lookup->rings, graph, link);
    for (int end = 0; end < 2; end++)
        values[end] = pace_pair_sent(pair, ids[end], ids[1 - end]) > 0 ? 2 : 0;
    values[2] =
        pace_pair_meetings(pair) > 0
            ? pace_log_seconds(pace_events_elapsed(graph->events, pair->last_time, link.time))
            : 0;
}

void pace_lookup_pair(const pace_lookup *lookup, const pace_graph *graph, int64_t candidate,
                      pace_event link) {
    const pace_pair pair = *pace_overlay_pair(lookup->rings, graph, link);
    lookup->pair[candidate] = pair;
    lookup->pair_gap[candidate] =
        pair.key ? pace_events_elapsed(graph->events, pair.last_time, link.time) : -1;
}

/* A look-up is a chain of misses. Each link is asked for on behalf of all roots before the next,
 * so that the misses overlap. */
typedef enum chain_link { NODE, MESSAGE, ROWS, CHAIN_LINKS } chain_link;

static void fetch_state(const pace_graph *graph, uint32_t id, chain_link link) {
    const pace_events *events = graph->events;
    const pace_node *node = &graph->nodes[id];
    if (link == NODE) {
        pace_graph_fetch(graph, node, sizeof *node);
    } else if (link == MESSAGE && node->message != 0) {
        pace_graph_fetch(graph, &events->list[node->message - 1], sizeof(pace_event));
    } else if (node->message != 0) {
        const pace_matrix memory = graph->memory;
        const int64_t size = memory.columns * (int64_t)sizeof(float);
        const uint32_t partner = pace_partner(events->list[node->message - 1], id);
        pace_graph_fetch(graph, memory.data + id * memory.stride, size);
        pace_graph_fetch(graph, memory.data + partner * memory.stride, size);
        if (events->feature_count > 0)
            pace_graph_fetch(graph, events->features + (node->message - 1) * events->feature_count,
                             events->feature_count * (int64_t)sizeof(float));
    }
}

static void fetch_events(const pace_graph *graph, uint32_t id) {
    const pace_events *events = graph->events;
    const pace_node *node = &graph->nodes[id];
    const int64_t *ring = pace_graph_ring(graph, id);
    const pace_range used = pace_ring_in_use(graph, node);
    for (int64_t slot = used.begin; slot < used.end; slot++) {
        pace_graph_fetch(graph, &events->list[ring[slot]], sizeof(pace_event));
        if (events->feature_count > 0 && graph->reach == PACE_ON_DISK)
            pace_graph_fetch(graph, events->features + ring[slot] * events->feature_count,
                             events->feature_count * (int64_t)sizeof(float));
    }
}

static void fetch_neighbours(const pace_graph *graph, uint32_t id, chain_link link) {
    const pace_node *node = &graph->nodes[id];
    const int64_t *ring = pace_graph_ring(graph, id);
    const pace_range used = pace_ring_in_use(graph, node);
    for (int64_t slot = used.begin; slot < used.end; slot++)
        fetch_state(graph, pace_partner(graph->events->list[ring[slot]], id), link);
}

void pace_lookup_fetch(const pace_graph *graph, const uint32_t *ids, int64_t count) {
    /* In memory, the kernel that copies the rows fetches them itself. */
    static const chain_link ends[] = {
        [PACE_IN_CACHE] = NODE, [PACE_IN_MEMORY] = ROWS, [PACE_ON_DISK] = CHAIN_LINKS};
    for (int64_t i = 0; i < count; i++) {
        fetch_state(graph, ids[i], NODE);
        pace_graph_fetch_ring(graph, ids[i]);
    }
    for (int64_t i = 0; i < count; i++)
        fetch_events(graph, ids[i]);
    for (chain_link link = NODE; link < ends[graph->reach]; link++) {
        for (int64_t i = 0; i < count; i++) {
            fetch_state(graph, ids[i], link);
            fetch_neighbours(graph, ids[i], link);
        }
    }
}

void pace_lookup_fetch_circles(const pace_graph *graph, const uint32_t *ids, int64_t count,
                               int64_t stride) {
    for (int64_t at = 0; at < count && graph->has_profiles && graph->reach != PACE_IN_CACHE;
         at += stride) {
        const pace_partners *own =
            &pace_ring_profile(graph, pace_graph_ring(graph, ids[at]))->partners;
        for (int64_t i = 0; i < pace_min(own->count, PACE_FOLLOWED); i++)
            pace_graph_fetch_ring(graph, own->nodes[i]);
    }
}

#include "models/tgn/plan.h"

#include <math.h>
#include <string.h>

enum { ROOTS_PER_EVENT = 3 };

static int64_t longest_tie(const pace_events *events) {
    int64_t longest = 1;
    for (int64_t i = 1, run = 1; i < events->count; i++) {
        run = events->list[i].time == events->list[i - 1].time ? run + 1 : 1;
        longest = pace_max(longest, run);
    }
    return longest;
}

pace_plan_limits pace_plan_limits_of(const pace_stream *stream) {
    const int64_t events = pace_min(stream->batch, stream->events->count);
    const int64_t read = ROOTS_PER_EVENT * events * (1 + stream->slots);
    const int64_t waiting = 2 * longest_tie(stream->events); /* from earlier batches */
    const int64_t nodes = stream->events->node_count;
    return (pace_plan_limits){.events = events,
                              .read_rows = 1 + pace_min(read, nodes),
                              .rows = 1 + pace_min(read + waiting, nodes)};
}

#define TAKE(array, count) (array) = pace_arena_take(arena, count, sizeof *(array))

void pace_plan_take(pace_plan *plan, pace_arena *arena, pace_plan_limits limits, int64_t slots) {
    const int64_t roots = ROOTS_PER_EVENT * limits.events;
    TAKE(plan->node, limits.rows);
    TAKE(plan->message, limits.rows);
    TAKE(plan->partner, limits.rows);
    TAKE(plan->gap, limits.rows);
    TAKE(plan->graph.first_root, roots + 3);
    TAKE(plan->graph.root_node, roots);
    TAKE(plan->graph.root_label, roots);
    TAKE(plan->graph.neighbour_count, roots);
    TAKE(plan->graph.neighbours, roots * slots);
    TAKE(plan->graph.elapsed, roots * slots);
    TAKE(plan->graph.first_use, limits.read_rows + 2);
    TAKE(plan->graph.uses, roots * slots);
    TAKE(plan->source_root, limits.events);
    TAKE(plan->candidate_root, 2 * limits.events);
    plan->pair_counts = pace_matrix_take(arena, 2 * limits.events, 2);
    TAKE(plan->pair_gap, 2 * limits.events);
    TAKE(plan->store_node, limits.rows);
    TAKE(plan->store_row, limits.rows);
    TAKE(plan->root_id, roots);
}

static int64_t row_for(pace_plan *plan, pace_stream *stream, uint32_t id) {
    pace_node *node = &stream->nodes[id];
    if (node->row == 0 && node->message != 0) {
        const pace_event event = stream->events->list[node->message - 1];
        const int64_t row = plan->row_count++;
        plan->node[row] = id;
        plan->message[row] = node->message - 1;
        plan->partner[row] = pace_partner(event, id);
        plan->gap[row] = pace_events_elapsed(stream->events, node->memory_time, event.time);
        node->row = (int32_t)row;
    }
    return node->row;
}

/* A counting sort's middle step. `first[key + 2]` comes in as the count of each key; taking
 * `first[key + 1]++` for every item then leaves `first[key]` at the key's first place. */
static void sum_counts(int64_t *first, int64_t keys) {
    for (int64_t key = 0; key < keys; key++)
        first[key + 2] += first[key + 1];
}

/* A look-up is a chain of cache misses: node and ring, then events. Each link is asked for on
 * behalf of all roots before the next, so that the misses overlap. */
static void fetch_roots(const pace_plan *plan, const pace_stream *stream) {
    const int64_t count = plan->graph.root_count, slots = stream->slots;
    for (int64_t label = 0; label < count; label++) {
        const uint32_t id = plan->root_id[label];
        __builtin_prefetch(&stream->nodes[id]);
        __builtin_prefetch(&stream->rings[id * slots]);
        __builtin_prefetch(&stream->rings[(id + 1L) * slots - 1]);
        if (stream->pairs && label % ROOTS_PER_EVENT > 0)
            pace_pairs_prefetch(stream->pairs, plan->root_id[label - label % ROOTS_PER_EVENT], id);
    }
    for (int64_t label = 0; label < count; label++)
        for (int64_t slot = 0; slot < slots; slot++)
            __builtin_prefetch(
                &stream->events->list[stream->rings[plan->root_id[label] * slots + slot]]);
}

/* Gives the roots' nodes the first rows, and counts each row's roots. */
static void choose_roots(pace_plan *plan, pace_stream *stream, uint64_t negative_key) {
    pace_neighbourhoods *graph = &plan->graph;
    graph->root_count = ROOTS_PER_EVENT * (plan->events.end - plan->events.begin);
    memset(graph->first_root, 0, (size_t)(graph->root_count + 3) * sizeof *graph->first_root);
    uint32_t *id = plan->root_id;
    for (int64_t event = plan->events.begin; event < plan->events.end; event++) {
        *id++ = stream->events->list[event].source;
        *id++ = stream->events->list[event].destination;
        *id++ = pace_negative(stream->events, negative_key, event);
    }
    fetch_roots(plan, stream);
    for (int64_t label = 0; label < graph->root_count; label++)
        graph->first_root[row_for(plan, stream, plan->root_id[label]) + 2]++;
    graph->root_node_count = plan->row_count;
    sum_counts(graph->first_root, graph->root_node_count);
}

/* Places a root among those of its node, lists its neighbours, and returns its place. */
static int64_t place_root(pace_plan *plan, pace_stream *stream, int64_t label, int64_t time) {
    pace_neighbourhoods *graph = &plan->graph;
    const uint32_t id = plan->root_id[label];
    const pace_node node = stream->nodes[id];
    const int64_t root = graph->first_root[node.row + 1]++;
    graph->root_node[root] = node.row;
    graph->root_label[root] = label;
    graph->neighbour_count[root] = node.degree;

    const int64_t *ring = stream->rings + id * stream->slots;
    for (int64_t slot = 0, at = node.latest; slot < node.degree; slot++) {
        const pace_event event = stream->events->list[ring[at]];
        graph->neighbours[root * stream->slots + slot] = (pace_neighbour){
            .node = row_for(plan, stream, pace_partner(event, id)), .event = ring[at]};
        graph->elapsed[root * stream->slots + slot] =
            pace_events_elapsed(stream->events, event.time, time);
        at = (at == 0 ? stream->slots : at) - 1;
    }
    return root;
}

static void describe_pair(pace_plan *plan, const pace_stream *stream, int64_t candidate,
                          pace_event event) {
    const pace_pair *pair = pace_pairs_find(stream->pairs, event.source, event.destination);
    float *counts = plan->pair_counts.data + candidate * plan->pair_counts.stride;
    const bool met = pair->meetings > 0;
    counts[0] = met;
    counts[1] = met ? logf(1 + (float)pair->meetings) : 0;
    plan->pair_gap[candidate] =
        met ? pace_events_elapsed(stream->events, pair->last_time, event.time) : -1;
}

/* Each event looks things up at its own time, so it sees earlier events of the same batch. */
static void look_up(pace_plan *plan, pace_stream *stream) {
    for (int64_t i = 0; i < plan->events.end - plan->events.begin; i++) {
        pace_event event = stream->events->list[plan->events.begin + i];
        pace_stream_see_until(stream, event.time);
        plan->source_root[i] = place_root(plan, stream, ROOTS_PER_EVENT * i, event.time);
        for (int64_t which = 0; which < 2; which++) {
            const int64_t label = ROOTS_PER_EVENT * i + 1 + which;
            plan->candidate_root[2 * i + which] = place_root(plan, stream, label, event.time);
            event.destination = plan->root_id[label];
            if (stream->pairs)
                describe_pair(plan, stream, 2 * i + which, event);
        }
    }
}

static void list_uses(pace_neighbourhoods *graph, int64_t slots) {
    memset(graph->first_use, 0, (size_t)(graph->node_count + 2) * sizeof *graph->first_use);
    for (int64_t root = 0; root < graph->root_count; root++)
        for (int64_t slot = 0; slot < graph->neighbour_count[root]; slot++)
            graph->first_use[graph->neighbours[root * slots + slot].node + 2]++;
    sum_counts(graph->first_use, graph->node_count);
    for (int32_t root = 0; root < graph->root_count; root++)
        for (int32_t slot = 0; slot < graph->neighbour_count[root]; slot++)
            graph->uses[graph->first_use[graph->neighbours[root * slots + slot].node + 1]++] =
                (struct pace_use){.root = root, .slot = slot};
}

static void list_stores(pace_plan *plan, pace_stream *stream) {
    const pace_range intake = pace_stream_next_intake(stream);
    for (int64_t event = intake.begin; event < intake.end; event++) {
        row_for(plan, stream, stream->events->list[event].source);
        row_for(plan, stream, stream->events->list[event].destination);
    }
    pace_stream_pass_batch(stream);
    plan->store_count = 0;
    for (int64_t row = 1; row < plan->row_count; row++) {
        pace_node *node = &stream->nodes[plan->node[row]];
        node->row = 0;
        if (node->message - 1 != plan->message[row]) {
            plan->store_node[plan->store_count] = plan->node[row];
            plan->store_row[plan->store_count++] = row;
        }
    }
}

void pace_plan_batch(pace_plan *plan, pace_stream *stream, pace_purpose purpose,
                     uint64_t negative_key) {
    plan->events = pace_stream_next_batch(stream);
    plan->row_count = 1;
    if (purpose != PACE_REMEMBER) {
        choose_roots(plan, stream, negative_key);
        look_up(plan, stream);
    }
    plan->graph.node_count = plan->row_count;
    if (purpose == PACE_LEARN)
        list_uses(&plan->graph, stream->slots);
    list_stores(plan, stream);
}

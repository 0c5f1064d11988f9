/* One batch of a log, each event beside a negative, looked up for the network. */
#include "models/tgn/step.h"

enum { ROOTS_PER_EVENT = 3, CANDIDATES = 2 };

static int64_t longest_tie(const pace_events *events) {
    int64_t longest = 1;
    for (int64_t i = events->begin + 1, run = 1; i < events->count; i++) {
        run = events->list[i].time == events->list[i - 1].time ? run + 1 : 1;
        longest = pace_max(longest, run);
    }
    return longest;
}

pace_lookup_limits pace_tgn_batch_limits(const pace_graph *graph, int64_t size) {
    const pace_events *events = graph->events;
    const int64_t count = pace_min(size, events->count - events->begin);
    const int64_t read = ROOTS_PER_EVENT * count * (1 + graph->slots);
    const int64_t waiting = 2 * (longest_tie(events) + pace_max(0, events->begin - graph->taken));
    return (pace_lookup_limits){.sources = count,
                                .fan = CANDIDATES,
                                .roots = ROOTS_PER_EVENT * count,
                                .learning_rows = 1 + pace_min(read, events->node_count),
                                .rows = 1 + pace_min(read + waiting, events->node_count)};
}

pace_range pace_tgn_batch_at(const pace_events *events, int64_t next, int64_t size) {
    const int64_t split_end = next < events->train_end ? events->train_end
                              : next < events->val_end ? events->val_end
                                                       : events->count;
    return (pace_range){next, pace_min(next + size, split_end)};
}

pace_range pace_tgn_batch_intake(const pace_graph *graph, pace_range events) {
    if (events.end == graph->events->count)
        return (pace_range){graph->taken, graph->taken};
    return pace_graph_intake(graph, graph->events->list[events.end].time);
}

/* A counting sort's middle step. `first[key + 2]` comes in as the count of each key; taking
 * `first[key + 1]++` for every item then leaves `first[key]` at the key's first place. */
static void sum_counts(int64_t *first, int64_t keys) {
    for (int64_t key = 0; key < keys; key++)
        first[key + 2] += first[key + 1];
}

/* Gives the roots' nodes the first rows, and counts each row's roots. */
static void choose_roots(pace_lookup *batch, pace_graph *graph, pace_negatives negatives) {
    pace_neighbourhoods *roots = &batch->graph;
    roots->root_count = ROOTS_PER_EVENT * (batch->events.end - batch->events.begin);
    memset(roots->first_root, 0, (size_t)(roots->root_count + 3) * sizeof *roots->first_root);
    uint32_t *id = batch->ids;
    for (int64_t event = batch->events.begin; event < batch->events.end; event++) {
        *id++ = graph->events->list[event].source;
        *id++ = graph->events->list[event].destination;
        *id++ = pace_negative(negatives, event);
    }
    for (const uint32_t *ends = batch->ids; ends < id; ends += ROOTS_PER_EVENT)
        for (int which = 1; which <= CANDIDATES; which++)
            pace_graph_fetch(graph, pace_pairs_home(&graph->pairs, ends[0], ends[which]),
                             2 * sizeof(pace_pair));
    pace_lookup_fetch(graph, batch->ids, roots->root_count);
    for (int64_t mask_id = 0; mask_id < roots->root_count; mask_id++)
        roots->first_root[pace_lookup_row(batch, graph, batch->ids[mask_id]) + 2]++;
    roots->root_node_count = batch->states.count;
    sum_counts(roots->first_root, roots->root_node_count);
}

/* Places a root among those of its node, lists its neighbours, and returns its place. */
static int64_t place_root(pace_lookup *batch, pace_graph *graph, int64_t mask_id, int64_t time) {
    pace_neighbourhoods *roots = &batch->graph;
    const int64_t row = graph->nodes[batch->ids[mask_id]].row;
    const int64_t root = roots->first_root[row + 1]++;
    roots->root_node[root] = row;
    roots->root_mask_id[root] = mask_id;
    pace_lookup_root(batch, graph, root, batch->ids[mask_id], time);
    return root;
}

/* Each event looks things up at its own time, so it sees earlier events of the same batch. */
static void look_up(pace_lookup *batch, pace_graph *graph) {
    for (int64_t i = 0; i < batch->events.end - batch->events.begin; i++) {
        pace_event link = graph->events->list[batch->events.begin + i];
        pace_graph_see_until(graph, link.time);
        batch->source_root[i] = place_root(batch, graph, ROOTS_PER_EVENT * i, link.time);
        for (int64_t which = 0; which < CANDIDATES; which++) {
            const int64_t mask_id = ROOTS_PER_EVENT * i + 1 + which;
            batch->candidate_root[CANDIDATES * i + which] =
                place_root(batch, graph, mask_id, link.time);
            link.destination = batch->ids[mask_id];
            pace_lookup_pair(batch, graph, CANDIDATES * i + which, link);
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

static void list_stores(pace_lookup *batch, pace_graph *graph) {
    const pace_states *states = &batch->states;
    const pace_range intake = pace_tgn_batch_intake(graph, batch->events);
    for (int64_t event = intake.begin; event < intake.end; event++) {
        pace_lookup_row(batch, graph, graph->events->list[event].source);
        pace_lookup_row(batch, graph, graph->events->list[event].destination);
    }
    pace_graph_post_all(graph, intake);
    batch->store_count = 0;
    for (int64_t row = 1; row < states->count; row++) {
        pace_node *node = &graph->nodes[states->node[row]];
        node->row = 0;
        if (node->message > intake.begin) {
            batch->store_node[batch->store_count] = states->node[row];
            batch->store_row[batch->store_count++] = row;
        }
    }
}

void pace_tgn_batch_prepare(pace_lookup *batch, pace_graph *graph, pace_purpose purpose,
                            pace_negatives negatives) {
    batch->states.count = 1;
    if (purpose != PACE_REMEMBER) {
        choose_roots(batch, graph, negatives);
        look_up(batch, graph);
    }
    batch->graph.node_count = batch->states.count;
    if (purpose == PACE_TRAIN_STEP)
        list_uses(&batch->graph, graph->slots);
    list_stores(batch, graph);
}

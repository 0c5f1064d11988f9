/* One batch of a log, each event beside its negatives, looked up for the network. */
#include "models/tgn/step.h"

static int64_t longest_tie(const pace_events *events) {
    int64_t longest = 1;
    for (int64_t i = events->begin + 1, run = 1; i < events->count; i++) {
        run = events->list[i].time == events->list[i - 1].time ? run + 1 : 1;
        longest = pace_max(longest, run);
    }
    return longest;
}

pace_lookup_limits pace_tgn_batch_limits(const pace_graph *graph,
                                         const pace_tgn_settings *settings) {
    const pace_events *events = graph->events;
    const int64_t size = pace_min(settings->batch, events->count - events->begin);
    const int64_t count =
        size + settings->mixed_negatives * pace_ceil_div(size, PACE_EVENTS_PER_HISTORICAL);
    const int64_t fan = graph->has_profiles ? 1 + PACE_SAMPLED : 2;
    const int64_t read = (1 + fan) * count * (1 + graph->slots);
    const int64_t waiting = 2 * (longest_tie(events) + pace_max(0, events->begin - graph->taken));
    return (pace_lookup_limits){.sources = count,
                                .fan = fan,
                                .roots = (1 + fan) * count,
                                .learning_rows = 1 + pace_min(read, events->node_count),
                                .rows = 1 + pace_min(read + waiting, events->node_count),
                                .described = count};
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

static bool has_historical(const pace_lookup *batch, int64_t event) {
    return batch->source_count > batch->events.end - batch->events.begin &&
           event % PACE_EVENTS_PER_HISTORICAL == 0;
}

/* A historical pair takes a source's row of its own, all of whose candidates are its destination.
 */
static void draw_historical(pace_lookup *batch, const pace_graph *graph, uint64_t key) {
    for (int64_t event = pace_round_up(batch->events.begin, PACE_EVENTS_PER_HISTORICAL);
         event < batch->events.end; event += PACE_EVENTS_PER_HISTORICAL) {
        const pace_event link = pace_sampler_draw_historical(graph, key, event);
        const int64_t source = batch->source_count++;
        uint32_t *ids = batch->ids + source * (1 + batch->fan);
        for (int64_t i = 0; i <= batch->fan; i++)
            ids[i] = i == 0 ? link.source : link.destination;
        memset(batch->truths + source * batch->fan, PACE_UNLABELLED, (size_t)batch->fan);
    }
}

static void draw_negatives(pace_lookup *batch, const pace_graph *graph, pace_negatives negatives,
                           const pace_sampler *sampler) {
    batch->source_count = batch->events.end - batch->events.begin;
    for (int64_t event = batch->events.begin; sampler && event < batch->events.end; event++)
        pace_graph_fetch_ring(graph, graph->events->list[event].source);
    for (int64_t i = 0, event = batch->events.begin; event < batch->events.end; i++, event++) {
        uint32_t *ids = batch->ids + i * (1 + batch->fan);
        ids[0] = graph->events->list[event].source;
        ids[1] = graph->events->list[event].destination;
        if (sampler)
            pace_sampler_draw(sampler, graph, negatives, event, ids + 1,
                              batch->offsets + i * batch->fan);
        else
            ids[2] = pace_negative(negatives, event);
        for (int64_t which = 0; which < batch->fan; which++) {
            batch->truths[i * batch->fan + which] = (int8_t)(which == 0);
            pace_graph_fetch(graph, pace_pairs_home(&graph->pairs, ids[0], ids[1 + which]),
                             2 * sizeof(pace_pair));
        }
    }
    if (sampler && graph->first_count > 0)
        draw_historical(batch, graph, negatives.key);
}

/* Gives the roots' nodes the first rows, and counts each row's roots. */
static void choose_roots(pace_lookup *batch, pace_graph *graph) {
    pace_neighbourhoods *roots = &batch->graph;
    roots->root_count = (1 + batch->fan) * batch->source_count;
    memset(roots->first_root, 0, (size_t)(roots->root_count + 3) * sizeof *roots->first_root);
    pace_lookup_fetch(graph, batch->ids, roots->root_count);
    pace_lookup_fetch_circles(graph, batch->ids, roots->root_count, 1 + batch->fan);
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

static void look_up_source(pace_lookup *batch, pace_graph *graph, int64_t source, int64_t time) {
    const int64_t first = (1 + batch->fan) * source;
    batch->source_root[source] = place_root(batch, graph, first, time);
    pace_lookup_circle(batch, graph, source);
    for (int64_t which = 0; which < batch->fan; which++) {
        const int64_t mask_id = first + 1 + which, candidate = batch->fan * source + which;
        batch->candidate_root[candidate] = place_root(batch, graph, mask_id, time);
        pace_lookup_pair(batch, graph, candidate,
                         (pace_event){batch->ids[first], batch->ids[mask_id], time});
    }
}

/* Each event looks things up at its own time, so it sees earlier events of the same batch. */
static void look_up(pace_lookup *batch, pace_graph *graph) {
    int64_t historical = batch->events.end - batch->events.begin;
    for (int64_t i = 0, event = batch->events.begin; event < batch->events.end; i++, event++) {
        const pace_event link = graph->events->list[event];
        pace_graph_see_until(graph, link.time);
        look_up_source(batch, graph, i, link.time);
        pace_lookup_counts(batch, graph, i, link);
        if (has_historical(batch, event))
            look_up_source(batch, graph, historical++, link.time);
    }
}

/* Historical negatives matter as far as pairs recur. In a dense graph many random negatives are
 * historical already, and it takes more weight for the others to make a difference. */
static float historical_weight(const pace_lookup *batch) {
    const int64_t count = batch->events.end - batch->events.begin;
    float repeats = 0, density = 0;
    for (int64_t i = 0; i < count; i++) {
        repeats += batch->pair_gap[i * batch->fan] >= 0 ? 1 / (float)count : 0;
        density += batch->pair_gap[(i + 1) * batch->fan - 1] >= 0 ? 1 / (float)count : 0;
    }
    return PACE_EVENTS_PER_HISTORICAL * repeats * repeats * (0.125F + 4.5F * density);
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
                            pace_negatives negatives, pace_sampler *sampler) {
    batch->states.count = 1;
    batch->fan = sampler ? 1 + PACE_SAMPLED : 2;
    if (sampler) {
        pace_graph_see_until(graph, graph->events->list[batch->events.begin].time);
        pace_sampler_move(sampler, graph->events, batch->events.begin);
    }
    if (purpose != PACE_REMEMBER) {
        draw_negatives(batch, graph, negatives, sampler);
        choose_roots(batch, graph);
        look_up(batch, graph);
    }
    if (sampler && graph->first_count > 0)
        batch->historical_weight = historical_weight(batch);
    batch->graph.node_count = batch->states.count;
    if (purpose == PACE_TRAIN_STEP)
        list_uses(&batch->graph, graph->slots);
    list_stores(batch, graph);
}

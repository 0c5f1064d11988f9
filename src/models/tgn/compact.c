/* Drops the events that no ring and no message refers to, so that a state's size follows its nodes
 * and pairs, and not the length of its stream. */
#include "models/tgn/state.h"

enum { WORD_BITS = 64 };

/* Of 64 events. */
typedef struct mark_word {
    uint64_t kept;
    int64_t kept_before;
} mark_word;

/* The new stores, and then the old ones. */
typedef struct compaction {
    mark_word *marks;
    int64_t count;
    pace_event *list;
    float *features;
    uint32_t *ties;
} compaction;

static void mark(mark_word *marks, int64_t event) {
    marks[event / WORD_BITS].kept |= UINT64_C(1) << event % WORD_BITS;
}

static int64_t place_of(const mark_word *marks, int64_t event) {
    const mark_word word = marks[event / WORD_BITS];
    return word.kept_before +
           __builtin_popcountll(word.kept & ((UINT64_C(1) << event % WORD_BITS) - 1));
}

static int64_t mark_all(const pace_tgn_state *state, mark_word *marks) {
    const pace_graph *graph = &state->graph;
    const pace_events *events = graph->events;
    for (int64_t event = 0; event < state->pinned; event++)
        mark(marks, event);
    for (uint32_t id = 0; id < events->node_count; id++) {
        const pace_node *node = &graph->nodes[id];
        const pace_range used = pace_ring_in_use(graph, node);
        for (int64_t slot = used.begin; slot < used.end; slot++)
            mark(marks, pace_graph_ring(graph, id)[slot]);
        for (int64_t i = 0, event = node->message - 1; i < node->tied; i++) {
            event = i > 0 ? pace_graph_tied_before(graph, id, event) : event;
            mark(marks, event);
        }
    }
    int64_t waiting =
        graph->label_delay < 0
            ? graph->taken
            : pace_min(graph->taken, pace_max(0, graph->due - PACE_LONGEST_RATE_SPAN));
    while (graph->label_delay >= 0 && waiting > 0 &&
           pace_events_elapsed(events, events->list[waiting - 1].time,
                               events->list[events->count - 1].time) <= pace_label_horizon(graph))
        waiting--;
    for (int64_t event = waiting; event < events->count; event++)
        mark(marks, event);
    int64_t kept = 0;
    for (int64_t word = 0; word <= events->count / WORD_BITS; word++) {
        marks[word].kept_before = kept;
        kept += __builtin_popcountll(marks[word].kept);
    }
    return kept;
}

static pace_status prepare(const pace_tgn_state *state, compaction *work, pace_error *error) {
    const pace_events *events = state->events;
    const pace_backing room = pace_events_room(events, "the events that are kept");
    PACE_TRY(PACE_STORE_RESERVE(work->marks, events->count / WORD_BITS + 1, room, error));
    work->count = mark_all(state, work->marks);
    if (events->feature_count > 0)
        PACE_TRY(
            PACE_STORE_RESERVE(work->features, work->count * events->feature_count, room, error));
    if (state->graph.ties)
        PACE_TRY(PACE_STORE_RESERVE(work->ties, 2 * work->count, room, error));
    return PACE_STORE_RESERVE(work->list, work->count, room, error);
}

static void renumber_node(pace_graph *graph, const compaction *work, uint32_t id) {
    pace_node *node = &graph->nodes[id];
    const pace_range used = pace_ring_in_use(graph, node);
    int64_t *ring = pace_graph_ring(graph, id);
    for (int64_t slot = used.begin; slot < used.end; slot++)
        ring[slot] = place_of(work->marks, ring[slot]);
    for (int64_t i = 1, event = node->message - 1; i < node->tied; i++) {
        const int64_t before = pace_graph_tied_before(graph, id, event);
        const int64_t place = place_of(work->marks, event);
        work->ties[2 * place + (graph->events->list[event].source != id)] =
            (uint32_t)(place - place_of(work->marks, before));
        event = before;
    }
    if (node->message > 0)
        node->message = 1 + place_of(work->marks, node->message - 1);
}

static void move_events(const pace_events *events, const compaction *work) {
    const int64_t width = events->feature_count;
    for (int64_t event = 0, place = 0; event < events->count; event++) {
        if (!(work->marks[event / WORD_BITS].kept >> event % WORD_BITS & 1))
            continue;
        if (width > 0)
            memcpy(work->features + place * width, events->features + event * width,
                   (size_t)width * sizeof(float));
        if (events->keeps_labels)
            events->labels[place] = events->labels[event];
        work->list[place++] = events->list[event];
    }
}

static void carry_out(pace_tgn_state *state, compaction *work) {
    pace_events *events = state->events;
    pace_graph *graph = &state->graph;
    for (uint32_t id = 0; id < events->node_count; id++)
        renumber_node(graph, work, id);
    move_events(events, work);
    graph->due = place_of(work->marks, graph->due);
    graph->seen = place_of(work->marks, graph->seen);
    events->begin = graph->taken = place_of(work->marks, graph->taken);
    state->graph.dropped += events->count - work->count;
    events->train_end = events->val_end = events->count = graph->covered = work->count;

    const compaction fresh = *work;
    *work = (compaction){fresh.marks, 0, events->list, events->features, graph->ties};
    events->list = fresh.list;
    events->features = fresh.features;
    graph->ties = fresh.ties;
    pace_store_free(events->rows);
    events->rows = NULL;
    if (!events->keeps_labels) {
        pace_store_free(events->labels);
        events->labels = NULL;
    }
    pace_inductive_split_free(&state->inductive);
}

pace_status pace_state_compact(pace_tgn_state *state, pace_error *error) {
    compaction work = {0};
    const pace_status status = prepare(state, &work, error);
    if (status == PACE_OK)
        carry_out(state, &work);
    void *const stores[] = {work.marks, work.list, work.features, work.ties};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    return status;
}

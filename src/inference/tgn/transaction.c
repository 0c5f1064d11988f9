/* Changing the state all at once or not at all. */
#include "inference/tgn/live.h"

enum { FEWEST_TO_COMPACT = 1 << 16 };

/* Compacting walks all nodes, so it waits for as many events. */
void pace_live_schedule_compaction(pace_live *live) {
    const pace_events *events = live->state.events;
    live->compact_at = 2 * events->count + events->node_count + FEWEST_TO_COMPACT;
}

pace_status pace_live_make_room(pace_live *live, pace_error *error) {
    pace_events *events = live->state.events;
    const pace_room room = pace_events_room(events, "the nodes");
    PACE_TRY(PACE_STORE_RESERVE(live->is_destination, events->node_count, room, error));
    return PACE_STORE_RESERVE(events->destinations, events->node_count, room, error);
}

/* Compacting renumbers the events, and so comes before anything is backed up. */
pace_status pace_live_begin_transaction(pace_live *live, bool has_backups, pace_error *error) {
    pace_tgn_state *state = &live->state;
    pace_transaction *transaction = &live->transaction;
    pace_scorer_view(&live->scorer, NULL, NULL);
    if (state->events->count >= live->compact_at) {
        pace_live_drop_view(live);
        pace_scorer_forget(&live->scorer);
        PACE_TRY(pace_state_compact(state, error));
        pace_live_schedule_compaction(live);
    }
    transaction->has_backups = has_backups;
    transaction->node_count = state->events->node_count;
    transaction->event_count = state->events->count;
    transaction->destination_count = state->events->destination_count;
    transaction->batch_fill = state->batch_fill;
    transaction->origin = state->graph.origin;
    transaction->seen = state->graph.seen;
    transaction->taken = state->graph.taken;
    return PACE_OK;
}

static void undo(pace_live *live) {
    const pace_transaction *transaction = &live->transaction;
    pace_events *events = live->state.events;
    pace_graph *graph = &live->state.graph;
    pace_scorer_forget(&live->scorer);
    pace_overlay_apply(&transaction->rings, graph);
    pace_overlay_apply(&transaction->memory, graph);
    pace_graph_drop_nodes(graph, transaction->node_count);
    pace_ids_truncate(&events->ids, transaction->node_count);
    while (events->destination_count > transaction->destination_count)
        live->is_destination[events->destinations[--events->destination_count]] = false;
    events->node_count = transaction->node_count;
    events->count = graph->covered = transaction->event_count;
    live->state.batch_fill = transaction->batch_fill;
    graph->origin = transaction->origin;
    graph->seen = transaction->seen;
    graph->taken = transaction->taken;
}

pace_status pace_live_end_transaction(pace_live *live, pace_status status) {
    if (status != PACE_OK && live->transaction.has_backups)
        undo(live);
    pace_overlay_clear(&live->transaction.rings);
    pace_overlay_clear(&live->transaction.memory);
    return status;
}

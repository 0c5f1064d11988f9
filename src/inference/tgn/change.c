/* Changing the state all at once or not at all. */
#include "inference/tgn/live.h"

enum { FEWEST_TO_COMPACT = 1 << 16 };

/* Compacting walks all nodes, so it waits for as many events. */
void pace_live_plan_compaction(pace_live *live) {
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
pace_status pace_live_begin_change(pace_live *live, bool has_backups, pace_error *error) {
    pace_tgn_state *state = &live->state;
    pace_change *change = &live->change;
    pace_scorer_view(&live->scorer, NULL, NULL);
    if (state->events->count >= live->compact_at) {
        pace_live_settle(live);
        pace_scorer_forget(&live->scorer);
        PACE_TRY(pace_state_compact(state, error));
        pace_live_plan_compaction(live);
    }
    change->has_backups = has_backups;
    change->node_count = state->events->node_count;
    change->event_count = state->events->count;
    change->destination_count = state->events->destination_count;
    change->batch_fill = state->batch_fill;
    change->origin = state->graph.origin;
    change->seen = state->graph.seen;
    change->taken = state->graph.taken;
    return PACE_OK;
}

static void undo(pace_live *live) {
    const pace_change *change = &live->change;
    pace_events *events = live->state.events;
    pace_graph *graph = &live->state.graph;
    pace_scorer_forget(&live->scorer);
    pace_overlay_apply(&change->rings, graph);
    pace_overlay_apply(&change->memory, graph);
    pace_graph_drop_nodes(graph, change->node_count);
    pace_ids_truncate(&events->ids, change->node_count);
    while (events->destination_count > change->destination_count)
        live->is_destination[events->destinations[--events->destination_count]] = false;
    events->node_count = change->node_count;
    events->count = graph->covered = change->event_count;
    live->state.batch_fill = change->batch_fill;
    graph->origin = change->origin;
    graph->seen = change->seen;
    graph->taken = change->taken;
}

pace_status pace_live_end_change(pace_live *live, pace_status status) {
    if (status != PACE_OK && live->change.has_backups)
        undo(live);
    pace_overlay_clear(&live->change.rings);
    pace_overlay_clear(&live->change.memory);
    return status;
}

/* The state of a live TGN: its times, the view that queries get, and transactions on it. */
#include "inference/tgn/live.h"

enum { MIN_TO_COMPACT = 1 << 16 };

int64_t pace_live_events(const pace_live *live) {
    return live->state.dropped + live->state.events->count;
}

int64_t pace_live_now(const pace_live *live) {
    const pace_events *events = live->state.events;
    return events->count > 0 ? events->list[events->count - 1].time : INT64_MIN;
}

int64_t pace_live_soon(const pace_live *live) {
    const pace_tgn_state *state = &live->state;
    const int64_t now = pace_live_now(live), seen = state->graph.seen;
    int64_t step = 1, soon = 0;
    if (seen > 0 && __builtin_sub_overflow(now, state->events->list[seen - 1].time, &step))
        step = 1;
    return __builtin_add_overflow(now, pace_max(step, 1), &soon) ? INT64_MAX : soon;
}

pace_status pace_live_check_time(const pace_live *live, int64_t time, const char *what,
                                 pace_error *error) {
    const pace_history history = pace_state_history(&live->state, live->max_gap);
    pace_gap_fault fault;
    if (pace_gap_check(&history, time, &fault))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s %s %s", what,
                         pace_time_format(time, live->state.clock).text, fault.text);
    if (time >= pace_live_now(live))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s %s is older than the state, which knows its future up to %s", what,
                     pace_time_format(time, live->state.clock).text,
                     pace_time_format(pace_live_now(live), live->state.clock).text);
}

pace_status pace_live_read_time(const pace_live *live, const char *text,
                                pace_time_spelling spelling, int64_t *time, pace_error *error) {
    int64_t parsed = *time = pace_live_soon(live);
    if (!text)
        return PACE_OK;
    const pace_cell cell = pace_cell_trim(pace_cell_of(text));
    const char *fault = pace_time_parse(&parsed, cell, spelling, live->state.clock,
                                        pace_state_is_unix(&live->state));
    if (fault)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the time %s %s", pace_cell_quote(cell).text,
                         fault);
    *time = parsed;
    return pace_live_check_time(live, parsed, "the time", error);
}

void pace_live_drop_view(pace_live *live) {
    pace_scorer_view(&live->scorer, NULL, NULL);
    pace_overlay_clear(&live->view.rings);
    pace_overlay_clear(&live->view.memory[0]);
    pace_overlay_clear(&live->view.memory[1]);
}

pace_status pace_live_view_at(pace_live *live, int64_t time, pace_error *error) {
    const bool is_later = time > pace_live_now(live);
    pace_overlay *rings = is_later ? &live->view.rings : NULL;
    pace_overlay *memory = live->state.batch_fill == 0 ? &live->view.memory[is_later] : NULL;
    if (rings)
        PACE_TRY(pace_overlay_see_until(rings, &live->state.graph, time, error));
    if (memory)
        PACE_TRY(pace_scorer_take_into(&live->scorer, memory, time, NULL, error));
    pace_scorer_view(&live->scorer, rings, memory && memory->count > 0 ? memory : NULL);
    return PACE_OK;
}

/* Compacting walks all nodes, so it waits for as many events. */
void pace_live_schedule_compaction(pace_live *live) {
    const pace_events *events = live->state.events;
    live->compact_at = 2 * events->count + events->node_count + MIN_TO_COMPACT;
}

pace_status pace_live_make_room(pace_live *live, pace_error *error) {
    pace_events *events = live->state.events;
    const pace_backing room = pace_events_room(events, "the nodes");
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

pace_status pace_live_end_transaction(pace_live *live, pace_status status, json_t *last_id) {
    if (status == PACE_OK) {
        json_decref(live->state.last_id);
        live->state.last_id = json_incref(last_id);
    } else if (live->transaction.has_backups) {
        undo(live);
    }
    pace_overlay_clear(&live->transaction.rings);
    pace_overlay_clear(&live->transaction.memory);
    return status;
}

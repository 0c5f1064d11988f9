/* The state of a live TGN: its times, the view that queries get, and backups of it. */
#include "inference/tgn/live.h"

enum { MIN_TO_COMPACT = 1 << 16 };

int64_t pace_live_events(const pace_live *live) {
    return live->state.graph.dropped + live->state.events->count;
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

pace_status pace_live_check_time(const pace_live *live, int64_t time, int64_t earliest,
                                 const char *what, pace_error *error) {
    const pace_history history = pace_state_history(&live->state, live->max_gap);
    pace_gap_fault fault;
    if (pace_gap_check(&history, time, &fault))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s %s %s", what,
                         pace_time_format(time, live->state.clock).text, fault.text);
    if (time >= earliest)
        return PACE_OK;
    const pace_clock_form clock = live->state.clock;
    const bool has_window = earliest < pace_live_now(live);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s %s is older than the state, which knows its future up to %s%s%s", what,
                     pace_time_format(time, clock).text,
                     pace_time_format(pace_live_now(live), clock).text,
                     has_window ? "; the window of --max-lateness reaches back to " : "",
                     has_window ? pace_time_format(earliest, clock).text : "");
}

pace_status pace_live_parse_time(const pace_live *live, const char *text,
                                 pace_time_spelling spelling, int64_t *time, pace_error *error) {
    *time = pace_live_soon(live);
    if (!text)
        return PACE_OK;
    const pace_cell cell = pace_cell_trim(pace_cell_of(text));
    const char *fault =
        pace_time_parse(time, cell, spelling, live->state.clock, pace_state_is_unix(&live->state));
    return fault ? PACE_FAIL(error, PACE_ERROR_INPUT, "the time %s %s", pace_cell_quote(cell).text,
                             fault)
                 : PACE_OK;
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

pace_graph_mark pace_live_mark(const pace_live *live, int64_t count) {
    const pace_graph *graph = &live->state.graph;
    const int64_t begin = graph->events->count;
    return (pace_graph_mark){begin,         begin + count, live->state.batch_fill,
                             graph->origin, graph->seen,   graph->due,
                             graph->taken};
}

pace_status pace_backup_extend(pace_backup *backup, const pace_live *live, pace_graph_mark mark,
                               int64_t node_count, pace_error *error) {
    const pace_graph *graph = &live->state.graph;
    const int64_t time = graph->events->list[mark.begin].time, last = pace_live_now(live);
    backup->memory.holds_memory = true;
    if (mark.batch_fill == 0)
        PACE_TRY(pace_overlay_back_up(&backup->memory, graph, pace_graph_intake(graph, time),
                                      node_count, error));
    return pace_overlay_back_up(&backup->rings, graph,
                                pace_graph_events_until(graph, graph->seen, last), node_count,
                                error);
}

void pace_backup_clear(pace_backup *backup) {
    pace_overlay_clear(&backup->rings);
    pace_overlay_clear(&backup->memory);
}

void pace_live_restore(pace_live *live, pace_graph_mark mark, const pace_overlay *rings,
                       const pace_overlay *memory) {
    pace_graph *graph = &live->state.graph;
    if (memory->count > 0)
        pace_scorer_forget(&live->scorer);
    pace_overlay_apply(rings, graph);
    pace_overlay_apply(memory, graph);
    live->state.events->count = graph->covered = mark.begin;
    live->state.batch_fill = mark.batch_fill;
    graph->origin = mark.origin;
    graph->seen = mark.seen;
    graph->due = mark.due;
    graph->taken = mark.taken;
}

#include "inference/tgn/ingest.h"

pace_status pace_live_admit(pace_live *live, const pace_events *later, pace_range range,
                            pace_error *error) {
    pace_tgn_state *state = &live->state;
    pace_events *events = state->events;
    pace_graph *graph = &state->graph;
    pace_transaction *transaction = &live->transaction;
    const pace_graph_mark mark = pace_live_mark(live, range.end - range.begin);
    const int64_t time = later->list[range.begin].time;
    graph->origin = events->count == 0 ? time : graph->origin;
    PACE_TRY(pace_events_reserve(events, range.end - range.begin, error));
    PACE_TRY(pace_live_make_room(live, error));
    for (int64_t i = range.begin; i < range.end; i++) {
        const uint32_t destination = later->list[i].destination;
        pace_events_append(events, later, i);
        if (!live->is_destination[destination])
            events->destinations[events->destination_count++] = destination;
        live->is_destination[destination] = true;
    }
    PACE_TRY(pace_graph_reserve(graph, events->count - graph->seen, error));
    if (transaction->has_backups)
        PACE_TRY(
            pace_backup_extend(&transaction->backup, live, mark, transaction->node_count, error));
    PACE_TRY(pace_lateness_keep(live, mark, error));
    if (state->batch_fill == 0)
        PACE_TRY(pace_scorer_take_in(&live->scorer, time, NULL, error));
    state->batch_fill = (state->batch_fill + range.end - range.begin) % live->run.settings.batch;
    return PACE_OK;
}

/* A round is rewound as a whole. Short ones keep the next late event from going back further than
 * it must, and above all over a change of the memory. */
pace_status pace_live_replay(pace_live *live, int64_t time, pace_error *error) {
    enum { SHORT_ROUND = 8 };
    pace_lateness *window = &live->window;
    const pace_events *waiting = &window->waiting;
    int64_t end = window->replayed;
    while (end < waiting->count &&
           (waiting->list[end].time < time || waiting->list[waiting->count - 1].time <= time))
        end++;
    if (window->replayed < end)
        pace_live_drop_view(live);
    while (window->replayed < end) {
        const int64_t fill = live->state.batch_fill;
        const int64_t room = fill == 0 ? 1 : pace_min(SHORT_ROUND, live->run.settings.batch - fill);
        const pace_range range = {window->replayed, pace_min(end, window->replayed + room)};
        PACE_TRY(pace_live_admit(live, waiting, range, error));
        pace_graph_see_until(&live->state.graph, pace_live_now(live));
        window->replayed = range.end;
    }
    return PACE_OK;
}

pace_status pace_live_catch_up(pace_live *live, pace_status status, pace_error *error) {
    const pace_status own = pace_live_replay(live, INT64_MAX, status == PACE_OK ? error : NULL);
    return status == PACE_OK ? own : status;
}

pace_status pace_live_rewind_all(pace_live *live, pace_error *error) {
    PACE_TRY(pace_lateness_rewind(live, INT64_MIN, error));
    pace_live_drop_view(live);
    pace_scorer_forget(&live->scorer);
    return PACE_OK;
}

/* Compacting renumbers the events, and so needs a state without backups. */
static pace_status compact(pace_live *live, pace_error *error) {
    PACE_TRY(pace_live_rewind_all(live, error));
    PACE_TRY(pace_live_catch_up(live, pace_state_compact(&live->state, error), error));
    pace_live_schedule_compaction(live);
    return PACE_OK;
}

pace_status pace_live_begin_transaction(pace_live *live, int64_t time, bool has_backups,
                                        pace_error *error) {
    const pace_events *events = live->state.events;
    pace_transaction *transaction = &live->transaction;
    pace_scorer_view(&live->scorer, NULL, NULL);
    if (events->count >= live->compact_at)
        PACE_TRY(compact(live, error));
    PACE_TRY(pace_lateness_rewind(live, time, error));
    transaction->has_backups = has_backups;
    transaction->node_count = events->node_count;
    transaction->destination_count = events->destination_count;
    transaction->mark = pace_live_mark(live, 0);
    transaction->final_time = live->window.final_time;
    transaction->final_count = live->window.final_count;
    return PACE_OK;
}

static void undo(pace_live *live) {
    const pace_transaction *transaction = &live->transaction;
    pace_events *events = live->state.events;
    pace_live_drop_view(live);
    pace_scorer_forget(&live->scorer);
    pace_live_restore(live, transaction->mark, &transaction->backup.rings,
                      &transaction->backup.memory);
    pace_graph_drop_nodes(&live->state.graph, transaction->node_count);
    pace_ids_truncate(&events->ids, transaction->node_count);
    while (events->destination_count > transaction->destination_count)
        live->is_destination[events->destinations[--events->destination_count]] = false;
    events->node_count = transaction->node_count;
    pace_lateness_drop_from(&live->window, events->count);
    live->window.replayed = 0;
    live->window.final_time = transaction->final_time;
    live->window.final_count = transaction->final_count;
}

pace_status pace_live_end_transaction(pace_live *live, pace_status status) {
    pace_transaction *transaction = &live->transaction;
    const bool rolls_back = status != PACE_OK && transaction->has_backups;
    if (rolls_back)
        undo(live);
    transaction->has_backups = false;
    pace_backup_clear(&transaction->backup);
    if (rolls_back)
        return pace_live_catch_up(live, status, NULL);
    if (status == PACE_OK)
        pace_lateness_trim(live);
    else
        pace_lateness_drop_from(&live->window, 0);
    return status;
}

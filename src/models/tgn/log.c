/* Makes a state of a log that is to be trained or evaluated on, perhaps after a run's own. */
#include "base/monitor.h"
#include "data/events/cache.h"
#include "data/events/events.h"
#include "models/tgn/state.h"

#include <math.h>

bool pace_state_is_unix(const pace_tgn_state *state) {
    const pace_events *events = state->events;
    if (events->count == 0 && json_is_true(json_object_get(events->schema, "is_unix")))
        return true;
    return pace_clock_is_unix(state->clock,
                              events->count > 0 ? events->list[events->count - 1].time : 0);
}

pace_history pace_state_history(const pace_tgn_state *state, double max_gap) {
    return pace_history_of(state->events, state->events->count, state->clock, max_gap);
}

pace_status pace_state_check_later(const pace_tgn_state *state, pace_file_rows rows,
                                   const char *name, pace_tolerance tolerance, pace_error *error) {
    pace_history history = pace_state_history(state, tolerance.max_gap);
    history.lateness = tolerance.lateness;
    if (pace_is_too_late(&history, rows.events->list[0].time) &&
        pace_fingerprints_have(&state->files, rows))
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s: the state has taken in this file already, and its events are now older "
            "than the state; only an earlier --state can score them, but the run's "
            "scores.csv has the scores of its validation and test events",
            pace_log_name(name));
    PACE_TRY(pace_gaps_check(history, rows.events, name, error));
    return tolerance.allows_repeats
               ? PACE_OK
               : pace_repeats_check(&state->files, state->events, rows, state->clock, name, error);
}

static pace_tolerance tolerance_of(const pace_log_request *request) {
    return request->is_trained_on ? (pace_tolerance){INFINITY, true} : request->tolerance;
}

static pace_status load_after(pace_tgn_state *state, const pace_log_request *request,
                              pace_error *error) {
    pace_events_request log = request->events;
    const pace_state_request earlier = {request->from, NULL, log.config, request->settings,
                                        log.folder};
    PACE_TRY(pace_state_read(state, &earlier, error));
    if (request->node_features && !state->events->node_schema)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s was trained without --node-features",
                         request->from);
    PACE_AUTO(pace_events) later = NULL;
    log.is_unix = pace_state_is_unix(state);
    PACE_TRY(pace_events_read(&later, &log, error));
    PACE_TRY(pace_state_check_later(state, (pace_file_rows){later}, log.path, tolerance_of(request),
                                    error));
    pace_events_note_counts(later, log.monitor);
    PACE_TRY(pace_events_join(state->events, later, error));
    pace_state_set_last_id(state, NULL);
    state->batch_fill = state->pending = 0;
    return PACE_OK;
}

static pace_status load_alone(pace_tgn_state *state, const pace_log_request *request,
                              pace_error *error) {
    const json_t *config = request->events.config;
    PACE_TRY(pace_events_read_cached(&state->events, &request->events, request->cache, error));
    pace_events *events = state->events;
    if (!events->schema)
        events->schema = json_incref(json_object_get(config, "table"));
    events->node_schema = json_incref(json_object_get(config, "nodes"));
    PACE_TRY(pace_clock_form_of(&state->clock, events->schema, error));
    return pace_gaps_check((pace_history){state->clock, tolerance_of(request).max_gap}, events,
                           request->events.path, error);
}

static pace_status split_by_counts(pace_events *events, const pace_log_request *request,
                                   pace_error *error) {
    events->val_end = events->count - request->test_count;
    events->train_end = events->val_end - request->val_count;
    if (events->train_end > events->begin && request->val_count > 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is not the log that the run was trained on",
                     request->events.path);
}

pace_status pace_state_load_log(pace_tgn_state *state, const pace_log_request *request,
                                pace_error *error) {
    const pace_events_request *log = &request->events;
    if (log->folder)
        PACE_TRY(pace_folder_make(log->folder, error));
    PACE_TRY((request->from ? load_after : load_alone)(state, request, error));
    pace_events *events = state->events;
    PACE_TRY(pace_fingerprints_add(&state->files,
                                   pace_file_fingerprint_of((pace_file_rows){events}), error));
    if (request->test_count > 0)
        PACE_TRY(split_by_counts(events, request, error));
    if (request->node_features)
        PACE_TRY(pace_events_add_node_table(events, request->node_features, log->options,
                                            log->monitor, error));
    if (request->settings->protocol == PACE_PROTOCOL_DYGLIB) {
        PACE_TRY(pace_events_split_inductive(events, &state->inductive, error));
        pace_note(log->monitor, "DyGLib's protocol: %s nodes lose their %s training events",
                  pace_format_integer(state->inductive.node_count).text,
                  pace_format_integer(events->begin).text);
    } else if (request->settings->format >= 3) {
        const int64_t known = request->from ? pace_arrays_number(&state->file, "destinations") : 0;
        PACE_TRY(pace_arrivals_list(&state->arrivals, events, known, error));
    }
    if (!request->from)
        state->graph = pace_graph_of(events, request->settings);
    return pace_graph_reserve_all(&state->graph, error);
}

pace_negatives pace_state_test_negatives(const pace_tgn_state *state,
                                         const pace_tgn_settings *settings) {
    const pace_arrivals *arrivals = &state->arrivals;
    const uint64_t key = pace_tgn_key(settings, PACE_DRAW_TEST_NEGATIVES, 0);
    if (arrivals->count > 0)
        return (pace_negatives){arrivals->destinations, arrivals->count, key, arrivals};
    return (pace_negatives){state->events->destinations, state->events->destination_count, key};
}

pace_status pace_state_rewind(pace_tgn_state *state, pace_error *error) {
    pace_graph *graph = &state->graph;
    if (state->file.description && graph->seen == pace_arrays_number(&state->file, "seen") &&
        graph->taken == pace_arrays_number(&state->file, "begin"))
        return PACE_OK;
    pace_graph_rewind(graph);
    if (!state->file.description)
        return PACE_OK;
    PACE_TRY(pace_state_reread(state, error));
    return pace_graph_reserve_all(graph, error);
}

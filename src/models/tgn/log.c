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
            "than the state; only an earlier --state can score them (the run's "
            "scores.csv has only the training log's validation and test events)",
            pace_log_name(name));
    PACE_TRY(pace_gaps_check(history, rows.events, name, error));
    return tolerance.allows_repeats
               ? PACE_OK
               : pace_repeats_check(&state->files, state->events, rows, state->clock, name, error);
}

static pace_tolerance tolerance_of(const pace_log_request *request) {
    return request->is_trained_on ? (pace_tolerance){INFINITY, true} : request->tolerance;
}

/* Whether the log begins before the state's last time, or has all of the state's events of that
 * time, as a file of one date does that was saved. */
static pace_status overlaps(bool *does, const pace_tgn_state *state, const pace_events *later,
                            pace_tolerance tolerance, pace_error *error) {
    const pace_history history = pace_state_history(state, 0);
    const pace_range last = {pace_events_before(state->events, history.last), history.count};
    int64_t shared = 0;
    if (!tolerance.allows_repeats && later->list[0].time == history.last)
        PACE_TRY(pace_events_count_shared(&shared, state->events, last, later, error));
    *does = pace_is_too_late(&history, later->list[0].time) ||
            (shared > 0 && shared == last.end - last.begin);
    return PACE_OK;
}

static bool has_other_node_features(const pace_events *saved, const pace_events *trained) {
    const int64_t width = trained->node_feature_count;
    for (int64_t i = 0; i < saved->node_count * width; i++)
        if (saved->node_features[i] !=
            (i < trained->node_count * width ? trained->node_features[i] : 0))
            return true;
    return false;
}

/* Refuses a log that lacks events which were saved since training. Of those that compacting has
 * dropped, only the number is known. */
static pace_status check_covers(const pace_tgn_state *saved, const pace_tgn_state *trained,
                                const pace_events *later, const pace_log_request *request,
                                pace_error *error) {
    const pace_events *kept = saved->events;
    const int64_t first = pace_state_history(trained, 0).last,
                  last = pace_state_history(saved, 0).last;
    const int64_t count =
        saved->graph.dropped + kept->count - trained->graph.dropped - trained->events->count;
    const pace_range since = {pace_events_through(kept, first), kept->count};
    int64_t found = 0;
    PACE_TRY(pace_events_count_shared(&found, kept, since, later, error));
    const int64_t lacking =
        pace_max(since.end - since.begin - found, count - pace_events_through(later, last));
    if (lacking > 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s overlaps the %s events that were saved into %s since its training, "
                         "from %s to %s, but lacks at least %s of them; give all of them in one "
                         "file, or only newer events",
                         pace_log_name(request->events.path), pace_format_integer(count).text,
                         request->from, pace_time_format(first, saved->clock).text,
                         pace_time_format(last, saved->clock).text,
                         pace_format_integer(lacking).text);
    if (!request->node_features && has_other_node_features(kept, trained->events))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "node features were saved into %s since its training; give them again "
                         "with --node-features",
                         request->from);
    return PACE_OK;
}

/* Gives training's events the labels that came for them later. Being pinned, they have the same
 * places in both states, unless the saved one was made with --fresh. */
static pace_status carry_labels(pace_tgn_state *trained, const pace_tgn_state *saved,
                                pace_error *error) {
    pace_events *own = trained->events;
    const pace_events *kept = saved->events;
    if (trained->pinned == 0 || saved->pinned != trained->pinned)
        return PACE_OK;
    PACE_TRY(PACE_STORE_RESERVE(trained->changes, own->count, pace_events_room(own, "the labels"),
                                error));
    for (int64_t i = 0; i < trained->pinned; i++) {
        if (pace_event_key(own, own->list[i]) != pace_event_key(kept, kept->list[i]))
            continue;
        trained->changes[i] = pace_label_change(own->labels[i], kept->labels[i]);
        own->labels[i] = kept->labels[i];
        pace_graph_relabel(&trained->graph, i, trained->changes[i]);
    }
    return PACE_OK;
}

/* A log of events that were saved goes on from the state that training left, which has not seen
 * them. `state` is the saved one, and becomes that. */
static pace_status go_back_to_training(pace_tgn_state *state, const pace_events *later,
                                       const pace_log_request *request, pace_error *error) {
    pace_path path;
    bool does_overlap = false;
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_TRAINED_STATE_FILE, request->from));
    if (pace_path_exists(path.text))
        PACE_TRY(overlaps(&does_overlap, state, later, request->tolerance, error));
    if (!does_overlap)
        return PACE_OK;
    PACE_CLEANUP(pace_state_free) pace_tgn_state saved = *state;
    const pace_state_request trained = {request->from, path.text, request->events.config,
                                        request->settings, request->events.folder};
    *state = (pace_tgn_state){0};
    PACE_TRY(pace_state_read(state, &trained, error));
    if (!request->is_trained_on && later->list[0].time >= pace_state_history(state, 0).last)
        PACE_TRY(check_covers(&saved, state, later, request, error));
    PACE_TRY(carry_labels(state, &saved, error));
    const pace_receipts receipts = state->receipts;
    state->receipts = saved.receipts;
    saved.receipts = receipts;
    pace_note(request->events.monitor, "going on from %s, from before events were saved",
              path.text);
    return PACE_OK;
}

static pace_status load_after(pace_tgn_state *state, const pace_log_request *request,
                              pace_error *error) {
    pace_events_request log = request->events;
    const pace_state_request earlier = {request->from, request->state, log.config,
                                        request->settings, log.folder};
    PACE_TRY(pace_state_read(state, &earlier, error));
    if (request->node_features && !state->events->node_schema)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s was trained without --node-features",
                         request->from);
    PACE_AUTO(pace_events) later = request->read ? PACE_STEAL(*request->read) : NULL;
    log.is_unix = pace_state_is_unix(state);
    if (!later)
        PACE_TRY(pace_events_read(&later, &log, error));
    if (!earlier.path)
        PACE_TRY(go_back_to_training(state, later, request, error));
    PACE_TRY(pace_state_check_later(state, (pace_file_rows){later}, log.path, tolerance_of(request),
                                    error));
    if (!log.is_unsplit)
        pace_events_note_counts(later, log.monitor);
    PACE_TRY(pace_events_join(state->events, later, error));
    pace_state_set_last_id(state, NULL);
    state->batch_fill = state->pending = state->pinned = 0;
    return PACE_OK;
}

static pace_status load_alone(pace_tgn_state *state, const pace_log_request *request,
                              pace_error *error) {
    const json_t *config = request->events.config;
    if (request->read)
        state->events = PACE_STEAL(*request->read);
    else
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
    if (events->train_end > events->begin && request->val_count >= 0 && request->test_count >= 0)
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
    if (request->val_count > 0 || request->test_count > 0)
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
    events->keeps_labels = state->graph.label_delay >= 0 && (events->labels || request->from);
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

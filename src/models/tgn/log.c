/* Makes a state of a log that is to be trained or evaluated on, perhaps after a run's own. */
#include "base/monitor.h"
#include "data/events/cache.h"
#include "data/events/grow.h"
#include "models/tgn/state.h"

#include <math.h>
#include <stdlib.h>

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

static const char *file_named(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static pace_status check_order(const pace_tgn_state *state, const pace_events *later,
                               const char *name, pace_error *error) {
    const pace_events *events = state->events;
    if (events->count == 0)
        return PACE_OK;
    const int64_t now = events->list[events->count - 1].time;
    int64_t older = 0;
    while (older < later->count && later->list[older].time < now)
        older++;
    if (older > 0)
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s: %s of %s events %s older than the state, which knows their future: row %s is at "
            "%s, and the state ends at %s; the run's scores.csv has the scores of its validation "
            "and test events",
            name, pace_grouped(older).text, pace_grouped(later->count).text,
            older == 1 ? "is" : "are", pace_grouped(pace_events_row(later, 0) + 1).text,
            pace_time_format(later->list[0].time, state->clock).text,
            pace_time_format(now, state->clock).text);
    return PACE_OK;
}

pace_status pace_state_check_later(const pace_tgn_state *state, pace_file_rows rows,
                                   const char *name, pace_tolerance tolerance, pace_error *error) {
    name = file_named(name);
    PACE_TRY(check_order(state, rows.events, name, error));
    PACE_TRY(
        pace_gaps_check(pace_state_history(state, tolerance.max_gap), rows.events, name, error));
    const int64_t count =
        tolerance.allows_repeats ? 0 : pace_fingerprints_match(&state->files, rows);
    if (count == 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: the state has taken in these very events already: %s of %s, at %s; leave "
                     "them out, or if they did happen again, set --allow-repeats; predict "
                     "--no-update scores events without taking them in",
                     name, pace_grouped(count).text, pace_grouped(rows.events->count).text,
                     pace_time_format(state->files.time, state->clock).text);
}

static pace_tolerance tolerance_of(const pace_log_request *request) {
    return request->is_trained_on ? (pace_tolerance){INFINITY, true} : request->tolerance;
}

static pace_status join_destinations(pace_events *events, pace_error *error) {
    bool *is_known = pace_allocate(events->node_count, sizeof *is_known, "the nodes", error);
    const pace_status status =
        is_known ? PACE_STORE_RESERVE(events->destinations, events->node_count,
                                      pace_events_room(events, "the nodes"), error)
                 : PACE_ERROR_MEMORY;
    for (int64_t i = 0; status == PACE_OK && i < events->destination_count; i++)
        is_known[events->destinations[i]] = true;
    for (int64_t i = events->begin; status == PACE_OK && i < events->count; i++) {
        const uint32_t node = events->list[i].destination;
        if (!is_known[node])
            events->destinations[events->destination_count++] = node;
        is_known[node] = true;
    }
    free(is_known);
    return status;
}

static pace_status join(pace_events *events, pace_events *later, pace_error *error) {
    const pace_room room = pace_events_room(events, "the events");
    const int64_t begin = events->count, count = begin + later->count;
    PACE_TRY(pace_events_translate(later, events, true, error));
    PACE_TRY(pace_events_reserve(events, later->count, error));
    if (later->rows) {
        PACE_TRY(PACE_STORE_RESERVE(events->rows, count, room, error));
        memcpy(events->rows + begin, later->rows, (size_t)later->count * sizeof *later->rows);
    }
    if (later->labels) {
        PACE_TRY(PACE_STORE_RESERVE(events->labels, count, room, error));
        memcpy(events->labels + begin, later->labels, (size_t)later->count);
    }
    for (int64_t i = 0; i < later->count; i++)
        pace_events_append(events, later, i);
    events->begin = begin;
    events->train_end = begin + later->train_end;
    events->val_end = begin + later->val_end;
    events->generated = later->generated;
    memcpy(events->sha256, later->sha256, sizeof events->sha256);
    return join_destinations(events, error);
}

static pace_status load_after(pace_tgn_state *state, const pace_log_request *request,
                              pace_error *error) {
    pace_events_request table = request->events;
    const pace_state_request earlier = {request->from, NULL, table.config, request->settings,
                                        table.folder};
    PACE_TRY(pace_state_read(state, &earlier, error));
    if (request->node_features && !state->events->node_schema)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s was trained without --node-features",
                         request->from);
    pace_events *later = NULL;
    table.is_unix = pace_state_is_unix(state);
    PACE_TRY(pace_events_read(&later, &table, error));
    pace_status status = pace_state_check_later(state, (pace_file_rows){later}, table.path,
                                                tolerance_of(request), error);
    if (status == PACE_OK) {
        pace_events_note_counts(later, table.monitor);
        status = join(state->events, later, error);
    }
    pace_events_free(later);
    json_decref(state->last_id);
    state->last_id = NULL;
    state->batch_fill = 0;
    return status;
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
                           file_named(request->events.path), error);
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
    const pace_events_request *table = &request->events;
    if (table->folder)
        PACE_TRY(pace_folder_make(table->folder, error));
    PACE_TRY((request->from ? load_after : load_alone)(state, request, error));
    pace_events *events = state->events;
    PACE_TRY(pace_fingerprints_add(&state->files,
                                   pace_file_fingerprint_of((pace_file_rows){events}), error));
    if (request->test_count > 0)
        PACE_TRY(split_by_counts(events, request, error));
    if (request->node_features)
        PACE_TRY(pace_events_add_node_table(events, request->node_features, table->options,
                                            table->monitor, error));
    if (request->settings->protocol == PACE_PROTOCOL_DYGLIB) {
        PACE_TRY(pace_events_split_inductive(events, &state->inductive, error));
        pace_note(table->monitor, "DyGLib's protocol: %s nodes lose their %s training events",
                  pace_grouped(state->inductive.node_count).text, pace_grouped(events->begin).text);
    }
    if (!request->from)
        state->graph = pace_graph_of(events, request->settings);
    return pace_graph_reserve_all(&state->graph, error);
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

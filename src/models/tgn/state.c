/* Reading and writing states. */
#include "models/tgn/state.h"

#include "base/cleanup.h"
#include "data/events/cache.h"
#include "io/json.h"
#include "models/tgn/settings.h"

static const pace_arrays_kind state_kind = {"paceline_state", "a TGN's state", 2};

enum { GRAPH_ARRAYS = 5 };

/* How many of each the arrays hold. */
typedef struct graph_counts {
    int64_t nodes, ties;
} graph_counts;

static void list_arrays(pace_graph *graph, graph_counts counts, pace_array arrays[GRAPH_ARRAYS]) {
    const pace_array all[GRAPH_ARRAYS] = {
        PACE_ARRAY("nodes", graph->nodes, counts.nodes),
        PACE_ARRAY("rings", graph->rings, pace_times(counts.nodes, graph->ring_size)),
        PACE_ARRAY("pairs", graph->pairs.slots, graph->pairs.capacity),
        PACE_ARRAY("ties", graph->ties, counts.ties),
        PACE_ARRAY("memory", graph->memory.data, pace_times(counts.nodes, graph->memory.stride)),
    };
    memcpy(arrays, all, sizeof all);
}

pace_status pace_state_begin(pace_tgn_state *state, const json_t *config,
                             const pace_tgn_settings *settings, const char *folder,
                             pace_error *error) {
    PACE_TRY(pace_events_create(&state->events, config, folder, error));
    PACE_TRY(pace_clock_form_of(&state->clock, state->events->schema, error));
    state->graph = pace_graph_of(state->events, settings);
    state->events->keeps_labels = state->graph.label_delay >= 0;
    return pace_graph_reserve(&state->graph, 0, error);
}

void pace_state_free(pace_tgn_state *state) {
    pace_graph_free(&state->graph);
    pace_inductive_split_free(&state->inductive);
    pace_arrivals_free(&state->arrivals);
    pace_events_free(state->events);
    json_decref(state->last_id);
    json_decref(state->sources);
    json_decref(state->files.set);
    pace_receipts_free(&state->receipts);
    pace_store_free(state->changes);
    pace_arrays_close(&state->file);
    *state = (pace_tgn_state){0};
}

pace_status pace_state_reread(pace_tgn_state *state, pace_error *error) {
    const pace_arrays *file = &state->file;
    pace_graph *graph = &state->graph;
    pace_pairs_free(&graph->pairs);
    graph->pairs.capacity = pace_arrays_number(file, "pair_slots");
    graph->pairs.count = pace_arrays_number(file, "pairs");
    graph->seen = pace_arrays_number(file, "seen");
    graph->taken = pace_arrays_number(file, "begin");
    graph->dropped = pace_arrays_number(file, "dropped");
    graph->due = state->events->keeps_labels ? pace_arrays_number(file, "due") : 0;
    graph->origin = json_integer_value(json_object_get(file->description, "origin"));
    pace_array arrays[GRAPH_ARRAYS];
    list_arrays(graph,
                (graph_counts){pace_arrays_number(file, "nodes"), pace_arrays_number(file, "ties")},
                arrays);
    for (size_t i = 0; i < PACE_COUNT(arrays); i++)
        PACE_TRY(pace_arrays_read(file, arrays[i], state->events->folder, error));
    for (int64_t i = 0; state->changes && i < graph->due; i++)
        pace_graph_relabel(graph, i, state->changes[i]);
    return PACE_OK;
}

static bool is_sound_node(const pace_graph *graph, uint32_t id) {
    const pace_node *node = &graph->nodes[id];
    if (node->row != 0 || node->degree < 0 || node->latest >= graph->slots || node->message < 0 ||
        (node->degree < graph->slots && node->latest != node->degree) ||
        node->message > graph->taken || (node->message > 0) != (node->tied > 0) ||
        node->tied > (graph->ties ? PACE_MAX_TIED : 1))
        return false;
    const pace_range used = pace_ring_in_use(graph, node);
    for (int64_t slot = used.begin; slot < used.end; slot++)
        if ((uint64_t)pace_graph_ring(graph, id)[slot] >= (uint64_t)graph->seen)
            return false;
    for (int64_t i = 1, event = node->message - 1; i < node->tied; i++)
        if ((event = pace_graph_tied_before(graph, id, event)) < 0)
            return false;
    if (!graph->has_profiles)
        return true;
    const pace_node_profile *profile = pace_ring_profile(graph, pace_graph_ring(graph, id));
    for (int i = 0; i < PACE_PARTNERS; i++)
        if (profile->partners.nodes[i] >= graph->events->node_count)
            return false;
    return profile->partners.count <= PACE_PARTNERS && profile->clock >= 0 &&
           profile->clock <= graph->dropped + graph->seen;
}

static pace_status check_graph(const pace_tgn_state *state, pace_error *error) {
    const pace_graph *graph = &state->graph;
    const int64_t count = state->events->count, ties = pace_arrays_number(&state->file, "ties");
    int64_t pairs = 0;
    for (int64_t slot = 0; slot < graph->pairs.capacity; slot++)
        pairs += graph->pairs.slots[slot].key != 0;
    if (pairs != graph->pairs.count || pairs >= graph->pairs.capacity)
        return pace_arrays_refuse(&state->file, "pairs", error);
    if (graph->seen < graph->taken || graph->seen > count || (ties != 0 && ties != 2 * count) ||
        state->pending > count - graph->seen || state->graph.dropped < 0 ||
        state->graph.dropped > INT64_MAX / 2 || state->batch_fill < 0 || graph->due < 0 ||
        graph->due > graph->seen || state->pinned > count - state->pending ||
        (state->events->keeps_labels && count > 0 && !state->events->labels))
        return pace_arrays_refuse(&state->file, "description", error);
    for (uint32_t id = 0; id < state->events->node_count; id++)
        if (!is_sound_node(graph, id))
            return pace_arrays_refuse(&state->file, "nodes", error);
    return PACE_OK;
}

static pace_status of_other_run(const pace_tgn_state *state, pace_error *error) {
    return PACE_FAIL(
        error, PACE_ERROR_INPUT,
        "%s is the state of another model. A state belongs to the weights that wrote it, and "
        "training a run again (--overwrite, --resume) replaces those. Go on from the run's own "
        "state, and give predict the events that it lacks",
        state->file.path.text);
}

static pace_status read_events(pace_tgn_state *state, pace_error *error) {
    const pace_arrays *file = &state->file;
    pace_events *events = state->events;
    if (pace_arrays_number(file, "features") != events->feature_count ||
        pace_arrays_number(file, "node_features") != events->node_feature_count ||
        pace_arrays_number(file, "neighbours") != state->graph.slots ||
        pace_arrays_number(file, "memory_width") != state->graph.memory.columns)
        return of_other_run(state, error);
    return pace_events_read_arrays(events, file, false, error);
}

/* A state from before fingerprints has the SHA-256 of its last file. All the events of its last
 * time may have come from that one. */
static pace_status read_files(pace_tgn_state *state, pace_error *error) {
    const pace_events *events = state->events;
    json_t *set = json_object_get(state->file.description, "files");
    const char *sha256 = pace_json_text_at(state->file.description, "last_file_sha256");
    if (events->count == 0)
        return PACE_OK;
    if (json_is_object(set)) {
        state->files = (pace_fingerprints){events->list[events->count - 1].time, json_incref(set)};
        return PACE_OK;
    }
    PACE_TRY(pace_fingerprints_add(&state->files,
                                   pace_file_fingerprint_of((pace_file_rows){events}), error));
    return sha256 && json_object_set_new(state->files.set, sha256, json_true())
               ? PACE_OUT_OF_MEMORY(error)
               : PACE_OK;
}

static pace_array receipts_of(pace_tgn_state *state) {
    return PACE_ARRAY("receipts", state->receipts.ring, pace_receipts_count(&state->receipts));
}

static pace_status read_receipts(pace_tgn_state *state, pace_error *error) {
    state->receipts.total = pace_max(pace_arrays_number(&state->file, "receipts"), 0);
    if (state->receipts.total > INT64_MAX / 2)
        return pace_arrays_refuse(&state->file, "receipts", error);
    return pace_arrays_read(&state->file, receipts_of(state), NULL, error);
}

pace_status pace_state_read(pace_tgn_state *state, const pace_state_request *request,
                            pace_error *error) {
    pace_path own;
    PACE_TRY(pace_path_format(&own, error, "%s/" PACE_STATE_FILE, request->run));
    if (!request->path && !pace_path_exists(own.text))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has no " PACE_STATE_FILE
                         "%s; make it from the log that it was trained "
                         "on: paceline predict %s LOG --fresh --save >/dev/null",
                         request->run,
                         pace_tgn_config_is_first(request->config)
                             ? ", since it was saved before runs kept their graph"
                             : "",
                         request->run);
    PACE_TRY(pace_state_begin(state, request->config, request->settings, request->folder, error));
    PACE_TRY(pace_arrays_open(&state->file, request->path ? request->path : own.text, &state_kind,
                              error));
    const json_t *description = state->file.description;
    PACE_TRY(read_events(state, error));
    PACE_TRY(pace_state_reread(state, error));
    state->batch_fill = pace_arrays_number(&state->file, "batch_fill");
    state->pending = pace_max(pace_arrays_number(&state->file, "pending"), 0);
    if (state->events->keeps_labels &&
        (state->pinned = pace_arrays_number(&state->file, "pinned")) < 0)
        state->pinned = state->events->count - state->pending;
    state->last_id = json_incref(pace_json_at(description, "last.id"));
    state->sources = json_incref(json_object_get(description, "sources"));
    PACE_TRY(check_graph(state, error));
    PACE_TRY(read_files(state, error));
    PACE_TRY(read_receipts(state, error));
    return pace_graph_reserve(&state->graph, 0, error);
}

pace_status pace_state_check_weights(const pace_tgn_state *state, uint32_t checksum,
                                     pace_error *error) {
    if (state->file.description && pace_arrays_number(&state->file, "weights") != checksum)
        return of_other_run(state, error);
    return PACE_OK;
}

pace_status pace_state_fact(json_t **fact, const char *run, const char *key, pace_error *error) {
    pace_path path;
    PACE_CLEANUP(pace_arrays_close) pace_arrays file = {0};
    pace_status status = pace_path_format(&path, NULL, "%s/" PACE_STATE_FILE, run);
    if (status == PACE_OK)
        status = pace_arrays_open(&file, path.text, &state_kind, NULL);
    *fact = json_incref(json_object_get(file.description, key));
    return pace_only_memory(status, error);
}

json_t *pace_state_position(const pace_tgn_state *state) {
    const pace_events *events = state->events;
    json_t *last = json_null();
    if (events->count > 0) {
        const pace_event event = events->list[events->count - 1];
        last =
            json_pack("{ss ss ss sO*}", "source", pace_ids_at(&events->ids, event.source).text.text,
                      "destination", pace_ids_at(&events->ids, event.destination).text.text, "time",
                      pace_time_format(event.time, state->clock).text, "id", state->last_id);
    }
    return json_pack("{sI so}", "events", (json_int_t)state->graph.dropped + events->count, "last",
                     last);
}

static bool says(const json_t *event, const char *key, const char *text) {
    const char *said = pace_json_text_at(event, key);
    return said && strcmp(said, text) == 0;
}

bool pace_state_has_event(const pace_tgn_state *state, const json_t *event) {
    const pace_events *events = state->events;
    for (int64_t i = events->count - 1; i >= 0; i--) {
        const pace_event own = events->list[i];
        if (says(event, "source", pace_ids_at(&events->ids, own.source).text.text) &&
            says(event, "destination", pace_ids_at(&events->ids, own.destination).text.text) &&
            says(event, "time", pace_time_format(own.time, state->clock).text))
            return true;
    }
    return false;
}

static json_t *files_json(const pace_tgn_state *state) {
    const pace_events *events = state->events;
    const bool are_current =
        state->files.set && state->files.time == events->list[events->count - 1].time;
    return are_current ? json_incref(state->files.set) : json_object();
}

static json_t *describe(const pace_tgn_state *state, uint32_t weights, graph_counts counts) {
    const pace_graph *graph = &state->graph;
    json_t *description = pace_state_position(state);
    json_t *rest = json_pack(
        "{sI sI sI sI sI sI sI sI sI sI so sO*}", "weights", (json_int_t)weights, "neighbours",
        (json_int_t)graph->slots, "memory_width", (json_int_t)graph->memory.columns, "pair_slots",
        (json_int_t)graph->pairs.capacity, "pairs", (json_int_t)graph->pairs.count, "ties",
        (json_int_t)counts.ties, "seen", (json_int_t)graph->seen, "origin",
        (json_int_t)graph->origin, "dropped", (json_int_t)state->graph.dropped, "batch_fill",
        (json_int_t)state->batch_fill, "files", files_json(state), "sources", state->sources);
    pace_json_merge(&description, pace_events_counts(state->events));
    pace_json_merge(&description, rest);
    pace_json_set(&description, "pending", json_integer(state->pending));
    pace_json_set(&description, "receipts", json_integer(state->receipts.total));
    if (state->events->keeps_labels)
        pace_json_set(&description, "due", json_integer(graph->due));
    if (state->pinned > 0)
        pace_json_set(&description, "pinned", json_integer(state->pinned));
    return description;
}

pace_status pace_state_write(pace_tgn_state *state, uint32_t weights, pace_writer *file,
                             pace_error *error) {
    PACE_TRY(pace_graph_reserve(&state->graph, 0, error));
    pace_graph_sweep(&state->graph, true);
    PACE_TRY(pace_state_compact(state, error));
    const graph_counts counts = {state->events->node_count,
                                 state->graph.ties ? 2 * state->events->count : 0};
    pace_array arrays[GRAPH_ARRAYS + PACE_EVENT_ARRAYS + 1];
    arrays[PACE_COUNT(arrays) - 1] = receipts_of(state);
    list_arrays(&state->graph, counts, arrays);
    pace_events_list_arrays(state->events, arrays + GRAPH_ARRAYS);
    const pace_status status = pace_arrays_write(
        file, &state_kind, describe(state, weights, counts), arrays, PACE_COUNT(arrays), error);
    pace_graph_sweep(&state->graph, false);
    return status;
}

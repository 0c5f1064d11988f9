/* Opens a trained TGN with its state, and frees it. */
#include "data/events/events.h"
#include "inference/tgn/ingest.h"
#include "io/duration.h"

#include <stdlib.h>
#include <unistd.h>

static pace_status open_state(pace_live *live, const pace_live_options *options,
                              pace_error *error) {
    pace_tgn_state *state = &live->state;
    const pace_state_request request = {live->run.folder.text, options->state, live->run.config,
                                        &live->run.settings,
                                        options->state_dir ? live->state_dir.text : NULL};
    if (options->state_dir) {
        PACE_TRY(pace_path_format(&live->state_dir, error, "%s", options->state_dir));
        PACE_TRY(pace_folder_make(options->state_dir, error));
    }
    PACE_TRY(pace_saver_open(&live->saver, request.run, options, error));
    if (!options->fresh)
        return pace_state_read(state, &request, error);
    if (json_object_get(live->run.config, "nodes") && !options->node_features)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s reads a table of nodes, so --fresh needs --node-features",
                         request.run);
    PACE_TRY(pace_state_fact(&state->sources, request.run, "sources", error));
    return pace_state_begin(state, request.config, request.settings, request.folder, error);
}

static pace_status read_lateness(double *seconds, const char *text, pace_error *error) {
    *seconds = PACE_USUAL_LATENESS;
    if (!text || (pace_duration_parse(pace_cell_of(text), '.', 1, seconds) && *seconds >= 0))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "--max-lateness is a length of time, such as 0, 30s or 2h, not %s",
                     pace_cell_quote(pace_cell_of(text)).text);
}

/* Replaying the events that were in the window when the state was saved gives their backups. */
static pace_status open_window(pace_live *live, pace_error *error) {
    pace_tgn_state *state = &live->state;
    PACE_TRY(pace_lateness_set_aside(live, state->events->count - state->pending, error));
    state->pending = 0;
    return pace_live_catch_up(live, PACE_OK, error);
}

static pace_status open_live(pace_live *live, const char *run, const pace_live_options *given,
                             pace_error *error) {
    pace_live_options options;
    pace_tgn_state *state = &live->state;
    live->saver.lock = -1;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    live->monitor = options.monitor;
    PACE_TRY(pace_live_set_max_gap(live, options.max_gap, error));
    PACE_TRY(read_lateness(&live->window.seconds, options.max_lateness, error));
    const pace_device_request device = {.precision = options.precision, .threads = options.threads};
    PACE_TRY(pace_trained_open(&live->run, run, options.batch, device, error));
    if (options.node_features && !json_object_get(live->run.config, "nodes"))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s was trained without --node-features", run);
    PACE_TRY(open_state(live, &options, error));
    PACE_TRY(pace_scorer_open(&live->scorer, &state->graph, &live->run.settings, run, 0, error));
    live->checksum = pace_tgn_network_checksum(&live->scorer.network);
    PACE_TRY(pace_state_check_weights(state, live->checksum, error));
    pace_arrays_close(&state->file);
    if (options.will_save)
        PACE_TRY(pace_live_check_saving(live, error));
    const pace_events_options columns = {
        sizeof columns, .decimal = options.decimal, .encoding = options.encoding,
        .skip_blank = options.skip_blank, .as_written = options.as_written};
    if (options.node_features)
        PACE_TRY(pace_events_add_node_table(state->events, options.node_features, &columns,
                                            live->monitor, error));
    PACE_TRY(pace_live_make_room(live, error));
    PACE_TRY(pace_graph_reserve(&state->graph, 0, error));
    live->view.memory[0].holds_memory = live->view.memory[1].holds_memory = true;
    for (int64_t i = 0; i < state->events->destination_count; i++)
        live->is_destination[state->events->destinations[i]] = true;
    if (state->batch_fill >= live->run.settings.batch)
        state->batch_fill = 0;
    PACE_TRY(open_window(live, error));
    pace_live_schedule_compaction(live);
    pace_graph_choose_reach(&state->graph);
    uint32_t node = 0; /* the first look-up builds the index, which no event should wait for */
    return pace_ids_find(&state->events->ids, (pace_id){pace_cell_of("0")}, &node, error);
}

pace_status pace_live_open(pace_live **out, const char *run, const pace_live_options *options,
                           pace_error *error) {
    if (!out || !run)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `run` must not be NULL");
    *out = NULL;
    PACE_AUTO(pace_live) live = pace_allocate(1, sizeof *live, "the model", error);
    if (!live)
        return PACE_ERROR_MEMORY;
    PACE_TRY(open_live(live, run, options, error));
    *out = PACE_STEAL(live);
    return PACE_OK;
}

pace_status pace_live_set_max_gap(pace_live *live, const char *max_gap, pace_error *error) {
    if (!live)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`live` must not be NULL");
    return pace_max_gap_parse(&live->max_gap, max_gap, error);
}

void pace_live_free(pace_live *live) {
    if (!live)
        return;
    pace_replier_free(live->replier);
    pace_overlay *const overlays[] = {&live->view.rings, &live->view.memory[0],
                                      &live->view.memory[1], &live->transaction.backup.rings,
                                      &live->transaction.backup.memory};
    for (size_t i = 0; i < PACE_COUNT(overlays); i++)
        pace_overlay_free(overlays[i]);
    pace_lateness_free(&live->window);
    if (live->saver.lock >= 0)
        close(live->saver.lock);
    pace_store_free(live->is_destination);
    pace_scorer_free(&live->scorer);
    pace_state_free(&live->state);
    pace_trained_free(&live->run);
    free(live);
}

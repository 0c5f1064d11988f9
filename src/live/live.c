#include "live/live.h"

#include "base/monitor.h"
#include "models/tgn/events/grow.h"
#include "models/tgn/scores.h"

#include <stdlib.h>

enum { FEWEST_TO_COMPACT = 1 << 16 };

/* Compacting walks all nodes, so it waits for as many events. */
static void plan_compaction(pace_live *live) {
    const pace_events *events = live->state.events;
    live->compact_at = 2 * events->count + events->node_count + FEWEST_TO_COMPACT;
}

static pace_status make_room_for_nodes(pace_live *live, pace_error *error) {
    pace_events *events = live->state.events;
    const pace_room room = pace_events_room(events, "the nodes");
    PACE_TRY(PACE_STORE_RESERVE(live->is_destination, events->node_count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(events->destinations, events->node_count, room, error));
    return pace_graph_reserve(&live->state.graph, events->count - live->state.graph.seen, error);
}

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
    pace_path path;
    PACE_TRY(options->state ? pace_path_format(&path, error, "%s", options->state)
                            : pace_path_format(&path, error, "%s/" PACE_STATE_FILE, request.run));
    PACE_TRY(pace_path_format(&live->save_to, error, "%s",
                              options->save_to ? options->save_to : path.text));
    if (stat(live->save_to.text, &live->read_from) != 0)
        live->read_from = (struct stat){0};
    if (!options->fresh)
        return pace_state_read(state, &request, error);
    if (json_object_get(live->run.config, "nodes") && !options->node_features)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s reads a table of nodes, so --fresh needs --node-features",
                         request.run);
    PACE_TRY(pace_state_fact(&state->sources, request.run, "sources", error));
    return pace_state_begin(state, request.config, request.settings, request.folder, error);
}

static pace_status open_live(pace_live *live, const char *run, const pace_live_options *given,
                             pace_error *error) {
    pace_live_options options;
    pace_tgn_state *state = &live->state;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    live->monitor = options.monitor;
    const pace_model_setup setup = {.batch = options.batch, .precision = options.precision};
    PACE_TRY(pace_trained_open(&live->run, run, options.threads, setup, error));
    if (options.node_features && !json_object_get(live->run.config, "nodes"))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s was trained without --node-features", run);
    PACE_TRY(open_state(live, &options, error));
    if (options.will_save)
        PACE_TRY(pace_live_check_saving(live, error));
    PACE_TRY(pace_scorer_open(&live->scorer, &state->graph, &live->run.settings, run, 0, error));
    live->checksum = pace_tgn_network_checksum(&live->scorer.network);
    PACE_TRY(pace_state_check_weights(state, live->checksum, error));
    pace_arrays_close(&state->file);
    if (options.node_features)
        PACE_TRY(pace_events_add_node_table(state->events, options.node_features, NULL,
                                            live->monitor, error));
    PACE_TRY(make_room_for_nodes(live, error));
    for (int64_t i = 0; i < state->events->destination_count; i++)
        live->is_destination[state->events->destinations[i]] = true;
    if (state->batch_fill >= live->run.settings.batch)
        state->batch_fill = 0;
    plan_compaction(live);
    pace_graph_choose_reach(&state->graph);
    uint32_t node = 0; /* the first look-up builds the index, which no event should wait for */
    return pace_ids_find(&state->events->ids, (pace_id){pace_cell_of("0")}, &node, error);
}

pace_status pace_live_open(pace_live **out, const char *run, const pace_live_options *options,
                           pace_error *error) {
    if (!out || !run)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `run` must not be NULL");
    pace_live *live = pace_allocate(1, sizeof *live, "the model", error);
    const pace_status status = live ? open_live(live, run, options, error) : PACE_ERROR_MEMORY;
    if (status != PACE_OK)
        pace_live_free(live);
    *out = status == PACE_OK ? live : NULL;
    return status;
}

void pace_live_free(pace_live *live) {
    if (!live)
        return;
    pace_replier_free(live->replier);
    pace_journal_free(&live->glance.journal);
    pace_store_free(live->is_destination);
    pace_scorer_free(&live->scorer);
    pace_state_free(&live->state);
    pace_trained_free(&live->run);
    free(live);
}

int64_t pace_live_events(const pace_live *live) {
    return live->state.dropped + live->state.events->count;
}

int64_t pace_live_now(const pace_live *live) {
    const pace_events *events = live->state.events;
    return events->count > 0 ? events->list[events->count - 1].time : INT64_MIN;
}

int64_t pace_live_soon(const pace_live *live) {
    const pace_tgn_state *state = &live->state;
    const int64_t now = pace_live_now(live),
                  seen = live->glance.kind ? live->glance.seen : state->graph.seen;
    int64_t step = 1, soon = 0;
    if (seen > 0 && __builtin_sub_overflow(now, state->events->list[seen - 1].time, &step))
        step = 1;
    return __builtin_add_overflow(now, pace_max(step, 1), &soon) ? INT64_MAX : soon;
}

pace_status pace_live_check_time(const pace_live *live, int64_t time, const char *what,
                                 pace_error *error) {
    if (time >= pace_live_now(live))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s %s is older than the state, which knows its future up to %s", what,
                     pace_time_format(time, live->state.clock).text,
                     pace_time_format(pace_live_now(live), live->state.clock).text);
}

pace_status pace_live_parse_time(const pace_live *live, pace_cell text, const char *what,
                                 int64_t *time, pace_error *error) {
    const char *fault = pace_time_parse(time, pace_cell_trim(text), live->state.clock,
                                        pace_state_is_unix(&live->state));
    if (fault)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s %s %s", what, pace_cell_quote(text).text,
                         fault);
    return PACE_OK;
}

void pace_live_settle(pace_live *live) {
    pace_glance *glance = &live->glance;
    pace_graph *graph = &live->state.graph;
    if (glance->kind == PACE_NO_GLANCE)
        return;
    if (graph->taken != glance->taken)
        pace_scorer_forget(&live->scorer);
    pace_journal_undo(&glance->journal);
    graph->seen = glance->seen;
    graph->taken = glance->taken;
    glance->kind = PACE_NO_GLANCE;
}

static pace_status let_in(pace_live *live, int64_t time, pace_error *error) {
    pace_graph *graph = &live->state.graph;
    if (live->state.batch_fill == 0)
        PACE_TRY(pace_scorer_take_in(&live->scorer, time, NULL, error));
    PACE_TRY(pace_journal_reserve(graph->journal,
                                  PACE_CHANGES_PER_EVENT * (graph->events->count - graph->seen),
                                  PACE_LARGEST_CHANGE, error));
    pace_graph_see_until(graph, time);
    return PACE_OK;
}

pace_status pace_live_glance(pace_live *live, int64_t time, pace_error *error) {
    pace_glance *glance = &live->glance;
    pace_graph *graph = &live->state.graph;
    const unsigned kind = time > pace_live_now(live) ? PACE_AFTER_LAST_EVENT : PACE_AT_LAST_EVENT;
    if (glance->kind == kind)
        return PACE_OK;
    pace_live_settle(live);
    PACE_TRY(make_room_for_nodes(live, error));
    *glance = (pace_glance){kind, glance->journal, graph->seen, graph->taken};
    graph->journal = &glance->journal;
    const pace_status status = let_in(live, time, error);
    graph->journal = NULL;
    if (status != PACE_OK)
        pace_live_settle(live);
    return status;
}

/* Appends some events of one batch, and readies the memory for them. */
static pace_status admit(pace_live *live, const pace_events *later, pace_range range,
                         pace_error *error) {
    pace_tgn_state *state = &live->state;
    pace_events *events = state->events;
    const int64_t count = events->count, time = later->list[range.begin].time;
    if (count >= live->compact_at) {
        pace_scorer_forget(&live->scorer);
        PACE_TRY(pace_state_compact(state, error));
        plan_compaction(live);
        return admit(live, later, range, error);
    }
    PACE_TRY(pace_events_reserve(events, range.end - range.begin, error));
    for (int64_t i = range.begin; i < range.end; i++)
        pace_events_append(events, later, i);
    state->graph.origin = count == 0 ? time : state->graph.origin;
    pace_status status = make_room_for_nodes(live, error);
    if (status == PACE_OK && state->batch_fill == 0)
        status = pace_scorer_take_in(&live->scorer, time, NULL, error);
    if (status != PACE_OK) {
        events->count = state->graph.covered = count;
        return status;
    }
    state->batch_fill = (state->batch_fill + range.end - range.begin) % live->run.settings.batch;
    for (const pace_event *event = events->list + count; event < events->list + events->count;
         event++) {
        if (!live->is_destination[event->destination])
            events->destinations[events->destination_count++] = event->destination;
        live->is_destination[event->destination] = true;
    }
    return PACE_OK;
}

/* How far the events from `first` on can be scored together. */
static pace_range next_round(const pace_live *live, const pace_events *later, int64_t first,
                             bool takes_in) {
    pace_range range = {first,
                        pace_min(later->count, first + pace_scorer_link_room(&live->scorer))};
    if (takes_in)
        range.end = pace_min(range.end, first + live->run.settings.batch - live->state.batch_fill);
    else if (later->list[first].time == pace_live_now(live))
        while (later->list[range.end - 1].time != later->list[first].time)
            range.end--;
    return range;
}

pace_status pace_live_check_answers(const float *answers, int64_t count, pace_error *error) {
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(answers[i]))
            return PACE_FAIL(error, PACE_ERROR_DIVERGED,
                             "the model's answer is not a number, so its state or its weights are "
                             "damaged; go back to an earlier state, or make one with --fresh");
    return PACE_OK;
}

static pace_status score_round(pace_live *live, const pace_events *later, pace_range range,
                               bool takes_in, float *scores, pace_error *error) {
    for (int64_t i = range.begin; i < range.end; i++) {
        if (takes_in)
            pace_graph_see_until(&live->state.graph, later->list[i].time);
        pace_scorer_ask(&live->scorer, later->list[i]);
    }
    const pace_answers answers =
        pace_scorer_answer(&live->scorer, pace_rows_in(pace_event_features(later), range));
    for (int64_t i = 0; i < range.end - range.begin; i++) {
        float *row = scores + pace_events_row(later, range.begin + i) * pace_live_score_count(live);
        row[0] = pace_probability_of(answers.logits[i]);
        if (live->run.settings.label)
            row[1] = pace_probability_of(answers.label_logits[i]);
        PACE_TRY(pace_live_check_answers(row, pace_live_score_count(live), error));
    }
    return PACE_OK;
}

pace_status pace_live_score(pace_live *live, const pace_events *later, bool takes_in, float *scores,
                            pace_error *error) {
    if (takes_in)
        pace_live_settle(live);
    for (pace_range range = {0}; range.end < later->count;) {
        const pace_progress progress = {"scoring", "events", range.end, later->count, NAN};
        if (later->count > 1)
            PACE_TRY(pace_report_progress(live->monitor, progress, error));
        range = next_round(live, later, range.end, takes_in);
        PACE_TRY(takes_in ? admit(live, later, range, error)
                          : pace_live_glance(live, later->list[range.begin].time, error));
        PACE_TRY(score_round(live, later, range, takes_in, scores, error));
    }
    return PACE_OK;
}

pace_status pace_live_begin(pace_live_table **out, const pace_live *live, pace_live_request *own,
                            const pace_live_request *given, pace_error *error) {
    if (!out || !live)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `live` must not be NULL");
    *out = NULL;
    return pace_options_copy(own, sizeof *own, given, error);
}

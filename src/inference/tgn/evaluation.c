#include "inference/tgn/evaluation.h"

#include "base/monitor.h"
#include "base/quota.h"
#include "data/events/cache.h"
#include "io/json.h"
#include "runs/folder.h"

#include <math.h>

static pace_status find_source(const char **path, const json_t *sources, const char *key,
                               const char *advice, pace_error *error) {
    if (*path)
        return PACE_OK;
    *path = pace_json_text_at(sources, key);
    if (*path && pace_path_exists(*path))
        return PACE_OK;
    if (*path)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is gone, which the run was trained from; %s",
                         *path, advice);
    return PACE_FAIL(
        error, PACE_ERROR_USAGE,
        "the run does not say what it was trained from, as with a pipe or a data frame; %s",
        advice);
}

static pace_status check_same(const char *sha256, const char *trained, const char *path,
                              pace_error *error) {
    if (!trained || strcmp(trained, sha256) == 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s is not the file that the run was trained on (the SHA-256 differs)", path);
}

/* The flags that tell how the log is written, which the schema does not. */
static pace_events_options spelling_of(const json_t *sources, const char *encoding) {
    encoding = encoding ? encoding : pace_json_text_at(sources, "options.encoding");
    return (pace_events_options){
        .size = sizeof(pace_events_options),
        .encoding = encoding,
        .source = pace_json_text_at(sources, "options.source"),
        .destination = pace_json_text_at(sources, "options.destination"),
        .time = pace_json_text_at(sources, "options.time"),
        .time_unit = pace_json_text_at(sources, "options.time_unit"),
        .date_order = pace_json_text_at(sources, "options.date_order"),
        .decimal = pace_json_text_at(sources, "options.decimal"),
        .skip_blank = json_is_true(pace_json_at(sources, "options.skip_blank")),
        .as_written = json_is_true(pace_json_at(sources, "options.as_written"))};
}

static int64_t rows_of(const pace_trained *run, const char *key) {
    return json_integer_value(json_object_get(run->record.data, key));
}

static pace_status load_training_log(pace_evaluation *evaluation, pace_log_request request,
                                     const json_t *sources, pace_error *error) {
    const pace_trained *run = &evaluation->run;
    const int64_t earlier = rows_of(run, "earlier_rows");
    const char *nodes_sha256 = pace_json_text_at(run->record.data, "nodes_sha256");
    const char *protocol = pace_json_text_at(run->config, "network.protocol");
    const bool validation = evaluation->options.validation;
    if (rows_of(run, "train_rows") < 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no " PACE_RECORD_FILE " with its split",
                         run->folder.text);
    if (rows_of(run, validation ? "val_rows" : "test_rows") < 1)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s held out no %s events; evaluate it on a file of newer ones%s",
                         run->folder.text, validation ? "validation" : "test",
                         rows_of(run, "val_rows") > 0 ? ", or add --split val" : "");
    if (protocol && strcmp(protocol, "dyglib") == 0)
        evaluation->run.settings.protocol = PACE_PROTOCOL_DYGLIB;
    request.val_count = rows_of(run, "val_rows");
    request.test_count = rows_of(run, "test_rows");
    request.is_trained_on = true;
    if (nodes_sha256)
        PACE_TRY(find_source(&request.node_features, sources, "node_features",
                             "name the table with --node-features", error));
    else if (request.node_features)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "the run was trained without --node-features");
    if (earlier > 0)
        PACE_TRY(find_source(
            &request.from, sources, "from",
            "its events follow that run's, whose state it does not keep, but " PACE_RECORD_FILE
            " has its scores",
            error));

    pace_tgn_state *state = &evaluation->state;
    PACE_TRY(pace_state_load_log(state, &request, error));
    if (earlier > 0 && earlier != state->graph.dropped + state->events->begin)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the state of %s has changed since the run went on from it", request.from);
    const pace_events *events = state->events;
    evaluation->split = validation ? (pace_range){events->train_end, events->val_end}
                                   : (pace_range){events->val_end, events->count};
    return check_same(events->nodes_sha256, nodes_sha256, request.node_features, error);
}

static pace_status load_newer_log(pace_evaluation *evaluation, pace_log_request request,
                                  pace_error *error) {
    const pace_evaluate_options *options = &evaluation->options;
    pace_tgn_state *state = &evaluation->state;
    const char *name = pace_log_name(request.events.path);
    const int64_t first = (*request.read)->list[0].time;
    if (options->validation)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--split val needs the log that the run was trained on, and %s is another "
                         "(the SHA-256 differs)",
                         name);
    request.from = evaluation->run.folder.text;
    request.state = options->state;
    PACE_TRY(pace_max_gap_parse(&request.tolerance.max_gap, options->max_gap, error));
    const pace_status status = pace_state_load_log(state, &request, error);
    pace_events *events = state->events;
    const int64_t known = pace_arrays_number(&state->file, "count");
    if (status == PACE_ERROR_INPUT && state->files.set && known == events->count &&
        first <= state->files.time)
        return PACE_FAIL(error, status,
                         "%s is not the log that the run was trained on (the SHA-256 differs), nor "
                         "newer: it begins at %s, and the state has taken in events up to %s. "
                         "Evaluate a day before it is saved into the state, or give an earlier "
                         "--state",
                         name, pace_time_format(first, state->clock).text,
                         pace_time_format(state->files.time, state->clock).text);
    PACE_TRY(status);
    events->train_end = events->val_end = 0; /* so that no batch ends early */
    evaluation->split = (pace_range){events->begin, events->count};
    if (state->arrivals.count > 0) /* which a run of an earlier format lacks */
        return PACE_OK;
    return pace_arrivals_list(&state->arrivals, events,
                              pace_arrays_number(&state->file, "destinations"), error);
}

/* Only its content tells the training log from a newer one. */
static pace_status load_log(pace_evaluation *evaluation, const json_t *sources, pace_error *error) {
    const pace_evaluate_options *options = &evaluation->options;
    const pace_trained *run = &evaluation->run;
    const pace_events_options spelling = spelling_of(sources, options->encoding);
    PACE_AUTO(pace_events) events = NULL;
    pace_log_request request = {
        .events = {options->data, &spelling, options->monitor, options->state_dir,
                   .ignores_label = !run->settings.label, .config = run->config,
                   .is_unsplit = true},
        .node_features = options->node_features,
        .read = &events,
        .settings = &run->settings,
    };
    PACE_TRY(find_source(&request.events.path, sources, "data",
                         "name the log: paceline eval RUN DATA, or evaluate(events) in Python",
                         error));
    if (options->state_dir)
        PACE_TRY(pace_folder_make(options->state_dir, error));
    PACE_TRY(pace_events_read_cached(&events, &request.events, NULL, error));
    const char *trained = run->record.workload.data_sha256;
    evaluation->is_monitoring = options->data && (!trained || strcmp(trained, events->sha256) != 0);
    if (run->settings.label &&
        (events->label_schema
             ? !json_equal(events->label_schema, json_object_get(run->config, "label"))
             : !events->labels && !evaluation->is_monitoring))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is a cache without the run's label; give the table itself",
                         request.events.path);
    if (evaluation->is_monitoring && events->count == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no events", pace_log_name(options->data));
    if (evaluation->is_monitoring)
        return load_newer_log(evaluation, request, error);
    PACE_TRY(check_same(events->sha256, trained, request.events.path, error));
    return load_training_log(evaluation, request, sources, error);
}

/* Training's memory was written by weights that were still moving, and only the checkpoint has it.
 */
static pace_status open_checkpoint(pace_evaluation *evaluation, pace_error *error) {
    const pace_events *events = evaluation->state.events;
    const double epoch = evaluation->run.record.quality.best_epoch;
    const json_t *entry = NULL, *best = NULL;
    size_t index = 0;
    json_array_foreach(evaluation->run.record.history, index, entry) {
        if (pace_json_number_at(entry, "epoch") == epoch &&
            (!best || pace_json_number_at(entry, "val") >= pace_json_number_at(best, "val")))
            best = entry;
    }
    const int64_t step = json_integer_value(json_object_get(best, "step"));
    pace_path path;
    PACE_TRY(pace_checkpoint_path(&path, evaluation->run.folder.text, step, error));
    if (step < 1 || !pace_path_exists(path.text)) {
        pace_note(evaluation->options.monitor,
                  "the kept epoch's checkpoint is gone, so memory is made anew with the final "
                  "weights, and scores differ a little from the record's");
        return PACE_OK;
    }
    evaluation->steps = 1 + (step - 1) % pace_ceil_div(events->train_end - events->begin,
                                                       evaluation->run.settings.batch);
    return pace_tensor_file_open(&evaluation->checkpoint, path.text, error);
}

/* Destinations stay embedded from one ranked event to the next only if all fit at once. If they do
 * not, a smaller page is as fast. */
static int64_t candidates_at_once(const pace_evaluation *evaluation) {
    enum { PAGE = 1 << 16, BYTES_PER_WIDTH = 128, SHARE_OF_MEMORY = 4 };
    const pace_tgn_settings *settings = &evaluation->run.settings;
    const pace_events *events = evaluation->state.events;
    const int64_t all = evaluation->options.ranked == PACE_OFF ? 1 : events->destination_count;
    const int64_t width = settings->memory_width + settings->time_width +
                          settings->embedding_width + settings->neighbours + events->feature_count +
                          events->node_feature_count;
    const bool fits = all <= PAGE || pace_times(all, BYTES_PER_WIDTH * width) <=
                                         pace_quota_memory("") / SHARE_OF_MEMORY;
    return fits ? all : PAGE;
}

pace_status pace_evaluation_open(pace_evaluation *evaluation, const char *run, pace_error *error) {
    pace_trained *trained = &evaluation->run;
    PACE_TRY(pace_trained_open(
        trained, run, 0, (pace_device_request){.threads = evaluation->options.threads}, error));
    json_auto_t *sources = NULL;
    PACE_TRY(pace_state_fact(&sources, run, "sources", error));
    PACE_TRY(load_log(evaluation, sources, error));

    /* EdgeBank would need the earlier run's whole log. */
    evaluation->rankers = evaluation->state.file.description ? PACE_BY_EDGEBANK : PACE_RANKERS;
    if (!evaluation->is_monitoring)
        PACE_TRY(open_checkpoint(evaluation, error));
    PACE_TRY(pace_scorer_open(&evaluation->scorer, &evaluation->state.graph, &trained->settings,
                              run, candidates_at_once(evaluation), error));
    if (!evaluation->is_monitoring)
        return PACE_OK;
    return pace_state_check_weights(&evaluation->state,
                                    pace_tgn_network_checksum(&evaluation->scorer.network), error);
}

void pace_evaluation_free(pace_evaluation *evaluation) {
    pace_tensor_file_close(evaluation->checkpoint);
    pace_scorer_free(&evaluation->scorer);
    pace_state_free(&evaluation->state);
    pace_trained_free(&evaluation->run);
}

pace_status pace_evaluation_reach(pace_evaluation *evaluation, int64_t event, pace_error *error) {
    pace_tgn_state *state = &evaluation->state;
    const pace_events *events = state->events;
    while (evaluation->next <= event) {
        const int64_t first = evaluation->next;
        const pace_progress progress = {"catching up", "events", first, evaluation->split.begin,
                                        NAN};
        if (first < evaluation->split.begin)
            PACE_TRY(pace_report_progress(evaluation->options.monitor, progress, error));
        PACE_TRY(pace_scorer_take_in(&evaluation->scorer, events->list[first].time, NULL, error));
        if (first == events->train_end && state->inductive.order)
            pace_graph_reveal(&state->graph, &state->inductive);
        evaluation->next = pace_tgn_batch_at(events, first, evaluation->run.settings.batch).end;
    }
    return PACE_OK;
}

/* As in predict, a state's pending events come first, and complete the batch that it was saved in.
 */
static int64_t first_new_batch(const pace_evaluation *evaluation) {
    const pace_arrays *file = &evaluation->state.file;
    const int64_t fill = pace_arrays_number(file, "batch_fill"),
                  batch = evaluation->run.settings.batch;
    const int64_t first =
        evaluation->split.begin - pace_max(0, pace_arrays_number(file, "pending"));
    return fill > 0 && fill < batch ? pace_min(first + batch - fill, evaluation->split.end) : first;
}

pace_status pace_evaluation_rewind(pace_evaluation *evaluation, pace_error *error) {
    pace_graph *graph = &evaluation->state.graph;
    pace_scorer_forget(&evaluation->scorer);
    PACE_TRY(pace_state_rewind(&evaluation->state, error));
    evaluation->next = pace_tgn_skip(graph, evaluation->steps, evaluation->run.settings.batch);
    if (evaluation->is_monitoring)
        evaluation->next = first_new_batch(evaluation);
    if (evaluation->checkpoint)
        PACE_TRY(
            pace_tensor_file_read(evaluation->checkpoint, PACE_MEMORY_TENSOR,
                                  (pace_tensor_shape){graph->memory.rows, graph->memory.columns},
                                  graph->memory.data, error));
    return pace_evaluation_reach(evaluation, evaluation->split.begin, error);
}

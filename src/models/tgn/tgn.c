/* The temporal graph network behind the training loop's interface. */
#include "base/monitor.h"
#include "data/events/cache.h"
#include "data/events/leaks.h"
#include "data/events/schema.h"
#include "io/json.h"
#include "io/table/table.h"
#include "models/tgn/scores.h"
#include "models/tgn/settings.h"
#include "models/tgn/summary.h"
#include "models/weights.h"

#include <math.h>
#include <stdlib.h>

enum { EPOCHS = 50, PATIENCE = 3, EVENTS_PER_CHUNK = 4000 };

typedef struct tgn_model {
    pace_model model;
    pace_tgn_settings settings;
    pace_tgn_options options;
    pace_events_options columns;
    json_t *earlier_config; /* of the run that this one goes on from */
    pace_log_request request;
    pace_tgn_state state;
    pace_trainer trainer;
    pace_link_scores *scores; /* a store: of validation and test */
    json_t *baselines;        /* of the test */
} tgn_model;

static pace_negatives training_negatives(const tgn_model *tgn, int64_t epoch) {
    const pace_events *events = tgn->state.events;
    const pace_inductive_split *inductive = &tgn->state.inductive;
    const pace_arrivals *arrivals = &tgn->state.arrivals;
    const uint64_t key = pace_tgn_key(&tgn->settings, PACE_DRAW_NEGATIVES, epoch);
    if (inductive->order)
        return (pace_negatives){inductive->destinations, inductive->destination_count, key};
    if (arrivals->count > 0)
        return (pace_negatives){arrivals->destinations,
                                pace_arrivals_before(arrivals, events->train_end), key};
    return (pace_negatives){events->destinations, events->destination_count, key};
}

static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    if (steps.first == 0) {
        PACE_TRY(pace_state_rewind(&tgn->state, error));
        tgn->trainer.next = tgn->state.events->begin;
    }
    const pace_tgn_pass pass = {
        .purpose = PACE_TRAIN_STEP,
        .batches = steps.count,
        .negatives = training_negatives(tgn, steps.epoch),
        .steps_before = steps.epoch * pace_model_epoch_steps(model) + steps.first,
        .learning_rate = steps.learning_rate,
        .losses = losses,
    };
    pace_tgn_run(&tgn->trainer, &pass);
    return PACE_OK;
}

/* Runs the log on to `end`, the end of the split that it is in. A `summary` ranks on the way. */
static pace_status run_until(tgn_model *tgn, int64_t end, pace_purpose purpose, const char *stage,
                             pace_tgn_summary *summary, pace_error *error) {
    pace_trainer *trainer = &tgn->trainer;
    for (const int64_t begin = trainer->next; trainer->next < end;) {
        const pace_progress progress = {stage, "events", trainer->next - begin, end - begin, NAN};
        PACE_TRY(pace_report_progress(tgn->model.setup.monitor, progress, error));
        const int64_t batch = tgn->settings.batch;
        int64_t left = pace_ceil_div(end - trainer->next, batch);
        if (summary) {
            PACE_TRY(pace_tgn_summary_rank(
                summary, pace_tgn_batch_at(tgn->state.events, trainer->next, batch), error));
            left = pace_max(1, (pace_mrr_next(&summary->mrr) - trainer->next) / batch);
        }
        pace_tgn_run(trainer,
                     &(pace_tgn_pass){
                         .purpose = purpose,
                         .batches = pace_min(left, tgn->model.chunk_steps),
                         .negatives = pace_state_test_negatives(&tgn->state, &tgn->settings),
                         .scores = tgn->scores,
                         .first_scored = tgn->state.events->train_end,
                     });
    }
    return PACE_OK;
}

static pace_split_scores scores_of(const tgn_model *tgn, int64_t begin, int64_t end) {
    const pace_events *events = tgn->state.events;
    return (pace_split_scores){events,
                               {begin, end},
                               tgn->scores + begin - events->train_end,
                               pace_state_test_negatives(&tgn->state, &tgn->settings),
                               tgn->settings.protocol};
}

static pace_status evaluate_labels(json_t *scores, const pace_split_scores *split,
                                   pace_error *error) {
    PACE_TRY(pace_label_metrics_add(
        scores, split->events, split->range,
        (pace_label_scores){&split->scores->label_logit, sizeof *split->scores}, error));
    const double links = pace_json_number_at(scores, "ap"),
                 labels = pace_json_number_at(scores, "label_ap");
    const double either = fmax(links, labels); /* which passes over NaN */
    const double mean = isnan(either)           ? pace_json_number_at(scores, PACE_NEW_AP)
                        : isnan(links + labels) ? either
                                                : (links + labels) / 2;
    return json_object_set_new(scores, "mean_ap", json_real(mean)) ? PACE_OUT_OF_MEMORY(error)
                                                                   : PACE_OK;
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    const pace_events *events = tgn->state.events;
    const bool test = split == PACE_TEST;
    const int64_t begin = test ? events->val_end : events->train_end;
    const int64_t end = test ? events->count : events->val_end;

    /* A run that stops within an epoch has training events left for memory to take in. */
    PACE_TRY(run_until(tgn, begin, PACE_REMEMBER, "catching up", NULL, error));
    if (begin == end)
        return PACE_OK;
    if (!test && tgn->state.inductive.order)
        pace_graph_reveal(&tgn->state.graph, &tgn->state.inductive);
    PACE_CLEANUP(pace_tgn_summary_free) pace_tgn_summary summary = {0};
    if (test)
        PACE_TRY(pace_tgn_summary_open(&summary, &tgn->state, &tgn->trainer.network, error));
    PACE_TRY(run_until(tgn, end, PACE_SCORE, test ? "testing" : "validating",
                       test ? &summary : NULL, error));
    const pace_split_scores scored = scores_of(tgn, begin, end);
    for (const pace_link_scores *one = scored.scores; one < scored.scores + (end - begin); one++)
        if (!isfinite(one->logits[0]) || !isfinite(one->logits[1]) || !isfinite(one->label_logit))
            return PACE_FAIL(error, PACE_ERROR_DIVERGED,
                             "training diverged: a score is not a number; try a lower --lr");
    PACE_TRY(pace_link_metrics_add(scores, &scored, error));
    if (test)
        PACE_TRY(pace_tgn_summary_end(&summary, &scored, scores, &tgn->baselines, error));
    return tgn->settings.label ? evaluate_labels(scores, &scored, error) : PACE_OK;
}

static pace_status score_baselines(pace_model *model, json_t *baselines, pace_error *error) {
    json_t *tested = ((tgn_model *)model)->baselines;
    return tested && json_object_update(baselines, tested) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static void save(pace_model *model, bool checkpoint, pace_tensor_writer *writer) {
    const tgn_model *tgn = (tgn_model *)model;
    const pace_tgn_network *network = &tgn->trainer.network;
    const pace_matrix memory = tgn->state.graph.memory;
    pace_weights_save(&network->parameters, checkpoint, writer);
    pace_graph_sweep(&tgn->state.graph, true);
    if (checkpoint && pace_tensor_begin(writer, PACE_MEMORY_TENSOR,
                                        (pace_tensor_shape){memory.rows, memory.columns}))
        pace_tensor_append(writer, memory.data, memory.rows * memory.columns);
    pace_graph_sweep(&tgn->state.graph, false);
}

static pace_status load(pace_model *model, const pace_tensor_file *file, int64_t steps,
                        pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    pace_tgn_network *network = &tgn->trainer.network;
    pace_graph *graph = &tgn->state.graph;
    PACE_TRY(pace_weights_load(&network->parameters, true, file, error));
    PACE_TRY(pace_state_rewind(&tgn->state, error));
    tgn->trainer.next = pace_tgn_skip(graph, steps, tgn->settings.batch);
    return pace_tensor_file_read(file, PACE_MEMORY_TENSOR,
                                 (pace_tensor_shape){graph->memory.rows, graph->memory.columns},
                                 graph->memory.data, error);
}

static pace_status write_scores(pace_model *model, pace_writer *file, pace_error *error) {
    (void)error;
    const tgn_model *tgn = (tgn_model *)model;
    const pace_split_scores both =
        scores_of(tgn, tgn->state.events->train_end, tgn->state.events->count);
    pace_scores_write(file, &both, tgn->state.clock);
    return PACE_OK;
}

/* This comes last, since it leaves only the events that the state needs. */
static pace_status write_state(pace_model *model, pace_writer *file, pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    pace_store_free(tgn->scores);
    tgn->scores = NULL;
    return pace_state_write(&tgn->state, pace_tgn_network_checksum(&tgn->trainer.network), file,
                            error);
}

static bool has_event(const pace_model *model, const json_t *event) {
    return pace_state_has_event(&((const tgn_model *)model)->state, event);
}

static void free_tgn(pace_model *model) {
    tgn_model *tgn = (tgn_model *)model;
    pace_model_release_json(model);
    json_decref(tgn->earlier_config);
    json_decref(tgn->baselines);
    pace_store_free(tgn->scores);
    pace_trainer_free(&tgn->trainer);
    pace_state_free(&tgn->state);
    free(tgn);
}

/* What picks the best epoch. */
static const char *metric_of(const tgn_model *tgn) {
    const pace_events *events = tgn->state.events;
    const pace_range val = {events->train_end, events->val_end};
    if (tgn->settings.label && !tgn->model.setup.has_target)
        return "mean_ap";
    const bool are_all_new =
        tgn->state.arrivals.count > 0 && val.end > val.begin &&
        pace_arrivals_count_new(&tgn->state.arrivals, events, val) == val.end - val.begin;
    return are_all_new ? PACE_NEW_AP : "ap";
}

/* Builds the network of the settings, and describes it. */
static pace_status build_network(tgn_model *tgn, pace_error *error) {
    pace_model *model = &tgn->model;
    PACE_TRY(pace_trainer_open(&tgn->trainer, &tgn->state.graph, &tgn->settings, error));
    model->parameter_count = pace_parameters_count(&tgn->trainer.network.parameters);
    model->metric = metric_of(tgn);
    model->settings = pace_tgn_settings_json(&tgn->settings);
    model->config = pace_tgn_config_json(&tgn->settings, tgn->state.events);
    return model->settings && model->config ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static json_t *data_json(const tgn_model *tgn) {
    const pace_tgn_state *state = &tgn->state;
    const pace_events *events = state->events;
    const int64_t hidden = state->inductive.order ? events->begin : 0;
    const int64_t earlier = state->file.description ? state->graph.dropped + events->begin : 0;
    json_t *data = json_pack(
        "{sI sI sI sb sI sI sI sb}", "rows", (json_int_t)events->count - events->begin + hidden,
        "nodes", (json_int_t)events->node_count, "features", (json_int_t)events->feature_count,
        "bipartite", events->bipartite, "train_rows", (json_int_t)events->train_end - events->begin,
        "val_rows", (json_int_t)events->val_end - events->train_end, "test_rows",
        (json_int_t)events->count - events->val_end, "generated", events->generated);
    if (state->inductive.order)
        pace_json_set(&data, "hidden_rows", json_integer(hidden));
    if (events->skipped > 0)
        pace_json_set(&data, "skipped_rows", json_integer(events->skipped));
    if (earlier > 0)
        pace_json_set(&data, "earlier_rows", json_integer(earlier));
    if (*events->nodes_sha256)
        pace_json_set(&data, "nodes_sha256", json_string(events->nodes_sha256));
    pace_json_set_known(&data, "encoding", pace_json_exact(tgn->columns.encoding));
    pace_json_set(&data, "columns",
                  pace_schema_columns_json(events->schema,
                                           events->labels ? events->label_schema : NULL,
                                           events->node_schema));
    return data;
}

/* Whether the two differ only in that one of them read the log by a schema of the first format. */
static bool differ_in_format(const json_t *saved, const json_t *own) {
    bool differ = false;
    for (const char *const *key = (const char *const[]){"table", "nodes", NULL}; *key; key++) {
        const json_t *theirs = json_object_get(saved, *key), *ours = json_object_get(own, *key);
        if (!pace_schemas_agree(theirs, ours))
            return false;
        differ |= pace_schema_format(theirs) != pace_schema_format(ours);
    }
    const json_t *theirs = pace_json_at(saved, "label.column");
    const json_t *ours = pace_json_at(own, "label.column");
    return differ &&
           (pace_tgn_config_is_first(saved) || theirs == ours || json_equal(theirs, ours));
}

static void replace(json_t **own, const json_t *config, const char *key) {
    json_decref(*own);
    *own = json_incref(json_object_get(config, key));
}

/* Reads the log again as the run did. A pipe cannot be read twice, and keeps this reading. */
static pace_status read_as_saved(tgn_model *tgn, const json_t *config, pace_error *error) {
    pace_log_request request = tgn->request;
    if (pace_path_is_file(request.events.path) &&
        (!request.node_features || pace_path_is_file(request.node_features))) {
        json_t *sources = json_incref(tgn->state.sources);
        pace_state_free(&tgn->state);
        tgn->state.sources = sources;
        request.events.config = config;
        request.cache = NULL;
        PACE_TRY(pace_state_load_log(&tgn->state, &request, error));
    }
    pace_events *events = tgn->state.events;
    replace(&events->schema, config, "table");
    replace(&events->node_schema, config, "nodes");
    replace(&events->label_schema, config, "label");
    tgn->model.data_sha256 = events->sha256;
    return PACE_OK;
}

/* Settles the options, and makes the graph, as the releases of the second format did. */
static pace_status return_to_second_format(tgn_model *tgn, pace_error *error) {
    pace_tgn_state *state = &tgn->state;
    pace_model_setup setup = tgn->model.setup;
    setup.split_v1 = true;
    PACE_TRY(pace_tgn_settle(&tgn->settings, NULL, &setup, &tgn->options, error));
    tgn->settings.label = state->events->labels != NULL;
    tgn->model.batch = tgn->settings.batch;
    tgn->model.learning_rate = tgn->settings.learning_rate;
    pace_arrivals_free(&state->arrivals);
    pace_graph_free(&state->graph);
    state->graph = pace_graph_of(state->events, &tgn->settings);
    return pace_graph_reserve_all(&state->graph, error);
}

/* A run of an earlier format, or from another processor, goes on as the model that it began as. */
static pace_status adopt(pace_model *model, const json_t *config, bool bf16, pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    const bool is_first =
        !tgn->earlier_config && pace_tgn_config_is_first(config) && !tgn->state.inductive.order;
    const bool reads_anew = !tgn->earlier_config && differ_in_format(config, model->config);
    const bool is_older = !tgn->earlier_config && pace_json_number_at(config, "format") < 3;
    if (!is_older && !reads_anew && bf16 == model->bf16)
        return PACE_OK;
    pace_trainer_free(&tgn->trainer);
    if (is_older)
        PACE_TRY(return_to_second_format(tgn, error));
    model->bf16 = tgn->settings.bf16 = bf16;
    if (reads_anew)
        PACE_TRY(read_as_saved(tgn, config, error));
    if (is_first) {
        pace_tgn_settings_revert(&tgn->settings);
        tgn->state.graph.averages = tgn->state.graph.anchors = false;
        pace_store_free(tgn->state.events->labels);
        tgn->state.events->labels = NULL;
    }
    pace_model_release_json(model);
    model->data = data_json(tgn);
    return model->data ? build_network(tgn, error) : PACE_OUT_OF_MEMORY(error);
}

/* Where `paceline eval` will look for a file; null for a pipe, a frame, or a name that is no UTF-8.
 */
static json_t *place_json(const char *path) {
    char place[PATH_MAX];
    const bool lasts = path && strcmp(path, "-") != 0 && realpath(path, place);
    return pace_json_exact(lasts ? place : NULL);
}

static pace_status describe(tgn_model *tgn, const pace_tgn_options *options, pace_error *error) {
    static const pace_sidecar sidecars[] = {
        {PACE_SCORES_FILE, .write = write_scores}, {PACE_STATE_FILE, .write = write_state}, {NULL}};
    const pace_events *events = tgn->state.events;
    const pace_tgn_settings *settings = &tgn->settings;
    const char *data = tgn->model.setup.data;
    tgn->model = (pace_model){
        .calls = &pace_tgn_calls,
        .unit = "events",
        .lacks_validation = events->val_end == events->train_end,
        .chance_loss = M_LN2,
        .data_sha256 = events->sha256,
        .epoch_samples = events->train_end - events->begin,
        .chunk_steps = pace_ceil_div(EVENTS_PER_CHUNK, settings->batch),
        .batch = settings->batch,
        .learning_rate = settings->learning_rate,
        .bf16 = settings->bf16,
        .threads = settings->threads,
        .epochs = EPOCHS,
        .patience = PATIENCE,
        .data = data_json(tgn),
        .sidecars = options->no_scores ? sidecars + 1 : sidecars,
        .setup = tgn->model.setup,
    };
    json_t **sources = &tgn->state.sources;
    json_decref(*sources);
    *sources = json_object();
    pace_json_set_known(
        sources, "data",
        place_json(pace_path_is_file(data) || pace_path_is_parquet(data) ? data : options->cache));
    pace_json_set_known(sources, "node_features", place_json(options->node_features));
    pace_json_set_known(sources, "from", place_json(options->from));
    pace_json_set(sources, "options", pace_events_options_json(&tgn->columns));
    return tgn->model.data && tgn->state.sources ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status settle(tgn_model *tgn, const pace_tgn_options *options, pace_error *error) {
    if (options->from)
        PACE_TRY(pace_tgn_config_read(&tgn->earlier_config, options->from, error));
    PACE_TRY(
        pace_tgn_settle(&tgn->settings, tgn->earlier_config, &tgn->model.setup, options, error));
    tgn->options = *options;
    tgn->settings.format = (int)pace_max(tgn->settings.format, 2); /* the first is only resumed */
    PACE_TRY(pace_options_copy(&tgn->columns, sizeof tgn->columns, options->events, error));
    if (options->from && tgn->columns.label && !tgn->settings.label)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s learnt no label, so --from takes no --label",
                         options->from);
    if (options->from && options->cache)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--from takes no --cache");
    return PACE_OK;
}

static pace_status build(pace_model *model, const void *given, pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    const pace_model_setup *setup = &model->setup;
    pace_tgn_options options;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(settle(tgn, &options, error));
    tgn->request = (pace_log_request){
        .events = {setup->data, options.events, setup->monitor, options.state_dir,
                   .config = tgn->earlier_config, .has_node_table = options.node_features != NULL,
                   .needs_usual_split = options.protocol == PACE_PROTOCOL_DYGLIB},
        .cache = options.cache,
        .node_features = options.node_features,
        .from = options.from,
        .settings = &tgn->settings,
        .tolerance.allows_repeats = options.allow_repeats,
        .is_trained_on = setup->resumes,
    };
    PACE_TRY(pace_max_gap_parse(&tgn->request.tolerance.max_gap, options.max_gap, error));
    PACE_TRY(pace_state_load_log(&tgn->state, &tgn->request, error));
    const pace_events *events = tgn->state.events;
    if (!setup->resumes) /* its own features, which may be fewer, were checked when it began */
        PACE_TRY(pace_labels_check(events, &tgn->request.events, error));
    tgn->settings.label = events->labels != NULL;
    if (options.label_delay && !tgn->settings.label)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--label-delay needs --label");
    PACE_TRY(PACE_STORE_RESERVE(tgn->scores, events->count - events->train_end,
                                pace_events_room(events, "the scores"), error));
    PACE_TRY(describe(tgn, &options, error));
    PACE_TRY(build_network(tgn, error));
    if (!options.from)
        return PACE_OK;
    PACE_TRY(pace_tgn_network_load(&tgn->trainer.network, options.from, error));
    return pace_state_check_weights(&tgn->state, pace_tgn_network_checksum(&tgn->trainer.network),
                                    error);
}

const pace_model_calls pace_tgn_calls = {advance, evaluate,         score_baselines, save,
                                         load,    free_tgn,         adopt,           has_event,
                                         build,   sizeof(tgn_model)};

#include "models/tgn/tgn.h"

#include "base/monitor.h"
#include "models/tgn/baselines.h"
#include "models/tgn/step.h"
#include "models/weights.h"

#include <math.h>
#include <stdlib.h>

enum { CONFIG_FORMAT = 1, EPOCHS = 50, PATIENCE = 3, EVENTS_PER_TURN = 4000 };

static const char memory_tensor[] = "state.memory";

typedef struct tgn_model {
    pace_model model;
    const pace_monitor *monitor;
    pace_events *events;
    pace_tgn_network network;
} tgn_model;

static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    (void)error;
    pace_tgn_network *network = &((tgn_model *)model)->network;
    if (steps.first == 0)
        pace_tgn_network_rewind(network);
    const pace_tgn_pass pass = {
        .purpose = PACE_LEARN,
        .batches = steps.count,
        .negative_key = pace_tgn_key(&network->settings, PACE_DRAW_NEGATIVES, steps.epoch),
        .steps_before = steps.epoch * pace_pieces(model->epoch_samples, model->batch) + steps.first,
        .learning_rate = steps.learning_rate,
        .losses = losses,
    };
    pace_tgn_run(network, &pass);
    return PACE_OK;
}

static uint64_t test_key(const tgn_model *tgn) {
    return pace_tgn_key(&tgn->network.settings, PACE_DRAW_TEST_NEGATIVES, 0);
}

/* Runs the stream on to `end`, the end of the split that it is in. */
static pace_status run_until(tgn_model *tgn, int64_t end, pace_purpose purpose, const char *stage,
                             pace_error *error) {
    const pace_stream *stream = &tgn->network.stream;
    const int64_t begin = stream->next;
    while (stream->next < end) {
        const pace_progress progress = {stage, "events", stream->next - begin, end - begin, NAN};
        PACE_TRY(pace_report_progress(tgn->monitor, progress, error));
        const int64_t left = pace_pieces(end - stream->next, stream->batch);
        pace_tgn_run(&tgn->network, &(pace_tgn_pass){
                                        .purpose = purpose,
                                        .batches = pace_min(left, tgn->model.steps_per_turn),
                                        .negative_key = test_key(tgn),
                                        .first_scored = begin,
                                    });
    }
    return PACE_OK;
}

static json_t *ranking_json(pace_ranking ranking) {
    return json_pack("{sf sf}", "ap", ranking.average_precision, "auc", ranking.auc);
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    const pace_events *events = tgn->events;
    const pace_tgn_network *network = &tgn->network;
    const bool test = split == PACE_TEST;
    const int64_t begin = test ? events->val_end : events->train_end;
    const int64_t end = test ? events->count : events->val_end;

    /* A run that stops within an epoch has training events left for memory to take in. */
    PACE_TRY(run_until(tgn, begin, PACE_REMEMBER, "catching up", error));
    PACE_TRY(run_until(tgn, end, PACE_SCORE, test ? "testing" : "validating", error));
    for (int64_t i = 0; i < end - begin; i++)
        if (!isfinite(network->positives[i]) || !isfinite(network->negatives[i]))
            return PACE_FAIL(error, PACE_ERROR_DIVERGED,
                             "training diverged: a score is not a number; try a lower --lr");
    json_t *ranking = ranking_json(pace_rank(network->positives, network->negatives, end - begin));
    const int failed = json_object_update(scores, ranking);
    json_decref(ranking);
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static pace_status score_baselines(pace_model *model, json_t *baselines, pace_error *error) {
    tgn_model *tgn = (tgn_model *)model;
    pace_tgn_network *network = &tgn->network;
    const pace_baselines scores = pace_baselines_score(tgn->events, &network->pairs, test_key(tgn),
                                                       network->positives, network->negatives);
    if (json_object_set_new(baselines, "pair_seen", ranking_json(scores.pair_seen)) ||
        json_object_set_new(baselines, "latest_meeting", ranking_json(scores.latest_meeting)))
        return PACE_OUT_OF_MEMORY(error);
    return PACE_OK;
}

static pace_tensor_shape memory_shape(const pace_tgn_network *network) {
    return (pace_tensor_shape){network->memory.rows, network->memory.columns};
}

static void save(pace_model *model, bool checkpoint, pace_tensor_writer *writer) {
    const pace_tgn_network *network = &((tgn_model *)model)->network;
    pace_weights_save(&network->parameters, checkpoint, network->tensor_buffer, writer);
    if (checkpoint && pace_tensor_begin(writer, memory_tensor, memory_shape(network)))
        pace_tensor_append(writer, network->memory.data,
                           network->memory.rows * network->memory.columns);
}

static pace_status load(pace_model *model, const pace_tensor_file *file, int64_t steps,
                        pace_error *error) {
    pace_tgn_network *network = &((tgn_model *)model)->network;
    PACE_TRY(pace_weights_load(&network->parameters, true, network->tensor_buffer, file, error));
    PACE_TRY(pace_tensor_file_read(file, memory_tensor, memory_shape(network), network->memory.data,
                                   error));
    pace_stream_rewind(&network->stream);
    for (int64_t step = 0; step < steps; step++)
        pace_stream_pass_batch(&network->stream);
    return PACE_OK;
}

static void free_tgn(pace_model *model) {
    tgn_model *tgn = (tgn_model *)model;
    json_decref(model->settings);
    json_decref(model->data);
    json_decref(model->config);
    pace_tgn_network_free(&tgn->network);
    pace_events_free(tgn->events);
    free(tgn);
}

static pace_status describe(tgn_model *tgn, pace_error *error) {
    static const pace_model_calls calls = {advance, evaluate, score_baselines,
                                           save,    load,     free_tgn};
    const pace_events *events = tgn->events;
    const pace_tgn_settings *settings = &tgn->network.settings;
    pace_model *model = &tgn->model;
    *model = (pace_model){
        .calls = &calls,
        .unit = "events",
        .metric = "ap",
        .chance_loss = M_LN2,
        .data_sha256 = events->sha256,
        .epoch_samples = events->train_end,
        .steps_per_turn = pace_pieces(EVENTS_PER_TURN, settings->batch),
        .batch = settings->batch,
        .learning_rate = settings->learning_rate,
        .bf16 = settings->bf16,
        .threads = settings->threads,
        .epochs = EPOCHS,
        .patience = PATIENCE,
        .parameter_count = pace_parameters_count(&tgn->network.parameters),
        .settings = pace_tgn_settings_json(settings),
    };
    model->data =
        json_pack("{sI sI sI sb sI sI sI sb}", "rows", (json_int_t)events->count, "nodes",
                  (json_int_t)events->node_count, "features", (json_int_t)events->feature_count,
                  "bipartite", events->bipartite, "train_rows", (json_int_t)events->train_end,
                  "val_rows", (json_int_t)(events->val_end - events->train_end), "test_rows",
                  (json_int_t)(events->count - events->val_end), "generated", events->generated);
    model->config = json_pack("{si ss sO sI sO}", "format", CONFIG_FORMAT, "model_type", "tgn",
                              "network", model->settings, "features",
                              (json_int_t)events->feature_count, "table", events->schema);
    return model->data && model->config ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status build(tgn_model *tgn, const pace_model_setup *setup, const void *given,
                         pace_error *error) {
    pace_tgn_options options;
    pace_tgn_settings settings;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_tgn_settle(&settings, setup, &options, error));
    PACE_TRY(pace_events_load(&tgn->events, setup->data, options.events, setup->monitor, error));
    PACE_TRY(pace_tgn_network_open(&tgn->network, tgn->events, &settings, error));
    tgn->monitor = setup->monitor;
    return describe(tgn, error);
}

pace_status pace_tgn_open(pace_model **out, const pace_model_setup *setup, const void *options,
                          pace_error *error) {
    *out = NULL;
    tgn_model *tgn = calloc(1, sizeof *tgn);
    if (!tgn)
        return PACE_OUT_OF_MEMORY(error);
    const pace_status status = build(tgn, setup, options, error);
    if (status == PACE_OK)
        *out = &tgn->model;
    else
        free_tgn(&tgn->model);
    return status;
}

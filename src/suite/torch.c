/* The PyTorch engine: a model whose steps a Python worker takes. */
#include "data/events/events.h"
#include "io/arrays.h"
#include "io/json.h"
#include "runs/record.h"
#include "suite/models.h"

#include <stdlib.h>

typedef struct torch_model {
    pace_model model;
    pace_worker *worker;
    const pace_monitor *monitor;
    bool trains;
} torch_model;

static pace_status ask(const torch_model *torch, json_t *request, pace_error *error) {
    return pace_worker_ask(torch->worker, request, torch->monitor, error);
}

/* The worker answers once its device is done. A loss that is not finite comes as null. */
static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    const torch_model *torch = (torch_model *)model;
    const json_int_t first = steps.epoch * pace_model_epoch_steps(model) + steps.first;
    json_t *rates = json_array();
    for (int64_t step = first; step < first + steps.count; step++)
        pace_json_push(&rates,
                       json_real(model->learning_rate * pace_schedule_share(steps.schedule, step)));
    PACE_TRY(ask(torch, json_pack("{ss sI so}", "do", "advance", "first", first, "rates", rates),
                 error));
    const json_t *answer = torch->worker->answer;
    losses->samples +=
        torch->trains ? json_integer_value(json_object_get(answer, "samples")) : steps.count;
    losses->sum += pace_json_number_at(answer, "loss");
    return PACE_OK;
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    (void)split;
    const torch_model *torch = (torch_model *)model;
    PACE_TRY(ask(torch, json_pack("{ss}", "do", "validate"), error));
    json_t *score = json_object_get(torch->worker->answer, "score");
    if (!json_is_number(score))
        return PACE_FAIL(error, PACE_ERROR_DIVERGED, "the validation's score is not a number");
    return json_object_set(scores, model->metric, score) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static void free_torch(pace_model *model) {
    ask((torch_model *)model, json_pack("{ss}", "do", "close"), NULL);
    pace_model_release_json(model);
    free(model);
}

/* PyTorch gets the log as our reader has numbered, split and scaled it. */
static pace_status export_events(const char *path, const pace_bench_setup *setup,
                                 pace_error *error) {
    static const pace_arrays_kind kind = {"paceline_twin_events", "events for PyTorch", 1};
    PACE_AUTO(pace_events) events = NULL;
    const pace_events_request log = {setup->inputs->data.text, NULL, setup->model.monitor};
    PACE_TRY(pace_events_read(&events, &log, error));
    const pace_array arrays[] = {
        PACE_ARRAY("events", events->list, events->count),
        PACE_ARRAY("features", events->features, events->count * events->feature_count)};
    pace_writer file;
    PACE_TRY(pace_writer_open(&file, path, error));
    json_t *description =
        json_pack("{sf sI sI}", "seconds_per_tick", events->seconds_per_tick, "train_end",
                  (json_int_t)events->train_end, "val_end", (json_int_t)events->val_end);
    return pace_writer_end(
        &file, pace_arrays_write(&file, &kind, description, arrays, PACE_COUNT(arrays), error),
        error);
}

static pace_status export_weights(const char *path, pace_bench_setup setup, pace_error *error) {
    pace_model *model = NULL;
    pace_writer file;
    setup.model.precision = PACE_PRECISION_FP32;
    setup.model.device.cuda = false;
    PACE_TRY(pace_native_open(&model, &setup, error));
    pace_status status = pace_writer_open(&file, path, error);
    if (status == PACE_OK)
        status = pace_writer_end(&file, pace_model_write(&file, model, false, json_object(), error),
                                 error);
    model->calls->free(model);
    return status;
}

/* Paths need not be UTF-8, so they go as lists of bytes. */
static json_t *path_json(const pace_path *path) {
    json_t *bytes = json_array();
    for (const char *at = path->text; *at; at++)
        pace_json_push(&bytes, json_integer((unsigned char)*at));
    return bytes;
}

pace_status pace_torch_request(json_t **request, const pace_bench_setup *setup, pace_error *error) {
    const pace_benchmark *b = setup->benchmark;
    const pace_inputs *inputs = setup->inputs;
    const int index = setup->worker ? setup->worker->index : 0;
    pace_path data = inputs->data, model = inputs->model;
    if (b->kind == PACE_BENCH_TGN) {
        PACE_TRY(pace_path_format(&data, error, "%s/events-%d", inputs->scratch.text, index));
        PACE_TRY(export_events(data.text, setup, error));
    }
    if (b->kind == PACE_BENCH_TGN && b->reference) {
        PACE_TRY(pace_path_format(&model, error, "%s/weights-%d", inputs->scratch.text, index));
        PACE_TRY(export_weights(model.text, *setup, error));
    }
    *request = json_pack(
        "{ss ss so so so sI sI sf sI si ss}", "do", "open", "kind", pace_benchmark_kind_name(b),
        "data", path_json(&data), "val", path_json(&inputs->val), "model", path_json(&model),
        "size", (json_int_t)b->size, "batch", (json_int_t)b->batch, "weight_decay", b->weight_decay,
        "seed", (json_int_t)setup->model.seed, "threads", pace_setup_device(&setup->model).threads,
        "precision", setup->model.precision ? pace_precision_text(setup->model.precision) : "auto");
    return *request ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

pace_status pace_torch_open(pace_model **out, const pace_bench_setup *setup, pace_error *error) {
    static const pace_model_calls calls = {advance, evaluate, .free = free_torch};
    torch_model *torch = pace_allocate(1, sizeof *torch, "the workload", error);
    if (!torch)
        return PACE_ERROR_MEMORY;
    *torch =
        (torch_model){{&calls, .metric = "score", .batch = pace_max(setup->benchmark->batch, 1)},
                      setup->worker,
                      setup->model.monitor,
                      pace_benchmark_trains(setup->benchmark)};
    pace_model *model = *out = &torch->model;
    json_t *request = NULL;
    PACE_TRY(pace_torch_request(&request, setup, error));
    PACE_TRY(ask(torch, request, error));
    const json_t *answer = torch->worker->answer;
    const int64_t epoch_steps = json_integer_value(json_object_get(answer, "epoch_steps"));
    if (torch->trains && epoch_steps < 1)
        return PACE_FAIL(error, PACE_ERROR_COMMAND, "PyTorch found nothing to train on");
    /* Rounded up to whole batches, which is all that the loop needs. */
    model->epoch_samples =
        torch->trains ? pace_times(epoch_steps, model->batch) : PACE_ENDLESS_EPOCH;
    model->parameter_count = json_integer_value(json_object_get(answer, "parameters"));
    model->threads = (int)json_integer_value(json_object_get(answer, "threads"));
    model->settings = json_incref(torch->worker->answer);
    return PACE_OK;
}

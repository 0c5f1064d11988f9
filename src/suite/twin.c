/* A workload on the PyTorch twins, which a worker runs. */
#include "data/events/events.h"
#include "io/arrays.h"
#include "io/json.h"
#include "suite/runner.h"
#include "train/checkpoint.h"

#include <math.h>
#include <stdlib.h>

static pace_status ask(pace_runner *runner, json_t *request, json_t **answer, pace_error *error) {
    PACE_TRY(
        pace_worker_ask(runner->setup.worker, request, answer, runner->setup.model.monitor, error));
    runner->host_bytes = json_integer_value(json_object_get(*answer, "host_bytes"));
    runner->device_bytes = json_integer_value(json_object_get(*answer, "device_bytes"));
    return PACE_OK;
}

/* A loss that is no number comes as null, and so becomes NaN again. */
static pace_status advance(pace_runner *runner, pace_range steps, pace_work *work,
                           pace_error *error) {
    const pace_benchmark *benchmark = runner->setup.benchmark;
    json_t *rates = json_array(), *answer = NULL;
    for (int64_t step = steps.begin; step < steps.end; step++)
        rates = pace_json_append(
            rates, json_real(pace_benchmark_learning_rate(benchmark, step, runner->epoch_steps)));
    json_t *request =
        json_pack("{ss sI so}", "do", "advance", "first", (json_int_t)steps.begin, "rates", rates);
    const pace_status status = ask(runner, request, &answer, error);
    work->samples += pace_benchmark_trains(benchmark)
                         ? pace_json_number_at(answer, "samples")
                         : pace_ceiling_step(benchmark) * (double)(steps.end - steps.begin);
    work->loss += pace_json_number_at(answer, "loss");
    json_decref(answer);
    return status;
}

static pace_status validate(pace_runner *runner, double *score, pace_error *error) {
    json_t *answer = NULL;
    const pace_status status = ask(runner, json_pack("{ss}", "do", "validate"), &answer, error);
    *score = pace_json_number_at(answer, "score");
    json_decref(answer);
    return status;
}

static void free_twin(pace_runner *runner) {
    json_t *answer = NULL;
    ask(runner, json_pack("{ss}", "do", "close"), &answer, NULL);
    json_decref(answer);
    free(runner);
}

static pace_status write_events(const char *path, pace_events *events, pace_error *error) {
    static const pace_arrays_kind kind = {"paceline_twin_events", "a twin's events", 1};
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

/* The twin gets the log as our reader has numbered, split and scaled it. */
static pace_status hand_over_events(const char *path, const pace_runner_setup *setup,
                                    pace_error *error) {
    pace_events *events = NULL;
    PACE_TRY(
        pace_events_load(&events, setup->inputs->data.text, NULL, setup->model.monitor, error));
    const pace_status status = write_events(path, events, error);
    pace_events_free(events);
    return status;
}

static pace_status hand_over_weights(const char *path, pace_runner_setup setup, pace_error *error) {
    pace_model *model = NULL;
    pace_writer file;
    setup.model.precision = PACE_PRECISION_FP32;
    PACE_TRY(pace_native_model(&model, &setup, error));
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
        bytes = pace_json_append(bytes, json_integer((unsigned char)*at));
    return bytes;
}

pace_status pace_twin_request(json_t **request, const pace_runner_setup *setup, pace_error *error) {
    static const char *const precisions[] = {"auto", "fp32", "bf16"};
    const pace_benchmark *b = setup->benchmark;
    const pace_inputs *inputs = setup->inputs;
    const int copy = setup->worker ? setup->worker->copy : 0;
    pace_path data = inputs->data, model = inputs->model;
    if (b->kind == PACE_BENCH_TGN) {
        PACE_TRY(pace_path_format(&data, error, "%s/events-%d", inputs->scratch.text, copy));
        PACE_TRY(hand_over_events(data.text, setup, error));
    }
    if (b->kind == PACE_BENCH_TGN && b->reference) {
        PACE_TRY(pace_path_format(&model, error, "%s/weights-%d", inputs->scratch.text, copy));
        PACE_TRY(hand_over_weights(model.text, *setup, error));
    }
    *request = json_pack("{ss ss so so so sI sI sf sI si ss}", "do", "open", "kind",
                         pace_benchmark_kind_name(b), "data", path_json(&data), "val",
                         path_json(&inputs->val), "model", path_json(&model), "size",
                         (json_int_t)b->size, "batch", (json_int_t)b->batch, "weight_decay",
                         b->weight_decay, "seed", (json_int_t)setup->model.seed, "threads",
                         setup->model.threads ? setup->model.threads : setup->model.cores,
                         "precision", precisions[setup->model.precision]);
    return *request ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

pace_status pace_twin_load(pace_worker *worker, const pace_benchmark *benchmark,
                           const pace_monitor *monitor, pace_error *error) {
    json_t *answer = NULL, *request = json_pack("{ss ss}", "do", "load", "kind",
                                                pace_benchmark_kind_name(benchmark));
    const pace_status status = pace_worker_ask(worker, request, &answer, monitor, error);
    json_decref(answer);
    return status;
}

pace_status pace_twin_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error) {
    pace_runner *runner = *out = pace_allocate(1, sizeof *runner, "the workload", error);
    if (!runner)
        return PACE_ERROR_MEMORY;
    *runner = (pace_runner){advance, validate, free_twin, *setup};
    json_t *request = NULL, *answer = NULL;
    PACE_TRY(pace_twin_request(&request, setup, error));
    const pace_status status = ask(runner, request, &answer, error);
    runner->epoch_steps = json_integer_value(json_object_get(answer, "epoch_steps"));
    runner->parameters = json_integer_value(json_object_get(answer, "parameters"));
    runner->threads = (int)json_integer_value(json_object_get(answer, "threads"));
    runner->bf16 = json_is_true(json_object_get(answer, "bf16"));
    json_decref(answer);
    if (status == PACE_OK && pace_benchmark_trains(setup->benchmark) && runner->epoch_steps < 1)
        return PACE_FAIL(error, PACE_ERROR_COMMAND, "the twin found nothing to train on");
    return status;
}

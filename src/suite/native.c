/* A workload on Paceline's own trainers. */
#include "io/json.h"
#include "models/bert/bert.h"
#include "models/resnet/resnet.h"
#include "models/tgn/tgn.h"
#include "suite/runner.h"

#include <stdlib.h>

typedef struct native_runner {
    pace_runner runner;
    pace_model *model;
} native_runner;

/* The twins have the same constants. */
pace_status pace_native_model(pace_model **out, const pace_runner_setup *setup, pace_error *error) {
    const pace_benchmark *b = setup->benchmark;
    const pace_inputs *inputs = setup->inputs;
    pace_model_setup model = setup->model;
    model.data = inputs->data.text;
    model.batch = b->batch;
    model.learning_rate = b->learning_rate;
    model.split_v1 = true; /* a released suite scores every row of its validation */
    if (b->kind == PACE_BENCH_TGN) {
        const pace_tgn_options tgn = {sizeof tgn,        .memory_width = 100,
                                      .time_width = 100, .embedding_width = 100,
                                      .neighbours = 10,  .heads = 2,
                                      .dropout = 0.1,    .messages = PACE_MESSAGES_MEAN};
        return pace_tgn_open(out, &model, &tgn, error);
    }
    if (b->kind == PACE_BENCH_BERT) {
        const pace_bert_options bert = {sizeof bert,
                                        .model = inputs->model.text,
                                        .text = "sentence",
                                        .label = "label",
                                        .val = inputs->val.text,
                                        .max_length = b->size,
                                        .weight_decay = b->weight_decay,
                                        .clip = 1};
        return pace_bert_open(out, &model, &bert, error);
    }
    const pace_resnet_options resnet = {sizeof resnet,
                                        .model = inputs->model.text,
                                        .val = inputs->val.text,
                                        .image_size = b->size,
                                        .crop = PACE_OFF,
                                        .shift = PACE_OFF,
                                        .no_flip = true,
                                        .momentum = 0.9,
                                        .weight_decay = b->weight_decay,
                                        .label_smoothing = 0.1};
    return pace_resnet_open(out, &model, &resnet, error);
}

static pace_status advance(pace_runner *runner, pace_range range, pace_work *work,
                           pace_error *error) {
    pace_model *model = ((native_runner *)runner)->model;
    const pace_benchmark *benchmark = runner->setup.benchmark;
    const int64_t at_one_rate = benchmark->warm_up > 0 ? 1 : range.end - range.begin;
    pace_losses losses = {0};
    for (int64_t step = range.begin; step < range.end; step += at_one_rate) {
        const pace_steps steps = {
            step / runner->epoch_steps, step % runner->epoch_steps, at_one_rate,
            pace_benchmark_learning_rate(benchmark, step, runner->epoch_steps)};
        PACE_TRY(model->calls->advance(model, steps, &losses, error));
    }
    work->samples += (double)losses.samples;
    work->loss += losses.sum;
    return PACE_OK;
}

static pace_status validate(pace_runner *runner, double *score, pace_error *error) {
    pace_model *model = ((native_runner *)runner)->model;
    json_t *scores = json_object();
    const pace_status status = scores
                                   ? model->calls->evaluate(model, PACE_VALIDATION, scores, error)
                                   : PACE_OUT_OF_MEMORY(error);
    *score = pace_json_number_at(scores, model->metric);
    json_decref(scores);
    return status;
}

static void free_native(pace_runner *runner) {
    pace_model *model = ((native_runner *)runner)->model;
    if (model)
        model->calls->free(model);
    free(runner);
}

pace_status pace_native_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error) {
    native_runner *native = pace_allocate(1, sizeof *native, "the workload", error);
    if (!native)
        return PACE_ERROR_MEMORY;
    pace_runner *runner = *out = &native->runner;
    *runner = (pace_runner){advance, validate, free_native, *setup};
    PACE_TRY(pace_native_model(&native->model, setup, error));
    const pace_model *model = native->model;
    runner->epoch_steps = pace_pieces(model->epoch_samples, model->batch);
    runner->parameters = model->parameter_count;
    runner->threads = model->threads;
    runner->bf16 = model->bf16;
    return PACE_OK;
}

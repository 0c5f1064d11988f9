/* A workload on Paceline's own models. */
#include "suite/models.h"

/* The PyTorch models have the same hyperparameters. */
pace_status pace_native_open(pace_model **out, const pace_bench_setup *setup, pace_error *error) {
    const pace_benchmark *b = setup->benchmark;
    const pace_inputs *inputs = setup->inputs;
    pace_model_setup model = setup->model;
    model.data = inputs->data.text;
    model.batch = b->batch;
    model.learning_rate = b->learning_rate;
    model.split_v1 = true; /* a released suite scores every row of its validation */
    model.defaults_v1 = true;
    if (b->kind == PACE_BENCH_TGN) {
        const pace_tgn_options tgn = {sizeof tgn,        .memory_width = 100,
                                      .time_width = 100, .embedding_width = 100,
                                      .neighbours = 10,  .heads = 2,
                                      .dropout = 0.1,    .messages = PACE_MESSAGES_MEAN};
        return pace_model_open(out, &pace_tgn_calls, &model, &tgn, error);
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
        return pace_model_open(out, &pace_bert_calls, &model, &bert, error);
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
    return pace_model_open(out, &pace_resnet_calls, &model, &resnet, error);
}

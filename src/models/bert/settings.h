/* The options of a fine-tuning run, checked and with their defaults filled in. */
#ifndef PACE_MODELS_BERT_SETTINGS_H
#define PACE_MODELS_BERT_SETTINGS_H

#include "models/model.h"

typedef struct pace_bert_settings {
    const char *model;
    int64_t batch, accumulate; /* a rank takes batch × accumulate rows per step */
    int64_t global_batch;
    int64_t max_length; /* 0 until the model is known */
    double learning_rate, weight_decay, warm_up, clip, val_fraction;
    double dropout; /* NaN for the model's own */
    uint64_t seed;
} pace_bert_settings;

pace_status pace_bert_settle(pace_bert_settings *settings, const pace_model_setup *setup,
                             const pace_bert_options *options, pace_error *error);
json_t *pace_bert_settings_json(const pace_bert_settings *settings);

#endif

#include "models/bert/settings.h"

#include "io/json.h"
#include "models/options.h"

#include <math.h>

enum { USUAL_BATCH = 32, MOST_BATCH = 1000 * 1000 };

pace_status pace_bert_settle(pace_bert_settings *settings, const pace_model_setup *setup,
                             const pace_bert_options *options, pace_error *error) {
    pace_bert_settings *s = settings;
    *s = (pace_bert_settings){
        .model = options->model ? options->model : "distilbert/distilbert-base-uncased",
        .max_length = options->max_length,
        .learning_rate = setup->learning_rate > 0 ? setup->learning_rate : 3e-5,
        .seed = setup->seed,
    };
    PACE_TRY(pace_settle_count(&s->batch, "--batch", setup->batch, USUAL_BATCH, MOST_BATCH, error));
    PACE_TRY(pace_settle_count(&s->accumulate, "--accumulate", options->accumulate, 1, MOST_BATCH,
                               error));
    s->global_batch = setup->global_batch
                          ? setup->global_batch
                          : s->batch * s->accumulate * pace_ranks_count(setup->ranks);
    PACE_TRY(pace_settle_number(&s->weight_decay, "--weight-decay", options->weight_decay, 0.01,
                                1000, error));
    PACE_TRY(pace_settle_number(&s->warm_up, "--warm-up", options->warm_up, 0.06, 1, error));
    PACE_TRY(pace_settle_number(&s->clip, "--clip", options->clip, 1, 1e9, error));
    PACE_TRY(pace_settle_number(&s->dropout, "--dropout", options->dropout, NAN, 1, error));
    return pace_settle_val_fraction(&s->val_fraction, options->val_fraction, options->val, error);
}

json_t *pace_bert_settings_json(const pace_bert_settings *settings) {
    return json_pack("{so sI sI sf sf sf so}", "model", pace_json_text(settings->model),
                     "max_length", (json_int_t)settings->max_length, "accumulate",
                     (json_int_t)settings->accumulate, "weight_decay", settings->weight_decay,
                     "warm_up", settings->warm_up, "clip", settings->clip, "dropout",
                     pace_json_number(settings->dropout));
}

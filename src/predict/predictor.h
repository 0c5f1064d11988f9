#ifndef PACE_PREDICT_PREDICTOR_H
#define PACE_PREDICT_PREDICTOR_H

#include "models/bert/corpus.h"

#include <paceline/predict.h>

struct pace_predictor {
    const pace_monitor *monitor;
    pace_pretrained source;
    pace_bert_network network;
    int64_t max_length;
    const char **classes;
    pace_pool names; /* of classes that config.json leaves unnamed */
};

pace_status pace_predictor_run(pace_prediction *predictions, pace_predictor *predictor,
                               const pace_texts *texts, pace_error *error);

#endif

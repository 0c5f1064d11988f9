#ifndef PACE_INFERENCE_CLASSIFIER_PREDICTOR_H
#define PACE_INFERENCE_CLASSIFIER_PREDICTOR_H

#include "inference/setup.h"
#include "models/bert/pretrained.h"
#include "models/resnet/pretrained.h"

#include <paceline/predict.h>

#include <math.h>

struct pace_predictor {
    const pace_monitor *monitor;
    bool is_image_model; /* which of the next two is in use */
    struct {
        pace_pretrained source;
        pace_bert_network network;
        int64_t max_length;
    } text;
    struct {
        pace_stored_resnet source;
        pace_resnet network;
    } image;
    const char **classes;
    pace_pool names; /* of classes that config.json leaves unnamed */
};

typedef struct pace_predictor_setup {
    const char *name, *folder; /* the model as it was given, and as it was found */
    int64_t max_length;
    pace_model_setup machine;
} pace_predictor_setup;

pace_status pace_text_predictor_open(pace_predictor *predictor, const pace_predictor_setup *setup,
                                     pace_error *error);
pace_status pace_image_predictor_open(pace_predictor *predictor, const pace_predictor_setup *setup,
                                      pace_error *error);

/* A sample that was skipped has the class -1, and gets no label. */
static inline pace_prediction pace_prediction_of(const pace_predictor *predictor,
                                                 pace_class_choice choice) {
    return choice.best < 0 ? (pace_prediction){NULL, NAN}
                           : (pace_prediction){predictor->classes[choice.best], choice.probability};
}

/* The caller frees both members, also after a failure. */
typedef struct pace_predicted_rows {
    int64_t count;
    pace_prediction *predictions;
    pace_images images; /* empty for texts */
} pace_predicted_rows;

pace_status pace_predict_text_rows(pace_predicted_rows *rows, pace_predictor *predictor,
                                   const char *data, const pace_predict_options *options,
                                   pace_error *error);
pace_status pace_predict_image_rows(pace_predicted_rows *rows, pace_predictor *predictor,
                                    const char *data, const pace_predict_options *options,
                                    pace_error *error);

#endif

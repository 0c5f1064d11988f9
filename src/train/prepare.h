#ifndef PACE_TRAIN_PREPARE_H
#define PACE_TRAIN_PREPARE_H

#include "train/training.h"

typedef struct pace_model_kind {
    const char *name;
    pace_status (*open)(pace_model **out, const pace_model_setup *setup, const void *options,
                        pace_error *error);
    const void *options;
    const char *why_alone;  /* if it cannot train on several ranks */
    const char *pretrained; /* the model that it starts from, as the user named it; or NULL */
} pace_model_kind;

/* Opens the model, claims the folder, and resumes if asked to. Nothing is made or removed on the
 * disk until every rank has read the data and built the model. All ranks get the same outcome. */
pace_status pace_training_prepare(pace_training *training, const pace_model_kind *kind,
                                  const char *data, pace_error *error);

#endif

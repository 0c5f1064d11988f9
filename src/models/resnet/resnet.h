#ifndef PACE_MODELS_RESNET_RESNET_H
#define PACE_MODELS_RESNET_RESNET_H

#include "models/model.h"

/* `options` is a pace_resnet_options, or NULL. */
pace_status pace_resnet_open(pace_model **out, const pace_model_setup *setup, const void *options,
                             pace_error *error);

#endif

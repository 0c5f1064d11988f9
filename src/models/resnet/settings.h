/* The options of a ResNet's run, checked and with their defaults filled in. */
#ifndef PACE_MODELS_RESNET_SETTINGS_H
#define PACE_MODELS_RESNET_SETTINGS_H

#include "models/model.h"
#include "models/resnet/pretrained.h"

typedef struct pace_resnet_settings {
    const char *model;
    int64_t batch, global_batch, epochs;
    double learning_rate, momentum, weight_decay, warm_up, smoothing;
    pace_augmentation augmentation;
    uint64_t seed;
} pace_resnet_settings;

/* What no image or model bears on. */
pace_status pace_resnet_check(const pace_resnet_options *options, pace_error *error);

/* For training from scratch: the network that `name`, which may be NULL, and the images call for.
 */
pace_resnet_config pace_resnet_config_for(const char *name, const pace_images *images);

/* `config` is where training starts from, and becomes what it trains. */
pace_status pace_resnet_settle(pace_resnet_settings *settings, pace_resnet_config *config,
                               const pace_model_setup *setup, const pace_resnet_options *options,
                               const pace_images *images, pace_error *error);
json_t *pace_resnet_settings_json(const pace_resnet_settings *settings,
                                  const pace_resnet_config *config);

#endif

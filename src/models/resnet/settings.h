/* The options of a ResNet's run, checked and with their defaults filled in. */
#ifndef PACE_MODELS_RESNET_SETTINGS_H
#define PACE_MODELS_RESNET_SETTINGS_H

#include "models/classifier.h"
#include "models/resnet/pretrained.h"

/* Without --model: whether to start from pretrained weights, and else the network to train. */
bool pace_resnet_wants_pretrained(const pace_images *images);
const char *pace_resnet_scratch_model(const pace_images *images);

/* Fits the default pretrained model to small images, where `options` leave that open. */
void pace_resnet_fit_to_small(pace_resnet_options *options, const pace_images *images);

/* For training from scratch: the network `name`, fitted to the images. */
pace_resnet_config pace_resnet_config_for(const char *name, const pace_images *images);

/* Settles `options` in place, but for those that the classifier holds, and sets the model's
 * settings. `config` is where training starts from, and becomes what it trains. */
pace_status pace_resnet_settle(pace_classifier *classifier, pace_resnet_options *options,
                               pace_resnet_config *config, const pace_images *images,
                               pace_error *error);

/* Once pretrained weights are in `parameters`: fits the default learning rate to their scale. */
pace_status pace_resnet_scale_rate(pace_model *model, const pace_parameters *parameters,
                                   pace_error *error);

#endif

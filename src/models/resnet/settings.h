/* The options of a ResNet's run, checked and with their defaults filled in. */
#ifndef PACE_MODELS_RESNET_SETTINGS_H
#define PACE_MODELS_RESNET_SETTINGS_H

#include "models/classifier.h"
#include "models/resnet/pretrained.h"

/* For training from scratch: the network that `name`, which may be NULL, and the images call for.
 */
pace_resnet_config pace_resnet_config_for(const char *name, const pace_images *images);

/* Settles `options` in place, but for those that the classifier holds, and sets the model's
 * settings. `config` is where training starts from, and becomes what it trains. */
pace_status pace_resnet_settle(pace_classifier *classifier, pace_resnet_options *options,
                               pace_resnet_config *config, const pace_images *images,
                               pace_error *error);

#endif

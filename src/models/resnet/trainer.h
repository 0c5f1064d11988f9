/* A ResNet with its images, as the training loop drives it. */
#ifndef PACE_MODELS_RESNET_TRAINER_H
#define PACE_MODELS_RESNET_TRAINER_H

#include "models/classifier.h"
#include "models/resnet/settings.h"
#include "nn/sgd.h"

typedef struct pace_resnet_trainer {
    pace_model model;
    const pace_monitor *monitor;
    pace_ranks *ranks;
    pace_resnet_settings settings;
    pace_images images;
    pace_prefetcher *prefetcher;
    int64_t *order;    /* the images that the prefetcher has queued */
    pace_steps queued; /* the training step that the prefetcher has next; its epoch is -1 if none */
    bool *damaged;     /* by image, as far as the ranks know */
    pace_resnet network;
    pace_sgd sgd;
    pace_class_tally *tallies;
} pace_resnet_trainer;

extern const pace_model_calls pace_resnet_calls;

#endif

#include "models/resnet/settings.h"

#include "io/json.h"
#include "models/options.h"

#include <string.h>

enum { SMALL_SIZE = 64, MAX_BATCH = 1000 * 1000, RATE_BATCH = 256, CIFAR_IMAGES = 50 * 1000 };

/* The defaults. The learning rate is for a global batch of RATE_BATCH. */
typedef struct recipe {
    int64_t batch, epochs;
    double rate, weight_decay, warm_up;
} recipe;

static const recipe fine_tuning = {32, 5, 0.1, 1e-4, 0.1}, large = {32, 30, 0.2, 1e-4, 0.05},
                    small_colour = {64, 30, 0.4, 5e-4, 0.2}, small_grey = {64, 4, 0.4, 5e-4, 0.2};

pace_status pace_resnet_check(const pace_resnet_options *options, pace_error *error) {
    double share = 0;
    PACE_TRY(pace_settle_val_fraction(&share, options->val_fraction, options->val, error));
    if (options->crop > 0 && options->shift > 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give --crop or --shift, not both");
    if (options->flip && options->no_flip)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give --flip or --no-flip, not both");
    return PACE_OK;
}

pace_resnet_config pace_resnet_config_for(const char *name, const pace_images *images) {
    const int64_t size = pace_max(images->height, images->width);
    const char *usual = size <= SMALL_SIZE ? "resnet20" : "resnet18";
    pace_resnet_config config =
        pace_resnet_usual_config(pace_resnet_shape_find(name ? name : usual));
    if (size <= SMALL_SIZE || config.shape->small)
        config.transform = (pace_transform){size <= SMALL_SIZE ? size : SMALL_SIZE / 2, 3, 1};
    if (config.shape->small && images->grey) {
        config.transform.channels = 1;
        config.means[0] = 0.45;
    }
    return config;
}

/* Whether a mirror changes an image's class cannot be told from its pixels: it does for photos of
 * signs, hands and shoes. So only the sets that are known are flipped by default. */
static bool is_cifar(const pace_images *images) {
    const pace_range val = images->parts[PACE_VAL_SET];
    const bool is_named =
        (images->class_count == 10 && strcmp(images->classes[0], "airplane") == 0) ||
        (images->class_count == 100 && strcmp(images->classes[0], "apple") == 0);
    return is_named && strcmp(images->format, "cifar") == 0 &&
           (*images->val_sha256 ? val.begin : val.end) == CIFAR_IMAGES;
}

/* Large images are cropped, and small ones, which have no pixels to spare, are shifted. Grey ones
 * train for too few epochs to gain by that. */
static pace_status settle_augmentation(pace_augmentation *a, const pace_transform *transform,
                                       const pace_resnet_options *options, pace_error *error) {
    const bool crops = transform->size > SMALL_SIZE && options->shift <= 0;
    PACE_TRY(
        pace_settle_number(&a->least_area, "--crop", options->crop, crops ? 0.35 : 0, 1, error));
    const int64_t usual = transform->channels == 1 ? 0 : transform->size / 8;
    if (options->shift == 0 && transform->size <= SMALL_SIZE && a->least_area == 0)
        a->shift = usual;
    else if (options->shift != 0 && options->shift != PACE_OFF)
        PACE_TRY(
            pace_settle_count(&a->shift, "--shift", options->shift, 0, transform->size, error));
    return PACE_OK;
}

pace_status pace_resnet_settle(pace_resnet_settings *settings, pace_resnet_config *config,
                               const pace_model_setup *setup, const pace_resnet_options *options,
                               const pace_images *images, pace_error *error) {
    pace_resnet_settings *s = settings;
    const bool pretrained = options->model && !pace_resnet_shape_find(options->model);
    const recipe usual = pretrained                        ? fine_tuning
                         : !config->shape->small           ? large
                         : config->transform.channels == 1 ? small_grey
                                                           : small_colour;
    *s = (pace_resnet_settings){pretrained ? options->model : config->shape->name,
                                .epochs = usual.epochs, .seed = setup->seed};
    config->transform.rounding = PACE_AS_TIMM; /* as whoever loads the result will */
    PACE_TRY(pace_settle_count(&config->transform.size, "--image-size", options->image_size,
                               config->transform.size, PACE_MAX_IMAGE_SIZE, error));
    PACE_TRY(pace_settle_count(&s->batch, "--batch", setup->batch, usual.batch, MAX_BATCH, error));
    s->global_batch =
        setup->global_batch ? setup->global_batch : s->batch * pace_ranks_count(setup->ranks);
    const double step_images = (double)pace_min(s->global_batch, images->parts[PACE_TRAIN_SET].end);
    s->learning_rate =
        setup->learning_rate > 0 ? setup->learning_rate : usual.rate * step_images / RATE_BATCH;
    PACE_TRY(pace_settle_number(&s->momentum, "--momentum", options->momentum, 0.9, 1, error));
    PACE_TRY(pace_settle_number(&s->weight_decay, "--weight-decay", options->weight_decay,
                                usual.weight_decay, 1, error));
    PACE_TRY(
        pace_settle_number(&s->warm_up, "--warm-up", options->warm_up, usual.warm_up, 1, error));
    PACE_TRY(pace_settle_number(&s->smoothing, "--label-smoothing", options->label_smoothing, 0.1,
                                1, error));
    /* Runs of split version 1 began when flipping was the default. */
    s->augmentation.flip =
        options->flip || (!options->no_flip && (setup->split_v1 || is_cifar(images)));
    return settle_augmentation(&s->augmentation, &config->transform, options, error);
}

json_t *pace_resnet_settings_json(const pace_resnet_settings *settings,
                                  const pace_resnet_config *config) {
    const pace_augmentation *augmentation = &settings->augmentation;
    return json_pack("{so sI sf sf sf sf sf sI sb}", "model", pace_json_text(settings->model),
                     "image_size", (json_int_t)config->transform.size, "momentum",
                     settings->momentum, "weight_decay", settings->weight_decay, "warm_up",
                     settings->warm_up, "label_smoothing", settings->smoothing, "crop",
                     augmentation->least_area, "shift", (json_int_t)augmentation->shift, "flip",
                     augmentation->flip);
}

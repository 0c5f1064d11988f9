#include "models/resnet/settings.h"

#include "base/cleanup.h"
#include "io/json.h"
#include "models/options.h"

#include <math.h>
#include <string.h>

enum { ICON_SIZE = 16, SMALL_SIZE = 64, RATE_BATCH = 256, CIFAR_IMAGES = 50 * 1000 };
enum { ENLARGEMENT = 4, USUAL_SIZE = 224, HANDFUL_OF_IMAGES = 500 };
enum { ENOUGH_GREY_IMAGES = 5000, ENOUGH_COLOUR_IMAGES = 20 * 1000 };

/* From scratch. They are counted at the default batch, so that more ranks do not add epochs. */
enum { LEAST_STEPS = 300 };

/* The defaults. The learning rate is for a global batch of RATE_BATCH. */
typedef struct recipe {
    int64_t batch, epochs;
    double rate, weight_decay, warm_up;
} recipe;

static const recipe fine_tuning = {32, 5, 0.1, 1e-4, 0.1}, large = {32, 30, 0.2, 1e-4, 0.05},
                    small_colour = {64, 30, 0.4, 5e-4, 0.2}, small_grey = {64, 4, 0.4, 5e-4, 0.2};

static int64_t side_of(const pace_images *images) {
    return pace_max(images->height, images->width);
}

/* Given enough small images, resnet20 learns more from scratch, and far sooner. */
bool pace_resnet_wants_pretrained(const pace_images *images) {
    const int64_t enough = images->grey ? ENOUGH_GREY_IMAGES : ENOUGH_COLOUR_IMAGES;
    return side_of(images) > SMALL_SIZE ||
           (side_of(images) > ICON_SIZE && images->parts[PACE_TRAIN_SET].end < enough);
}

const char *pace_resnet_scratch_model(const pace_images *images) {
    return side_of(images) <= SMALL_SIZE ? "resnet20" : "resnet18";
}

/* The model's own size gains a point or two on a handful of images, and else only costs time. A
 * crop would leave too few pixels. */
void pace_resnet_fit_to_small(pace_resnet_options *options, const pace_images *images) {
    if (side_of(images) > SMALL_SIZE)
        return;
    if (options->image_size == 0 && images->parts[PACE_TRAIN_SET].end >= HANDFUL_OF_IMAGES)
        options->image_size = pace_min(ENLARGEMENT * side_of(images), USUAL_SIZE);
    if (options->crop == 0)
        options->crop = PACE_OFF;
}

pace_resnet_config pace_resnet_config_for(const char *name, const pace_images *images) {
    const int64_t size = side_of(images);
    pace_resnet_config config = pace_resnet_usual_config(pace_resnet_shape_find(name));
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
static pace_status settle_augmentation(pace_resnet_options *o, const pace_transform *transform,
                                       pace_error *error) {
    const bool crops = transform->size > SMALL_SIZE && o->shift <= 0;
    PACE_TRY(pace_settle_number(&o->crop, "--crop", o->crop, crops ? 0.35 : 0, 1, error));
    if (o->shift != 0 && o->shift != PACE_OFF)
        return pace_settle_count(&o->shift, "--shift", o->shift, 0, transform->size, error);
    const bool shifts = o->shift == 0 && transform->size <= SMALL_SIZE && o->crop == 0;
    o->shift = shifts && transform->channels > 1 ? transform->size / 8 : 0;
    return PACE_OK;
}

pace_status pace_resnet_settle(pace_classifier *classifier, pace_resnet_options *options,
                               pace_resnet_config *config, const pace_images *images,
                               pace_error *error) {
    pace_resnet_options *o = options;
    pace_model *model = &classifier->model;
    pace_optimiser *sgd = &classifier->optimiser;
    const bool pretrained = !pace_resnet_shape_find(o->model);
    const recipe usual = pretrained                        ? fine_tuning
                         : !config->shape->small           ? large
                         : config->transform.channels == 1 ? small_grey
                                                           : small_colour;
    model->epochs = usual.epochs;
    if (!pretrained && !model->setup.defaults_v1)
        model->least_epochs = pace_ceil_div(
            LEAST_STEPS, pace_ceil_div(images->parts[PACE_TRAIN_SET].end, usual.batch));
    classifier->may_oversample = !o->no_oversample;
    config->transform.rounding = PACE_AS_TIMM; /* as whoever loads the result will */
    config->transform.rendering = images->rendering;
    PACE_TRY(pace_settle_count(&config->transform.size, "--image-size", o->image_size,
                               config->transform.size, PACE_MAX_IMAGE_SIZE, error));
    PACE_TRY(pace_classifier_settle_batch(classifier, usual.batch, 1, error));
    const double step_images = (double)pace_min(model->batch, images->parts[PACE_TRAIN_SET].end);
    model->learning_rate = model->setup.learning_rate > 0 ? model->setup.learning_rate
                                                          : usual.rate * step_images / RATE_BATCH;
    PACE_TRY(pace_settle_number(&sgd->momentum, "--momentum", o->momentum, 0.9, 1, error));
    PACE_TRY(pace_settle_number(&sgd->weight_decay, "--weight-decay", o->weight_decay,
                                usual.weight_decay, 1, error));
    PACE_TRY(pace_settle_number(&model->schedule.warm_up, "--warm-up", o->warm_up, usual.warm_up, 1,
                                error));
    PACE_TRY(pace_settle_number(&o->label_smoothing, "--label-smoothing", o->label_smoothing, 0.1,
                                1, error));
    /* Runs of split version 1 began when flipping was the default. */
    o->flip = o->flip || (!o->no_flip && (model->setup.split_v1 || is_cifar(images)));
    PACE_TRY(settle_augmentation(o, &config->transform, error));
    model->settings = json_pack("{so sI sf sf sf sf sf sI sb}", "model",
                                pace_json_text(pretrained ? o->model : config->shape->name),
                                "image_size", (json_int_t)config->transform.size, "momentum",
                                sgd->momentum, "weight_decay", sgd->weight_decay, "warm_up",
                                model->schedule.warm_up, "label_smoothing", o->label_smoothing,
                                "crop", o->crop, "shift", (json_int_t)o->shift, "flip", o->flip);
    return PACE_OK;
}

/* Batch norm hides a filter's length from the output, but SGD turns a long one more slowly. A new
 * network's filters are about 1 long, and those that timm trained with LAMB 5 to 7. The factor is a
 * whole number, so that all hosts find the same. */
pace_status pace_resnet_scale_rate(pace_model *model, const pace_parameters *parameters,
                                   pace_error *error) {
    if (model->setup.learning_rate > 0 || model->setup.defaults_v1)
        return PACE_OK;
    double logs = 0, layers = 0;
    for (int i = 0; i < parameters->tensor_count; i++) {
        const pace_tensor *tensor = &parameters->tensors[i];
        if (tensor->window == 0)
            continue;
        const int64_t size = pace_tensor_size(tensor);
        PACE_AUTO_FREE float *values = pace_allocate(size, sizeof *values, "the weights", error);
        if (!values)
            return PACE_ERROR_MEMORY;
        pace_parameters_export(parameters, tensor, PACE_WEIGHTS, values);
        double squares = 0;
        for (int64_t j = 0; j < size; j++)
            squares += (double)values[j] * values[j];
        logs += log(squares / (double)tensor->outputs) / 2;
        layers++;
    }
    model->learning_rate *= fmax(1, floor(exp(logs / layers)));
    return PACE_OK;
}

/* Puts together the images, the network and the optimiser of a run. */
#include "models/resnet/resnet.h"

#include "base/monitor.h"
#include "io/hub/hub.h"
#include "models/resnet/trainer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    FEW_IMAGES = 50 * 1000, /* for a large network that starts from nothing */
};

static pace_status describe(pace_resnet_trainer *t, const pace_model_setup *setup,
                            pace_error *error) {
    const pace_images *images = &t->images;
    const pace_resnet *network = &t->network;
    t->model = (pace_model){
        .calls = &pace_resnet_calls,
        .unit = "images",
        .metric = "accuracy",
        .later_wins_ties = true, /* a small validation is soon all right, while the model is not */
        .chance_loss = log((double)images->class_count),
        .data_sha256 = images->sha256,
        .split_v1_sha256 = setup->split_v1 ? NULL : images->listing_sha256,
        .epoch_samples = pace_range_size(images->parts[PACE_TRAIN_SET]),
        .chunk_steps = 1,
        .batch = t->settings.global_batch,
        .learning_rate = t->settings.learning_rate,
        .schedule = {PACE_LINEAR_DECAY, t->settings.warm_up},
        .bf16 = network->setup.bf16,
        .threads = network->setup.threads,
        .epochs = t->settings.epochs,
        .patience = PACE_OFF,
        .parameter_count = pace_parameters_count(&network->parameters),
        .settings = pace_resnet_settings_json(&t->settings, &network->config),
        .data = pace_images_json(images, setup->split_v1),
        .config = pace_resnet_config_json(&network->config, images->classes),
    };
    return t->model.settings && t->model.data && t->model.config ? PACE_OK
                                                                 : PACE_OUT_OF_MEMORY(error);
}

static const char *class_name(const void *source, int64_t index) {
    return pace_stored_resnet_class(source, index);
}

static pace_status start_weights(pace_resnet_trainer *t, const pace_stored_resnet *source,
                                 pace_error *error) {
    const uint64_t key = pace_stream_key(t->settings.seed, PACE_DRAW_WEIGHTS, 0);
    if (!source->weights) {
        pace_resnet_randomise(&t->network, key);
        return PACE_OK;
    }
    const pace_stored_classes theirs = {source->config.classes, class_name, source};
    const bool fits =
        pace_classifier_is_kept(theirs, t->images.classes, t->images.class_count, t->monitor);
    if (!fits)
        pace_resnet_randomise_classifier(&t->network, key);
    return pace_stored_resnet_load(&t->network, source, fits, error);
}

/* A bare name such as resnet51 is far more likely a slip than a model on the hub. */
static pace_status open_source(pace_stored_resnet *source, const char *name,
                               const pace_monitor *monitor, pace_error *error) {
    pace_path folder;
    if (!name || pace_resnet_shape_find(name))
        return PACE_OK;
    if (!strchr(name, '/') && access(name, F_OK) != 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--model %s is no folder, and none of " PACE_RESNET_NAMES
                         "; a name on the hub has an owner, as in timm/resnet50.a1_in1k",
                         name);
    PACE_TRY(pace_hub_find(&folder, name, pace_resnet_files, monitor, error));
    return pace_stored_resnet_open(source, folder.text, error);
}

/* A batch norm turns a single value into a constant, through which nothing is learnt. */
static pace_status check_norms(const pace_resnet *network, pace_error *error) {
    if (pace_maps_pixels(network->blocks[network->block_count - 1].layers[1].output) > 1)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "at --image-size %lld, the last batch norms of %s see one value an image, so "
                     "they need a --batch of 2 or more",
                     (long long)network->config.transform.size, network->config.shape->name);
}

static pace_status open_prefetcher(pace_resnet_trainer *t, pace_error *error) {
    const pace_resnet_setup *setup = &t->network.setup;
    const int64_t count = t->images.count;
    t->order = pace_allocate(count, sizeof *t->order, "the images' order", error);
    t->damaged = pace_allocate(count, sizeof *t->damaged, "the images' order", error);
    t->tallies = pace_allocate(t->images.class_count, sizeof *t->tallies, "the validation", error);
    if (!t->order || !t->damaged || !t->tallies)
        return PACE_ERROR_MEMORY;
    return pace_prefetcher_open(&t->prefetcher,
                                &(pace_prefetcher_setup){&t->images, t->network.config.transform,
                                                         setup->images, setup->threads, t->monitor},
                                error);
}

static pace_status build(pace_resnet_trainer *t, pace_stored_resnet *source,
                         const pace_model_setup *setup, const void *given, pace_error *error) {
    pace_resnet_options options;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_resnet_check(&options, error));
    const int threads = setup->threads ? setup->threads : setup->cores;
    const pace_images_request request = {setup->data,
                                         options.val,
                                         fmax(options.val_fraction, 0),
                                         pace_stream_key(setup->seed, PACE_DRAW_HELD_OUT, 0),
                                         setup->monitor,
                                         threads,
                                         setup->split_v1};
    PACE_TRY(pace_images_open(&t->images, &request, error));
    PACE_TRY(open_source(source, options.model, setup->monitor, error));
    pace_resnet_config config =
        source->weights ? source->config : pace_resnet_config_for(options.model, &t->images);
    config.classes = t->images.class_count;
    const int64_t train_images = pace_range_size(t->images.parts[PACE_TRAIN_SET]);
    PACE_TRY(pace_resnet_settle(&t->settings, &config, setup, &options, &t->images, error));
    if (!options.model && !config.shape->small && t->images.count < FEW_IMAGES)
        pace_note(t->monitor, "this starts from random weights; so few images teach far more to "
                              "--model timm/resnet18.a1_in1k");

    const pace_resnet_setup own = {setup->isa,
                                   threads,
                                   setup->precision == PACE_PRECISION_BF16,
                                   true,
                                   pace_min(t->settings.batch, train_images),
                                   setup->ranks};
    PACE_TRY(pace_resnet_network_open(&t->network, &config, own, error));
    PACE_TRY(check_norms(&t->network, error));
    pace_device_populate(&t->network.device, &t->network.parameters.arena);
    pace_device_populate(&t->network.device, &t->network.arena);
    PACE_TRY(start_weights(t, source, error));
    t->sgd = (pace_sgd){t->settings.momentum, t->settings.weight_decay};
    PACE_TRY(pace_chunks_open(&t->sgd.chunks, &t->network.parameters, &t->network.device, error));
    PACE_TRY(open_prefetcher(t, error));
    return describe(t, setup, error);
}

pace_status pace_resnet_open(pace_model **out, const pace_model_setup *setup, const void *options,
                             pace_error *error) {
    pace_resnet_trainer *t = pace_allocate(1, sizeof *t, "the model", error);
    *out = NULL;
    if (!t)
        return PACE_ERROR_MEMORY;
    *t = (pace_resnet_trainer){.monitor = setup->monitor, setup->ranks, .queued.epoch = -1};
    pace_stored_resnet source = {0};
    const pace_status status = build(t, &source, setup, options, error);
    pace_stored_resnet_free(&source);
    if (status == PACE_OK)
        *out = &t->model;
    else
        pace_resnet_calls.free(&t->model);
    return status;
}

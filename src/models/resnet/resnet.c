/* A ResNet with its images and its optimiser, as the training loop sees it. */
#include "base/cleanup.h"
#include "base/monitor.h"
#include "base/random.h"
#include "io/hub/hub.h"
#include "models/options.h"
#include "models/resnet/settings.h"
#include "models/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 200 };

typedef struct resnet_model {
    pace_classifier base; /* its order becomes the images that the prefetcher has queued */
    pace_resnet_options options;
    pace_images images;
    pace_prefetcher *prefetcher;
    pace_steps queued; /* the training step that the prefetcher has next; its epoch is -1 if none */
    bool *damaged;     /* by image, as far as the ranks know */
    pace_resnet network;
} resnet_model;

/* Batch norm over very few images gives wild gradients, so a last step of less than a quarter of a
 * batch shares evenly with the one before it. */
static int64_t start_of(const pace_model *model, int64_t step) {
    const int64_t start = step * model->batch, left = model->epoch_samples - start;
    if (step > 0 && left > 0 && 4 * left < model->batch)
        return model->epoch_samples - (model->batch + left) / 2;
    return pace_min(start, model->epoch_samples);
}

/* The places of a step's images in its epoch's order. */
static pace_range images_of(const pace_model *model, int64_t step) {
    return (pace_range){start_of(model, step), start_of(model, step + 1)};
}

/* Each rank keeps its share of every step from `steps.first` on. */
static void queue_epoch(resnet_model *t, pace_steps steps) {
    const pace_model *model = &t->base.model;
    int64_t *order = t->base.order, kept = 0;
    pace_prefetcher_start(t->prefetcher, (pace_image_order){0}); /* it lets go of the old order */
    pace_classifier_shuffle(&t->base, steps.epoch);
    for (int64_t step = steps.first; step < pace_model_epoch_steps(model); step++) {
        const pace_range own = pace_ranks_share(model->setup.ranks, images_of(model, step));
        memmove(order + kept, order + own.begin, (size_t)pace_range_size(own) * sizeof *order);
        kept += pace_range_size(own);
    }
    const pace_augmentation augmentation = {t->options.crop, t->options.shift, t->options.flip};
    const uint64_t key = pace_stream_key(model->setup.seed, PACE_STREAM_NOISE, steps.epoch);
    pace_prefetcher_start(t->prefetcher, (pace_image_order){order, kept, augmentation, key});
    t->queued = steps;
}

static void count_damaged(resnet_model *t) {
    t->base.model.damaged_samples = 0;
    for (int64_t i = 0; i < t->images.count; i++)
        t->base.model.damaged_samples += t->damaged[i];
}

/* Each prefetcher learns what the others have found, since only one rank prints. */
static pace_status gather_damaged(resnet_model *t, pace_error *error) {
    const bool *found = pace_prefetcher_damaged(t->prefetcher);
    for (int64_t i = 0; i < t->images.count; i++)
        t->damaged[i] |= found[i];
    pace_ranks_join_flags(t->base.model.setup.ranks, t->damaged, t->images.count);
    PACE_TRY(pace_ranks_status(t->base.model.setup.ranks, error));
    count_damaged(t);
    for (int64_t i = 0; i < t->images.count; i++)
        if (t->damaged[i])
            PACE_TRY(pace_prefetcher_add_damaged(t->prefetcher, i, error));
    return PACE_OK;
}

/* Every image weighs the same, so a step that is short of some moves the weights less. */
static double weight_of_an_image(const pace_model *model) {
    return 1 / (double)pace_min(model->batch, model->epoch_samples);
}

/* While a GPU works on earlier steps, the host's wait for images costs no time. */
static pace_status next_images(resnet_model *t, int64_t count, pace_image_batch *batch,
                               pace_error *error) {
    pace_device *device = &t->network.device;
    bool is_busy = false;
    while (device->backend->is_busy && (is_busy = device->backend->is_busy(device)) &&
           !pace_prefetcher_has(t->prefetcher, count))
        usleep(POLL_MICROSECONDS);
    PACE_TRY(pace_prefetcher_next(t->prefetcher, count, batch, error));
    batch->waited = is_busy ? 0 : batch->waited;
    return PACE_OK;
}

/* This rank's images of a step, in passes of equal size. */
static pace_status find_gradients(resnet_model *t, int64_t images, pace_losses *losses,
                                  pace_error *error) {
    pace_resnet *network = &t->network;
    pace_device *device = &network->device;
    const double weight = weight_of_an_image(&t->base.model);
    int64_t done = 0;
    for (int64_t passes = pace_ceil_div(images, network->setup.images); passes > 0; passes--) {
        pace_image_batch batch;
        PACE_TRY(next_images(t, pace_ceil_div(images, passes), &batch, error));
        images -= pace_ceil_div(images, passes);
        losses->waited += batch.waited;
        if (batch.count == 0)
            continue;
        const pace_image_pass pass = {
            {device, .first = done == 0}, batch.count, weight * (double)batch.count};
        if (!pass.pass.first) {
            device->backend->submit(device);
            pace_ranks_settle(network->setup.ranks);
        }
        done += batch.count;
        device->backend->classify(
            device, network->choices, pace_resnet_forward(network, &pass, batch.pixels),
            (pace_class_targets){batch.labels, weight, t->options.label_smoothing});
        pace_resnet_backward(network, &pass, passes == 1);
    }
    device->backend->fill(device, network->image_count.gradients, (float)done);
    if (done == 0)
        pace_parameters_clear_gradients(&network->parameters);
    losses->samples += done;
    return pace_device_status(device, error);
}

/* The images of the step that were not damaged, over all ranks. To read the count that travels
 * with a GPU's gradients would keep the host from preparing the next step. */
static double images_done(pace_resnet *network, int64_t own) {
    pace_ranks *ranks = network->setup.ranks;
    float summed = 0;
    if (ranks && network->device.backend->host_memory) {
        network->device.backend->read(&network->device, &summed,
                                      network->image_count.gradients.data, sizeof summed);
        return summed;
    }
    if (!pace_ranks_skip_exchange(ranks))
        pace_ranks_sum_counts(ranks, &own, 1);
    return (double)own;
}

static uint64_t weights_key(const pace_model *model) {
    return pace_stream_key(model->setup.seed, PACE_STREAM_WEIGHTS, 0);
}

static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    resnet_model *t = (resnet_model *)model;
    pace_ranks *ranks = model->setup.ranks;
    /* The probe fits the features under the pretrained running statistics. Under a batch's own
     * statistics it is confidently wrong, and its gradients would wreck the network. */
    if (model->probes && steps.epoch == 0 && steps.first == 0)
        pace_resnet_randomise_classifier(&t->network, weights_key(model));
    if (t->queued.epoch != steps.epoch || t->queued.first != steps.first)
        queue_epoch(t, steps);
    pace_device_set_loss(model->device, losses->sum);
    for (; t->queued.first < steps.first + steps.count; t->queued.first++) {
        const pace_range all = images_of(model, t->queued.first);
        const int64_t before = losses->samples;
        PACE_TRY(find_gradients(t, pace_range_size(pace_ranks_share(ranks, all)), losses, error));
        pace_ranks_sum_gradients(ranks, &t->network.parameters);
        PACE_TRY(pace_ranks_status(ranks, error));
        const double done = images_done(&t->network, losses->samples - before);
        if (done < (double)pace_range_size(all) && !pace_ranks_skip_exchange(ranks))
            PACE_TRY(gather_damaged(t, error));
        pace_sgd_update(&t->base.optimiser, pace_classifier_rate(model, steps, t->queued.first),
                        done * weight_of_an_image(model));
    }
    return pace_classifier_finish(model, losses, error);
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    resnet_model *t = (resnet_model *)model;
    const bool testing = split == PACE_TEST;
    const pace_range part = t->images.parts[testing ? PACE_TEST_SET : PACE_VAL_SET];
    if (pace_range_size(part) == 0)
        return PACE_OK;
    const pace_range own = pace_ranks_share(model->setup.ranks, part);
    t->queued.epoch = -1;
    PACE_TRY(pace_resnet_classify((pace_class_answers){t->base.choices}, &t->network, t->prefetcher,
                                  own, testing ? "testing" : "validating", model->setup.monitor,
                                  error));
    PACE_TRY(gather_damaged(t, error));
    if (!memchr(t->damaged + part.begin, false, (size_t)pace_range_size(part)))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "every image of the %s is damaged",
                         testing ? "test" : "validation");
    return pace_classifier_score(scores, &t->base, own, error);
}

static pace_status find_features(float *features, pace_classifier *classifier, pace_range places,
                                 pace_error *error) {
    resnet_model *t = (resnet_model *)classifier;
    pace_resnet *network = &t->network;
    const int64_t count = pace_range_size(places), most = network->setup.images;
    t->queued.epoch = -1;
    pace_prefetcher_start(t->prefetcher, (pace_image_order){.count = count, .first = places.begin});
    for (int64_t done = 0; done < count; done += most) {
        const pace_progress progress = {"linear probe", "images", done, count, NAN};
        pace_image_batch batch;
        PACE_TRY(pace_report_progress(classifier->model.setup.monitor, progress, error));
        PACE_TRY(pace_prefetcher_next(t->prefetcher, pace_min(most, count - done), &batch, error));
        if (batch.count > 0)
            pace_resnet_forward(network, &(pace_image_pass){{&network->device}, batch.count},
                                batch.pixels);
        for (int64_t i = 0; i < batch.count; i++)
            pace_device_read_row(&network->device,
                                 features +
                                     (batch.images[i] - places.begin) * network->means.columns,
                                 network->means, i);
    }
    return gather_damaged(t, error);
}

static pace_status set_head(pace_classifier *classifier, const pace_probe *probe,
                            pace_error *error) {
    pace_resnet *network = &((resnet_model *)classifier)->network;
    pace_weights_set_from(&network->parameters, network->classifier_tensor, probe->weights);
    return pace_device_status(&network->device, error);
}

static pace_status probe(pace_model *model, bool held_out, pace_error *error) {
    resnet_model *t = (resnet_model *)model;
    return pace_classifier_probe(&t->base, held_out, t->network.means.columns, find_features,
                                 set_head, error);
}

/* A checkpoint lists the damaged images, each number as two floats that hold it exactly. */
static const char damaged_tensor[] = "damaged";
enum { LOW_BITS = 20 };

static void save(pace_model *model, bool checkpoint, pace_tensor_writer *writer) {
    resnet_model *t = (resnet_model *)model;
    pace_weights_save(&t->network.parameters, checkpoint, writer);
    const int64_t count = checkpoint ? model->damaged_samples : 0;
    if (count == 0 || !pace_tensor_begin(writer, damaged_tensor, (pace_tensor_shape){count, 2}))
        return;
    for (int64_t i = 0; i < t->images.count; i++)
        if (t->damaged[i])
            pace_tensor_append(writer,
                               (float[]){(float)(i >> LOW_BITS), (float)(i % (1 << LOW_BITS))}, 2);
}

static pace_status load_damaged(resnet_model *t, const pace_tensor_file *file, pace_error *error) {
    pace_tensor_shape shape;
    PACE_TRY(pace_tensor_file_shape(file, damaged_tensor, &shape, error));
    PACE_AUTO_FREE float(*halves)[2] =
        pace_allocate(shape.rows, sizeof *halves, "the damaged images", error);
    if (!halves)
        return PACE_ERROR_MEMORY;
    PACE_TRY(pace_tensor_file_read(file, damaged_tensor, (pace_tensor_shape){shape.rows, 2},
                                   *halves, error));
    for (int64_t i = 0; i < shape.rows; i++) {
        const double image = ldexp(halves[i][0], LOW_BITS) + halves[i][1];
        if (image >= 0 && image < (double)t->images.count)
            t->damaged[(int64_t)image] = true;
    }
    count_damaged(t);
    return PACE_OK;
}

static pace_status load(pace_model *model, const pace_tensor_file *file, int64_t steps,
                        pace_error *error) {
    resnet_model *t = (resnet_model *)model;
    PACE_TRY(pace_weights_load(&t->network.parameters, steps != PACE_WEIGHTS_ONLY, file, error));
    PACE_TRY(pace_device_status(model->device, error));
    return pace_tensor_file_has(file, damaged_tensor) ? load_damaged(t, file, error) : PACE_OK;
}

static void free_resnet(pace_model *model) {
    resnet_model *t = (resnet_model *)model;
    pace_prefetcher_free(t->prefetcher);
    free(t->damaged);
    pace_resnet_network_free(&t->network);
    pace_images_free(&t->images);
    pace_classifier_free(&t->base);
}

static void describe(resnet_model *t) {
    pace_model *model = &t->base.model;
    const pace_images *images = &t->images;
    t->base.samples = (pace_samples){images->labels, images->class_count, .damaged = t->damaged};
    memcpy(t->base.samples.parts, images->parts, sizeof images->parts);
    model->unit = "images";
    model->holds_out = images->partition.val_fraction > 0;
    model->later_wins_ties = true; /* a small validation is soon all right, and the model is not */
    model->label_column = images->label_name;
    model->data_sha256 = images->sha256;
    model->split_v1_sha256 = model->setup.split_v1 ? NULL : images->listing_sha256;
    model->data = pace_images_json(images, model->setup.split_v1);
    model->config = pace_resnet_config_json(&t->network.config, images->classes);
}

static pace_status start_weights(resnet_model *t, const pace_stored_resnet *source,
                                 pace_error *error) {
    const pace_model_setup *setup = &t->base.model.setup;
    const uint64_t key = weights_key(&t->base.model);
    if (!source->weights) {
        pace_resnet_randomise(&t->network, key);
        return PACE_OK;
    }
    const bool fits =
        pace_classifier_keeps_head(source->json, source->config.classes, t->images.classes,
                                   t->images.class_count, setup->monitor);
    t->base.model.probes = !fits && !t->options.no_probe;
    if (!fits)
        pace_resnet_randomise_classifier(&t->network, key);
    PACE_TRY(pace_stored_resnet_load(&t->network, source, fits, error));
    return pace_resnet_scale_rate(&t->base.model, &t->network.parameters, error);
}

/* A bare name such as resnet51 is far more likely a slip than a model on the hub. */
static pace_status open_pretrained(pace_stored_resnet *source, const char *name,
                                   const pace_monitor *monitor, pace_error *error) {
    pace_path folder;
    if (pace_resnet_shape_find(name))
        return PACE_OK;
    if (!strchr(name, '/') && access(name, F_OK) != 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--model %s is no folder, and none of " PACE_RESNET_NAMES
                         "; a name on the hub has an owner, as in timm/resnet50.a1_in1k",
                         name);
    PACE_TRY(pace_hub_find(&folder, name, pace_resnet_check, monitor, error));
    return pace_stored_resnet_open(source, folder.text, error);
}

static pace_status open_default(pace_stored_resnet *source, resnet_model *t, pace_error *error) {
    const pace_model_setup *setup = &t->base.model.setup;
    const char *scratch = t->options.model = pace_resnet_scratch_model(&t->images);
    if (setup->defaults_v1 || !pace_resnet_wants_pretrained(&t->images))
        return PACE_OK;
    t->options.model = "timm/resnet18.a1_in1k";
    pace_resnet_fit_to_small(&t->options, &t->images);
    pace_error cause;
    const pace_status status = open_pretrained(source, t->options.model, setup->monitor, &cause);
    if (status == PACE_OK)
        return PACE_OK;
    if (status == PACE_INTERRUPTED)
        return PACE_FAIL(error, status, "%s", cause.message);
    return PACE_FAIL(error, status,
                     "the default model is pretrained, and could not be loaded (--model %s starts "
                     "from random weights instead): %s",
                     scratch, cause.message);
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

static pace_status open_images(resnet_model *t, int threads, pace_error *error) {
    const pace_model_setup *setup = &t->base.model.setup;
    const pace_resnet_options *options = &t->options;
    pace_images_request request = {setup->data,
                                   options->val,
                                   .seed = pace_stream_key(setup->seed, PACE_STREAM_SPLIT, 0),
                                   setup->monitor,
                                   threads,
                                   setup->split_v1,
                                   {options->image, options->label, options->skip_blank,
                                    options->as_written, options->encoding},
                                   options->test,
                                   setup->renders_plainly};
    PACE_TRY(pace_settle_val_fraction(&request.val_fraction, options->val_fraction, options->val,
                                      error));
    if (options->crop > 0 && options->shift > 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give --crop or --shift, not both");
    if (options->flip && options->no_flip)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give --flip or --no-flip, not both");
    PACE_TRY(pace_images_open(&t->images, &request, error));
    t->damaged = pace_allocate(t->images.count, sizeof *t->damaged, "the damaged images", error);
    return t->damaged ? PACE_OK : PACE_ERROR_MEMORY;
}

static pace_status build_network(resnet_model *t, pace_error *error) {
    const pace_model_setup *setup = &t->base.model.setup;
    PACE_CLEANUP(pace_stored_resnet_free) pace_stored_resnet source = {0};
    PACE_TRY(t->options.model ? open_pretrained(&source, t->options.model, setup->monitor, error)
                              : open_default(&source, t, error));
    pace_resnet_config config =
        source.weights ? source.config : pace_resnet_config_for(t->options.model, &t->images);
    config.classes = t->images.class_count;
    PACE_TRY(pace_resnet_settle(&t->base, &t->options, &config, &t->images, error));
    const int64_t images = pace_min(t->base.batch, t->images.parts[PACE_TRAIN_SET].end);
    const pace_resnet_setup own = {pace_setup_device(setup), true, images, setup->ranks};
    PACE_TRY(pace_resnet_network_open(&t->network, &config, own, error));
    PACE_TRY(check_norms(&t->network, error));
    pace_device_populate(&t->network.device, &t->network.parameters.arena);
    pace_device_populate(&t->network.device, &t->network.arena);
    return start_weights(t, &source, error);
}

static pace_status build(pace_model *model, const void *options, pace_error *error) {
    resnet_model *t = (resnet_model *)model;
    const int threads = pace_setup_device(&model->setup).threads;
    t->queued.epoch = -1;
    PACE_TRY(pace_options_copy(&t->options, sizeof t->options, options, error));
    PACE_TRY(open_images(t, threads, error));
    PACE_TRY(build_network(t, error));
    describe(t);
    PACE_TRY(pace_classifier_start(&t->base, &t->network.parameters, error));
    const pace_prefetcher_setup loader = {
        &t->images, t->network.config.transform, t->network.setup.images,
        threads,    model->setup.monitor,        .crops = t->options.crop > 0};
    return pace_prefetcher_open(&t->prefetcher, &loader, error);
}

const pace_model_calls pace_resnet_calls = {
    advance,     evaluate,       pace_classifier_score_baseline, save, load,
    free_resnet, .build = build, sizeof(resnet_model),           probe};

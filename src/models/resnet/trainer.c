#include "models/resnet/trainer.h"

#include "base/monitor.h"
#include "models/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* All ranks shuffle alike, and each keeps its share of every step from `steps.first` on. */
static void queue_epoch(pace_resnet_trainer *t, pace_steps steps) {
    const uint64_t seed = t->settings.seed;
    const int64_t count = t->model.epoch_samples;
    pace_prefetcher_start(t->prefetcher,
                          (pace_image_order){0}); /* it must let go of the old order first */
    for (int64_t i = 0; i < count; i++)
        t->order[i] = t->images.parts[PACE_TRAIN_SET].begin + i;
    pace_shuffle(t->order, count, pace_stream_key(seed, PACE_DRAW_IMAGE_ORDER, steps.epoch));
    int64_t kept = 0;
    for (int64_t step = steps.first; step * t->model.batch < count; step++) {
        const pace_range own = pace_ranks_share(t->ranks, images_of(&t->model, step));
        memmove(t->order + kept, t->order + own.begin,
                (size_t)pace_range_size(own) * sizeof *t->order);
        kept += pace_range_size(own);
    }
    pace_prefetcher_start(t->prefetcher,
                          (pace_image_order){t->order, kept, t->settings.augmentation,
                                             pace_stream_key(seed, PACE_DRAW_CROPS, steps.epoch)});
    t->queued = steps;
}

static void count_damaged(pace_resnet_trainer *t) {
    t->model.damaged_samples = 0;
    for (int64_t i = 0; i < t->images.count; i++)
        t->model.damaged_samples += t->damaged[i];
}

/* Each prefetcher learns what the others have found, since only one rank prints. */
static pace_status gather_damaged(pace_resnet_trainer *t, pace_error *error) {
    const bool *found = pace_prefetcher_damaged(t->prefetcher);
    for (int64_t i = 0; i < t->images.count; i++)
        t->damaged[i] |= found[i];
    pace_ranks_join_flags(t->ranks, t->damaged, t->images.count);
    PACE_TRY(pace_ranks_status(t->ranks, error));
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

/* This rank's images of a step, in passes of equal size. */
static pace_status learn(pace_resnet_trainer *t, int64_t images, pace_losses *losses,
                         pace_error *error) {
    pace_resnet *network = &t->network;
    const double weight = weight_of_an_image(&t->model);
    int64_t learnt = 0;
    for (int64_t passes = pace_pieces(images, network->setup.images); passes > 0; passes--) {
        pace_image_batch batch;
        PACE_TRY(pace_prefetcher_next(t->prefetcher, pace_pieces(images, passes), &batch, error));
        images -= pace_pieces(images, passes);
        losses->waited += batch.waited;
        if (batch.count == 0)
            continue;
        const pace_image_pass pass = {
            {&network->device, .first = learnt == 0}, batch.count, weight * (double)batch.count};
        learnt += batch.count;
        pace_classify(network->choices, pace_resnet_forward(network, &pass, batch.pixels),
                      (pace_class_targets){batch.labels, weight, t->settings.smoothing});
        pace_resnet_backward(network, &pass, passes == 1);
        for (int64_t i = 0; i < batch.count; i++)
            losses->sum += network->choices[i].loss;
    }
    network->device.ops.fill(network->image_count.gradients, (float)learnt);
    if (learnt == 0)
        pace_parameters_clear_gradients(&network->parameters);
    losses->samples += learnt;
    return pace_device_status(&network->device, error);
}

static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    pace_resnet_trainer *t = (pace_resnet_trainer *)model;
    if (t->queued.epoch != steps.epoch || t->queued.first != steps.first)
        queue_epoch(t, steps);
    for (; t->queued.first < steps.first + steps.count; t->queued.first++) {
        const pace_range all = images_of(model, t->queued.first);
        PACE_TRY(learn(t, pace_range_size(pace_ranks_share(t->ranks, all)), losses, error));
        pace_ranks_sum_gradients(t->ranks, &t->network.parameters);
        PACE_TRY(pace_ranks_status(t->ranks, error));
        const double learnt = t->network.image_count.gradients.data[0];
        if (learnt < (double)pace_range_size(all) && !pace_ranks_skip_exchange(t->ranks))
            PACE_TRY(gather_damaged(t, error));
        pace_sgd_update(&t->sgd, steps.learning_rate, learnt * weight_of_an_image(model));
    }
    return PACE_OK;
}

static pace_status tally_part(pace_resnet_trainer *t, pace_range own, const char *stage,
                              pace_error *error) {
    pace_resnet *network = &t->network;
    pace_prefetcher_start(t->prefetcher, (pace_image_order){0});
    t->queued.epoch = -1;
    for (int64_t i = 0; i < pace_range_size(own); i++)
        t->order[i] = own.begin + i;
    pace_prefetcher_start(t->prefetcher, (pace_image_order){t->order, pace_range_size(own)});
    for (int64_t done = 0; done < pace_range_size(own); done += network->setup.images) {
        pace_image_batch batch;
        PACE_TRY(pace_report_progress(
            t->monitor, (pace_progress){stage, "images", done, pace_range_size(own), NAN}, error));
        PACE_TRY(pace_prefetcher_next(t->prefetcher,
                                      pace_min(network->setup.images, pace_range_size(own) - done),
                                      &batch, error));
        PACE_TRY(pace_resnet_classify(network, &batch, error));
        for (int64_t i = 0; i < batch.count; i++)
            pace_class_count(t->tallies, batch.labels[i], network->choices[i].best);
    }
    return PACE_OK;
}

static bool has_a_whole_image(const pace_resnet_trainer *t, pace_range part) {
    return memchr(t->damaged + part.begin, false, (size_t)pace_range_size(part)) != NULL;
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    pace_resnet_trainer *t = (pace_resnet_trainer *)model;
    const bool testing = split == PACE_TEST;
    const pace_range part = t->images.parts[testing ? PACE_TEST_SET : PACE_VAL_SET];
    if (pace_range_size(part) == 0)
        return PACE_OK;
    PACE_TRY(
        tally_part(t, pace_ranks_share(t->ranks, part), testing ? "testing" : "validating", error));
    PACE_TRY(gather_damaged(t, error));
    if (!has_a_whole_image(t, part))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "every image of the %s is damaged",
                         testing ? "test" : "validation");
    return pace_tallies_score(scores, t->tallies, t->images.class_count, t->ranks, error);
}

static pace_status score_baselines(pace_model *model, json_t *baselines, pace_error *error) {
    pace_resnet_trainer *t = (pace_resnet_trainer *)model;
    const pace_range *parts = t->images.parts;
    for (int64_t i = parts[PACE_TRAIN_SET].begin; i < parts[PACE_TRAIN_SET].end; i++)
        t->tallies[t->images.labels[i]].labelled++;
    const int32_t commonest = pace_tallies_commonest(t->tallies, t->images.class_count);
    const pace_range scored =
        parts[pace_range_size(parts[PACE_TEST_SET]) ? PACE_TEST_SET : PACE_VAL_SET];
    for (int64_t i = scored.begin; i < scored.end; i++)
        if (!t->damaged[i])
            pace_class_count(t->tallies, t->images.labels[i], commonest);
    return pace_tallies_score_baseline(baselines, t->tallies, t->images.class_count, NULL, error);
}

/* A checkpoint lists the damaged images, each number as two floats that hold it exactly. */
static const char damaged_tensor[] = "damaged";
enum { LOW_BITS = 20 };

static void save(pace_model *model, bool checkpoint, pace_tensor_writer *writer) {
    pace_resnet_trainer *t = (pace_resnet_trainer *)model;
    pace_weights_save(&t->network.parameters, checkpoint, t->network.tensor_buffer, writer);
    const int64_t count = checkpoint ? model->damaged_samples : 0;
    if (count == 0 || !pace_tensor_begin(writer, damaged_tensor, (pace_tensor_shape){count, 2}))
        return;
    for (int64_t i = 0; i < t->images.count; i++)
        if (t->damaged[i])
            pace_tensor_append(writer,
                               (float[]){(float)(i >> LOW_BITS), (float)(i % (1 << LOW_BITS))}, 2);
}

static pace_status load_damaged(pace_resnet_trainer *t, const pace_tensor_file *file,
                                pace_error *error) {
    pace_tensor_shape shape;
    PACE_TRY(pace_tensor_file_shape(file, damaged_tensor, &shape, error));
    float(*halves)[2] = pace_allocate(shape.rows, sizeof *halves, "the damaged images", error);
    const pace_status status =
        halves ? pace_tensor_file_read(file, damaged_tensor, (pace_tensor_shape){shape.rows, 2},
                                       *halves, error)
               : PACE_ERROR_MEMORY;
    for (int64_t i = 0; status == PACE_OK && i < shape.rows; i++) {
        const double image = ldexp(halves[i][0], LOW_BITS) + halves[i][1];
        if (image >= 0 && image < (double)t->images.count)
            t->damaged[(int64_t)image] = true;
    }
    free(halves);
    count_damaged(t);
    return status;
}

static pace_status load(pace_model *model, const pace_tensor_file *file, int64_t steps,
                        pace_error *error) {
    (void)steps;
    pace_resnet_trainer *t = (pace_resnet_trainer *)model;
    PACE_TRY(
        pace_weights_load(&t->network.parameters, true, t->network.tensor_buffer, file, error));
    return pace_tensor_file_has(file, damaged_tensor) ? load_damaged(t, file, error) : PACE_OK;
}

static void free_trainer(pace_model *model) {
    pace_resnet_trainer *t = (pace_resnet_trainer *)model;
    json_decref(model->settings);
    json_decref(model->data);
    json_decref(model->config);
    pace_prefetcher_free(t->prefetcher);
    free(t->order);
    free(t->damaged);
    free(t->tallies);
    pace_chunks_free(&t->sgd.chunks);
    pace_resnet_network_free(&t->network);
    pace_images_free(&t->images);
    free(t);
}

const pace_model_calls pace_resnet_calls = {advance, evaluate, score_baselines,
                                            save,    load,     free_trainer};

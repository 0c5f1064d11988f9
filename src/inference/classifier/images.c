/* Predicting with a ResNet. */
#include "inference/classifier/predictor.h"

#include "base/monitor.h"

#include <math.h>
#include <stdlib.h>

enum { PASS_PIXELS = 16 * 224 * 224, MOST_IMAGES = 128 };

pace_status pace_image_predictor_open(pace_predictor *predictor, const pace_predictor_setup *setup,
                                      pace_error *error) {
    pace_stored_resnet *source = &predictor->image.source;
    if (setup->max_length)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--max-length is for texts, and %s is a ResNet",
                         setup->name);
    PACE_TRY(pace_stored_resnet_open(source, setup->folder, error));
    if (source->config.classes < 2)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has no classifier of two classes or more; train one first: paceline "
                         "train resnet DATA --model %s",
                         setup->name, setup->name);
    const int64_t size = source->config.transform.size;
    const pace_resnet_setup own = {
        setup->isa, setup->threads, setup->bf16,
        .images = pace_min(pace_pieces(PASS_PIXELS, size * size), MOST_IMAGES)};
    PACE_TRY(pace_resnet_network_open(&predictor->image.network, &source->config, own, error));
    return pace_stored_resnet_load(&predictor->image.network, source, true, error);
}

static pace_status classify_batches(pace_prediction *predictions, pace_predictor *predictor,
                                    pace_prefetcher *prefetcher, int64_t count, pace_error *error) {
    pace_resnet *network = &predictor->image.network;
    for (int64_t done = 0; done < count; done += network->setup.images) {
        pace_image_batch batch;
        PACE_TRY(pace_report_progress(
            predictor->monitor, (pace_progress){"predicting", "images", done, count, NAN}, error));
        PACE_TRY(pace_prefetcher_next(prefetcher, pace_min(network->setup.images, count - done),
                                      &batch, error));
        PACE_TRY(pace_resnet_classify(network, &batch, error));
        for (int64_t i = 0; i < batch.count; i++)
            predictions[batch.images[i]] = (pace_prediction){
                predictor->classes[network->choices[i].best], network->choices[i].probability};
    }
    return PACE_OK;
}

static pace_status classify(pace_prediction *predictions, pace_predictor *predictor,
                            const pace_images *images, pace_error *error) {
    const pace_resnet *network = &predictor->image.network;
    const int64_t count = images->count;
    const pace_prefetcher_setup setup = {images, network->config.transform, network->setup.images,
                                         network->setup.threads, predictor->monitor};
    pace_prefetcher *prefetcher = NULL;
    int64_t *order = pace_allocate(count, sizeof *order, "the predictions", error);
    pace_status status =
        order ? pace_prefetcher_open(&prefetcher, &setup, error) : PACE_ERROR_MEMORY;
    if (status == PACE_OK) {
        for (int64_t i = 0; i < count; i++) {
            order[i] = i;
            predictions[i] = (pace_prediction){NULL, NAN};
        }
        pace_prefetcher_start(prefetcher, (pace_image_order){order, count});
        status = classify_batches(predictions, predictor, prefetcher, count, error);
    }
    pace_prefetcher_free(prefetcher);
    free(order);
    return status;
}

pace_status pace_predict_images(pace_prediction *predictions, pace_predictor *predictor,
                                const char *const *files, size_t count, pace_error *error) {
    if (!predictor || (count > 0 && (!predictions || !files)))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`predictions`, `predictor` and `files` must not be NULL");
    if (!predictor->is_image_model)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "this model classifies texts, not images");
    for (size_t i = 0; i < count; i++)
        if (!files[i])
            return PACE_FAIL(error, PACE_ERROR_USAGE, "file %zu is NULL", i);
    if (count == 0)
        return PACE_OK;
    pace_images images;
    PACE_TRY(pace_images_list(&images, files, (int64_t)count, predictor->monitor, error));
    const pace_status status =
        images.count == (int64_t)count
            ? classify(predictions, predictor, &images, error)
            : PACE_FAIL(error, PACE_ERROR_USAGE,
                        "each of `files` must be one image; pace_predict_table takes folders");
    pace_images_free(&images);
    return status;
}

static pace_status list(pace_images *images, const char *first, const char *const *more,
                        const pace_monitor *monitor, pace_error *error) {
    int64_t count = 1;
    while (more && more[count - 1])
        count++;
    const char **paths = pace_allocate(count, sizeof *paths, "the images", error);
    if (!paths)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        paths[i] = i > 0 ? more[i - 1] : first;
    const pace_status status = pace_images_list(images, paths, count, monitor, error);
    free(paths);
    return status;
}

pace_status pace_predict_image_rows(pace_predicted_rows *rows, pace_predictor *predictor,
                                    const char *data, const pace_predict_options *options,
                                    pace_error *error) {
    if (options->text)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--text is for texts, and this model is a ResNet");
    PACE_TRY(list(&rows->images, data, options->more, predictor->monitor, error));
    rows->count = rows->images.count;
    rows->predictions =
        pace_allocate(rows->count, sizeof *rows->predictions, "the predictions", error);
    if (!rows->predictions)
        return PACE_ERROR_MEMORY;
    PACE_TRY(classify(rows->predictions, predictor, &rows->images, error));
    for (int64_t i = 0; i < rows->count; i++)
        if (rows->predictions[i].label)
            return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s%s no image that can be read", data,
                     options->more && options->more[0] ? " and the others hold" : " holds");
}

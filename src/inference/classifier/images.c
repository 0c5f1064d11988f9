/* Predicting with a ResNet. */
#include "inference/classifier/predictor.h"

#include <stdlib.h>

enum { PASS_PIXELS = 16 * 224 * 224, MAX_IMAGES = 128 };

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
        setup->machine.isa, setup->machine.threads, setup->machine.precision == PACE_PRECISION_BF16,
        .images = pace_min(pace_ceil_div(PASS_PIXELS, size * size), MAX_IMAGES)};
    PACE_TRY(pace_resnet_network_open(&predictor->image.network, &source->config, own, error));
    return pace_stored_resnet_load(&predictor->image.network, source, true, error);
}

static pace_status classify(pace_prediction *predictions, pace_predictor *predictor,
                            const pace_images *images, pace_error *error) {
    pace_resnet *network = &predictor->image.network;
    const pace_prefetcher_setup setup = {images, network->config.transform, network->setup.images,
                                         network->setup.threads, predictor->monitor};
    pace_prefetcher *prefetcher = NULL;
    pace_class_choice *choices =
        pace_allocate(images->count, sizeof *choices, "the predictions", error);
    pace_status status =
        choices ? pace_prefetcher_open(&prefetcher, &setup, error) : PACE_ERROR_MEMORY;
    if (status == PACE_OK)
        status = pace_resnet_classify(choices, network, prefetcher, images->parts[PACE_TEST_SET],
                                      "predicting", predictor->monitor, error);
    for (int64_t i = 0; i < images->count && status == PACE_OK; i++)
        predictions[i] = pace_prediction_of(predictor, choices[i]);
    pace_prefetcher_free(prefetcher);
    free(choices);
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

/* The public calls that classify texts or images, from a list or into a result table. */
#include "inference/classifier/predictor.h"
#include "io/result/table.h"
#include "io/table/interner.h"

#include <math.h>
#include <stdlib.h>

enum { LABEL, PROBABILITY, CLASSES, DECIMALS = 6 };

static pace_prediction prediction_of(const pace_classified *all, int64_t sample) {
    const pace_class_choice choice = all->answers.choices[sample];
    if (choice.best < 0)
        return (pace_prediction){NULL, NAN};
    return (pace_prediction){all->predictor->classes[choice.best], choice.probability};
}

static pace_status predict(pace_prediction *predictions, pace_classified *all, pace_error *error) {
    PACE_TRY(pace_classify(all, false, error));
    for (int64_t i = 0; i < all->count; i++)
        predictions[i] = prediction_of(all, i);
    return PACE_OK;
}

pace_status pace_predict_texts(pace_prediction *predictions, pace_predictor *predictor,
                               const char *const *texts, const char *const *seconds, size_t count,
                               pace_error *error) {
    if (!predictor || (count > 0 && (!predictions || !texts)))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`predictions`, `predictor` and `texts` must not be NULL");
    if (predictor->is_image_model)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "this model classifies images, not texts");
    const int width = seconds ? 2 : 1;
    PACE_CLEANUP(pace_classified_free) pace_classified all = {predictor, {(int64_t)count, width}};
    all.texts.cells =
        pace_allocate(pace_times(all.texts.count, width), sizeof(pace_cell), "the texts", error);
    if (!all.texts.cells)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < all.texts.count * width; i++) {
        const char *text = (seconds && i % 2 ? seconds : texts)[i / width];
        if (!text)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "text %lld is NULL", (long long)(i / width));
        all.texts.cells[i] = pace_cell_trim(pace_cell_of(text)); /* as a table's cells are */
    }
    return predict(predictions, &all, error);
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
    PACE_CLEANUP(pace_classified_free) pace_classified all = {predictor};
    PACE_TRY(
        pace_images_list(&all.images, files, (int64_t)count, predictor->options.monitor, error));
    if (all.images.count != (int64_t)count)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "each of `files` must be one image; pace_predict_table takes folders");
    return predict(predictions, &all, error);
}

static pace_status classify_table(pace_classified *all, const char *data,
                                  const pace_predict_options *options, pace_error *error) {
    if (options->more && options->more[0])
        return PACE_FAIL(error, PACE_ERROR_USAGE, "a model of texts reads one table at a time");
    const pace_texts_request request = {data, options->text, .encoding = options->encoding,
                                        .monitor = all->predictor->options.monitor,
                                        .keep = options->keep};
    PACE_TRY(
        pace_texts_load_alike(&all->texts, request, pace_trained_layout(all->predictor), error));
    return pace_classify(all, options->probabilities, error);
}

static pace_status classify_files(pace_classified *all, const char *data,
                                  const pace_predict_options *options, pace_error *error) {
    static const char advice[] = "give images or their folder, not a table, and join the output to "
                                 "a table by its column \"file\"";
    if (options->text || options->keep)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is for texts, and this model is a ResNet; %s",
                         options->text ? "--text" : "--keep", advice);
    int64_t count = 1;
    while (options->more && options->more[count - 1])
        count++;
    PACE_AUTO_FREE const char **paths = pace_allocate(count, sizeof *paths, "the images", error);
    if (!paths)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        paths[i] = i > 0 ? options->more[i - 1] : data;
    PACE_TRY(pace_images_list(&all->images, paths, count, all->predictor->options.monitor, error));
    PACE_TRY(pace_classify(all, options->probabilities, error));
    for (int64_t i = 0; i < all->count; i++)
        if (all->answers.choices[i].best >= 0)
            return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s%s no image that can be read; %s", data,
                     count > 1 ? " and the others hold" : " holds", advice);
}

static pace_status classify_data(pace_classified *all, const char *data,
                                 const pace_predict_options *options, pace_error *error) {
    return (all->predictor->is_image_model ? classify_files : classify_table)(all, data, options,
                                                                              error);
}

/* The columns that tell which sample a row is: an image's file, or those of --keep. */
static int64_t leading_columns(const pace_classified *all) {
    return all->predictor->is_image_model ? 1 : all->texts.kept.width;
}

static pace_result_cell prediction_cell(const void *source, int64_t row, int64_t column,
                                        pace_result_buffer *buffer) {
    const pace_classified *all = source;
    const int64_t own = column - leading_columns(all);
    if (own >= CLASSES)
        return pace_result_fixed(
            all->answers.probabilities[row * all->predictor->class_count + own - CLASSES],
            DECIMALS);
    if (own == PROBABILITY)
        return pace_result_fixed(prediction_of(all, row).probability, DECIMALS);
    if (own == LABEL)
        return pace_result_text(prediction_of(all, row).label);
    if (!all->predictor->is_image_model)
        return pace_result_text(pace_kept_text(&all->texts.kept, row, column));
    pace_image_name(&all->images, row, buffer->text, sizeof buffer->text);
    return pace_result_text(buffer->text);
}

static const char *column_name(const pace_classified *all, int64_t column, pace_pool *pool) {
    const int64_t own = column - leading_columns(all);
    if (own >= CLASSES)
        return pace_pool_format(pool, "probability_%s", all->predictor->classes[own - CLASSES]);
    if (own >= 0)
        return own == LABEL ? "label" : "probability";
    const char *name =
        all->predictor->is_image_model ? "file" : pace_kept_text(&all->texts.kept, -1, column);
    const bool is_ours =
        strcmp(name, "label") == 0 || strncmp(name, "probability", strlen("probability")) == 0;
    return is_ours ? pace_pool_format(pool, "input_%s", name) : name;
}

/* JSON would lose a column whose name comes twice, so the later one gets its number too. */
static pace_status name_columns(const char **names, int64_t count, const pace_classified *all,
                                pace_pool *pool, pace_error *error) {
    PACE_CLEANUP(pace_interner_free) pace_interner seen = {0};
    for (int64_t i = 0; i < count; i++) {
        names[i] = column_name(all, i, pool);
        while (!pool->exhausted && seen.count == i) {
            PACE_TRY(pace_interner_add(&seen, pace_cell_of(names[i]), &(uint32_t){0}, error));
            if (seen.count == i)
                names[i] = pace_pool_format(pool, "%s_%lld", names[i], (long long)i + 1);
        }
    }
    return pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_predict_table(char **text, pace_predictor *predictor, const char *data,
                               const pace_predict_options *options, pace_error *error) {
    if (!text || !predictor || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`text`, `predictor` and `data` must not be NULL");
    pace_predict_options own;
    PACE_CLEANUP(pace_classified_free) pace_classified all = {predictor};
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    *text = NULL;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    PACE_TRY(classify_data(&all, data, &own, error));
    const int64_t columns =
        leading_columns(&all) + CLASSES + (own.probabilities ? predictor->class_count : 0);
    const char **names = pace_pool_take(&pool, columns, sizeof *names);
    if (!names)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(name_columns(names, columns, &all, &pool, error));
    const pace_result_table table = {.names = names,
                                     .column_count = columns,
                                     .row_count = all.count,
                                     .holds_ids = true,
                                     .compute = prediction_cell,
                                     .source = &all};
    pace_result_writer *writer = own.json ? pace_result_write_json : pace_result_write_csv;
    return pace_result_render(text, &table, writer, error);
}

pace_status pace_predict_probabilities(pace_probabilities **out, pace_predictor *predictor,
                                       const char *data, const pace_predict_options *options,
                                       pace_error *error) {
    if (!out || !predictor || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out`, `predictor` and `data` must not be NULL");
    pace_predict_options own;
    PACE_CLEANUP(pace_classified_free) pace_classified all = {predictor};
    *out = NULL;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    own.probabilities = true;
    PACE_TRY(classify_data(&all, data, &own, error));
    if (!(*out = pace_allocate(1, sizeof **out, "the predictions", error)))
        return PACE_ERROR_MEMORY;
    **out = (pace_probabilities){all.count, predictor->class_count, all.answers.probabilities};
    all.answers.probabilities = NULL;
    return PACE_OK;
}

void pace_probabilities_free(pace_probabilities *probabilities) {
    if (probabilities)
        free(probabilities->values);
    free(probabilities);
}

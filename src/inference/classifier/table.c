/* Predictions as a result table, in CSV or JSON. */
#include "io/result/table.h"
#include "inference/classifier/predictor.h"

#include <math.h>
#include <stdlib.h>

enum { FILE_NAME, LABEL, PROBABILITY, COLUMNS, DECIMALS = 6 };

/* Only images have a file's name. */
static int64_t first_column(const pace_predicted_rows *rows) {
    return rows->images.store ? FILE_NAME : LABEL;
}

static pace_result_cell prediction_cell(const void *source, int64_t row, int64_t column,
                                        pace_result_buffer *buffer) {
    const pace_predicted_rows *rows = source;
    const pace_prediction *prediction = &rows->predictions[row];
    column += first_column(rows);
    if (column == PROBABILITY)
        return pace_result_fixed(prediction->label ? prediction->probability : NAN, DECIMALS);
    if (column == LABEL)
        return pace_result_text(prediction->label);
    pace_image_name(&rows->images, row, buffer->text, sizeof buffer->text);
    return pace_result_text(buffer->text);
}

static pace_status render(char **text, const pace_predicted_rows *rows, bool json,
                          pace_error *error) {
    static const char *const names[COLUMNS] = {"file", "label", "probability"};
    const pace_result_table table = {.names = names + first_column(rows),
                                     .column_count = COLUMNS - first_column(rows),
                                     .row_count = rows->count,
                                     .holds_ids = true,
                                     .compute = prediction_cell,
                                     .source = rows};
    return pace_result_render(text, &table, json ? pace_result_write_json : pace_result_write_csv,
                              error);
}

pace_status pace_predict_table(char **text, pace_predictor *predictor, const char *data,
                               const pace_predict_options *options, pace_error *error) {
    if (!text || !predictor || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`text`, `predictor` and `data` must not be NULL");
    pace_predict_options own;
    pace_predicted_rows rows = {0};
    *text = NULL;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    pace_status status =
        (predictor->is_image_model ? pace_predict_image_rows
                                   : pace_predict_text_rows)(&rows, predictor, data, &own, error);
    if (status == PACE_OK)
        status = render(text, &rows, own.json, error);
    free(rows.predictions);
    pace_images_free(&rows.images);
    return status;
}

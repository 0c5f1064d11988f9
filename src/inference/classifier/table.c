/* Predictions as a table, in CSV or JSON. */
#include "inference/classifier/predictor.h"
#include "io/csv_text.h"
#include "io/json.h"

#include <math.h>
#include <stdlib.h>

/* With six decimals, and a point in every locale. */
static void print_probability(FILE *out, double probability) {
    const long millionths = lround(1e6 * probability);
    fprintf(out, "%ld.%06ld", millionths / 1000000, millionths % 1000000);
}

static pace_path file_of(const pace_predicted_rows *rows, int64_t row) {
    pace_path name;
    pace_image_name(&rows->images, row, name.text, sizeof name.text);
    return name;
}

static void print_cell(FILE *out, const char *text) {
    pace_csv_print_cell(out, text);
    fputc(',', out);
}

static bool print_csv(FILE *out, const pace_predicted_rows *rows) {
    fputs(rows->images.store ? "file,label,probability\n" : "label,probability\n", out);
    for (int64_t i = 0; i < rows->count; i++) {
        const pace_prediction *row = &rows->predictions[i];
        if (rows->images.store)
            print_cell(out, file_of(rows, i).text);
        if (row->label) {
            print_cell(out, row->label);
            print_probability(out, row->probability);
        }
        fputs(row->label ? "\n" : ",\n", out);
    }
    return true;
}

static bool print_member(FILE *out, const char *key, json_t *value) {
    fprintf(out, "\"%s\": ", key);
    const bool whole = json_dumpf(value, out, JSON_ENCODE_ANY) == 0;
    fputs(", ", out);
    json_decref(value);
    return whole;
}

static bool print_json(FILE *out, const pace_predicted_rows *rows) {
    bool whole = true;
    fputs("{\"format\": 1, \"rows\": [", out);
    for (int64_t i = 0; i < rows->count; i++) {
        const pace_prediction *row = &rows->predictions[i];
        fputs(i > 0 ? ",\n{" : "\n{", out);
        if (rows->images.store)
            whole &= print_member(out, "file", pace_json_name(file_of(rows, i).text));
        whole &= print_member(out, "label", row->label ? json_string(row->label) : json_null());
        fputs(row->label ? "\"probability\": " : "\"probability\": null", out);
        if (row->label)
            print_probability(out, row->probability);
        fputc('}', out);
    }
    fputs("\n]}\n", out);
    return whole;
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
    if (status == PACE_OK) {
        size_t size = 0;
        FILE *out = open_memstream(text, &size);
        const bool whole = out && (own.json ? print_json : print_csv)(out, &rows) && !ferror(out);
        status = out && fclose(out) == 0 && whole ? PACE_OK : PACE_OUT_OF_MEMORY(error);
    }
    if (status != PACE_OK) {
        free(*text);
        *text = NULL;
    }
    free(rows.predictions);
    pace_images_free(&rows.images);
    return status;
}

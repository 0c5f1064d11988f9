/* Predictions for a table, as CSV or JSON. */
#include "io/json.h"
#include "io/table/number.h"
#include "predict/predictor.h"
#include "report/csv_text.h"

#include <math.h>
#include <stdlib.h>

/* With six decimals, and a point in every locale. */
static void print_probability(FILE *out, double probability) {
    const long millionths = lround(1e6 * probability);
    fprintf(out, "%ld.%06ld", millionths / 1000000, millionths % 1000000);
}

/* A label such as -1 is a number, and must come out as it went in. */
static bool print_csv(FILE *out, const pace_prediction *predictions, int64_t count) {
    fputs("label,probability\n", out);
    for (int64_t i = 0; i < count; i++) {
        const char *label = predictions[i].label;
        pace_csv_print(out, label,
                       pace_is_formula(label) && !pace_cell_is_number(pace_cell_of(label)));
        fputc(',', out);
        print_probability(out, predictions[i].probability);
        fputc('\n', out);
    }
    return true;
}

static bool print_json(FILE *out, const pace_prediction *predictions, int64_t count) {
    bool whole = true;
    fputs("{\"format\": 1, \"rows\": [", out);
    for (int64_t i = 0; i < count; i++) {
        json_t *label = json_string(predictions[i].label);
        fputs(i > 0 ? ",\n{\"label\": " : "\n{\"label\": ", out);
        whole &= json_dumpf(label, out, JSON_ENCODE_ANY) == 0;
        json_decref(label);
        fputs(", \"probability\": ", out);
        print_probability(out, predictions[i].probability);
        fputc('}', out);
    }
    fputs("\n]}\n", out);
    return whole;
}

static pace_status read_rows(pace_texts *texts, const pace_predictor *predictor, const char *data,
                             const char *columns, pace_error *error) {
    const json_t *trained = pace_json_at(predictor->source.json, "paceline.text_columns");
    const char *names[] = {json_string_value(json_array_get(trained, 0)),
                           json_string_value(json_array_get(trained, 1))};
    const int width = (int)pace_min((int64_t)json_array_size(trained), 2);
    const pace_texts_request request = {data,
                                        columns,
                                        .unlabelled = true,
                                        .width = width,
                                        .column_names =
                                            names[0] && (width == 1 || names[1]) ? names : NULL,
                                        .monitor = predictor->monitor};
    return pace_texts_load(texts, &request, error);
}

pace_status pace_predict_table(char **text, pace_predictor *predictor, const char *data,
                               const pace_predict_options *options, pace_error *error) {
    if (!text || !predictor || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`text`, `predictor` and `data` must not be NULL");
    pace_predict_options own;
    pace_texts texts;
    *text = NULL;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    PACE_TRY(read_rows(&texts, predictor, data, own.text, error));
    pace_prediction *predictions =
        pace_allocate(texts.count, sizeof *predictions, "the predictions", error);
    pace_status status =
        predictions ? pace_predictor_run(predictions, predictor, &texts, error) : PACE_ERROR_MEMORY;
    if (status == PACE_OK) {
        size_t size = 0;
        FILE *out = open_memstream(text, &size);
        const bool whole = out &&
                           (own.json ? print_json : print_csv)(out, predictions, texts.count) &&
                           !ferror(out);
        status = out && fclose(out) == 0 && whole ? PACE_OK : PACE_OUT_OF_MEMORY(error);
    }
    if (status != PACE_OK) {
        free(*text);
        *text = NULL;
    }
    free(predictions);
    pace_texts_free(&texts);
    return status;
}

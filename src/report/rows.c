/* The rows of a JSON report as a flat table, so that the CSV report has the same fields. */
#include "report/contents.h"

typedef struct flat_rows {
    pace_pool *pool;
    const json_t *rows;
    pace_list keys; /* of each column's field; an interval's stands twice, for its two ends */
} flat_rows;

/* A list of texts, or an object of settings, becomes one text. */
static const char *text_of(pace_pool *pool, json_t *value) {
    const char *text = json_is_string(value) ? json_string_value(value) : "", *key = NULL;
    json_t *item = NULL;
    for (size_t i = 0; i < json_array_size(value); i++)
        text = pace_pool_join(pool, text, " ", json_string_value(json_array_get(value, i)));
    json_object_foreach(value, key, item) {
        text = pace_pool_join(pool, text, ", ", pace_describe_trait(pool, key, item));
    }
    return text;
}

static pace_result_cell field_cell(const void *source, int64_t row, int64_t column,
                                   pace_result_buffer *buffer) {
    const flat_rows *flat = source;
    const char *key = flat->keys.items[column];
    json_t *value = json_object_get(json_array_get(flat->rows, (size_t)row), key);
    if (strstr(key, "_interval"))
        value = json_array_get(value, column > 0 && flat->keys.items[column - 1] == key);
    if (!json_is_number(value) && !json_is_boolean(value))
        return pace_result_text(text_of(flat->pool, value));
    const size_t length = json_dumpb(value, buffer->text, sizeof buffer->text - 1,
                                     JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    flat->pool->exhausted |= length == 0;
    buffer->text[length] = '\0';
    return (pace_result_cell){PACE_RESULT_LITERAL, .text = buffer->text};
}

/* A row's paths are left out. */
void pace_write_rows_as_csv(FILE *out, pace_pool *pool, const json_t *rows) {
    flat_rows flat = {pool, rows};
    pace_list names = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_array_get(rows, 0), key, value) {
        const char *interval = strstr(key, "_interval");
        for (int end = 0; end < (interval ? 2 : strcmp(key, "paths") != 0); end++) {
            pace_list_add(pool, &flat.keys, key);
            pace_list_add(pool, &names,
                          interval ? pace_pool_format(pool, "%.*s_%s", (int)(interval - key), key,
                                                      end ? "high" : "low")
                                   : key);
        }
    }
    const pace_result_table table = {.names = (const char *const *)names.items,
                                     .column_count = names.count,
                                     .row_count = (int64_t)json_array_size(rows),
                                     .compute = field_cell,
                                     .source = &flat};
    if (!pool->exhausted)
        pace_result_write_csv(out, &table);
}

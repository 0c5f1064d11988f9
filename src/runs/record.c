#include "runs/record.h"

#include "base/memory.h"
#include "io/secrets.h"

#include <stdarg.h>
#include <stdlib.h>

static const char *const precisions[] = {
    [PACE_PRECISION_FP32] = "fp32", [PACE_PRECISION_BF16] = "bf16", [PACE_PRECISION_TF32] = "tf32"};

const char *pace_precision_text(pace_precision precision) {
    return precisions[precision];
}

pace_precision pace_precision_named(const char *name) {
    for (size_t i = PACE_PRECISION_FP32; name && i < PACE_COUNT(precisions); i++)
        if (strcmp(name, precisions[i]) == 0)
            return (pace_precision)i;
    return PACE_PRECISION_AUTO;
}

void pace_record_free(pace_record *record) {
    pace_pool_free(&record->pool);
    json_decref(record->held);
    record->held = NULL;
}

json_t *pace_record_hold(pace_record *record, json_t *value) {
    if (json_is_null(value))
        return NULL;
    record->held = record->held ? record->held : json_array();
    if (json_array_append_new(record->held, value) == 0)
        return value;
    record->pool.exhausted = true;
    return NULL;
}

const char *pace_record_cell(pace_record *record, pace_cell cell) {
    if (cell.length == 0)
        return NULL;
    json_auto_t *printable = pace_json_cell(cell);
    char *masked = printable ? pace_mask_text(json_string_value(printable)) : NULL;
    return pace_pool_keep(&record->pool, masked);
}

static bool has_text(pace_list texts, const char *text) {
    for (int64_t i = 0; i < texts.count; i++)
        if (strcmp(texts.items[i], text) == 0)
            return true;
    return false;
}

void pace_record_warn(pace_record *record, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pace_text_make_printable(line);
    if (!has_text(record->warnings, line))
        pace_list_add(&record->pool, &record->warnings, pace_pool_printable(&record->pool, line));
}

bool pace_record_is_estimate(const pace_record *record, const char *path) {
    return has_text(record->estimated, path);
}

void pace_record_mark_estimate(pace_record *record, const char *path) {
    if (!has_text(record->estimated, path))
        pace_list_add(&record->pool, &record->estimated, path);
}

pace_status pace_records_take(pace_records *records, pace_record *record, pace_error *error) {
    const pace_status status =
        record->pool.exhausted
            ? PACE_OUT_OF_MEMORY(error)
            : pace_reserve(&records->items, &records->capacity, records->count + 1, sizeof *record,
                           "the records", error);
    if (status == PACE_OK)
        records->items[records->count++] = *record;
    else
        pace_record_free(record);
    return status;
}

void pace_records_keep(pace_records *records, const bool *kept) {
    int64_t count = 0;
    for (int64_t i = 0; i < records->count; i++)
        if (kept[i])
            records->items[count++] = records->items[i];
        else
            pace_record_free(&records->items[i]);
    records->count = count;
}

void pace_records_truncate(pace_records *records, int64_t first) {
    while (records->count > first)
        pace_record_free(&records->items[--records->count]);
}

void pace_records_free(pace_records *records) {
    pace_records_truncate(records, 0);
    free(records->items);
    *records = (pace_records){0};
}

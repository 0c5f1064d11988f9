#include "runs/record.h"

#include "base/memory.h"
#include "runs/masking.h"
#include "runs/record_fields.h"

#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

static const char *const kind_names[] = {"train",     "bench", "measure", "mlperf",
                                         "dawnbench", "table", "imported"};

pace_record pace_record_new(pace_run_kind kind, pace_run_status status) {
    pace_record record = {.kind = kind};
    pace_record_read_fields(&record, NULL);
    record.status = status;
    struct tm parts;
    char now[32] = "";
    if (!pace_record_is_imported(&record)) {
        if (gmtime_r(&(time_t){time(NULL)}, &parts))
            strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ", &parts);
        record.paceline = pace_version();
        record.ended = pace_record_text(&record, now);
    }
    return record;
}

void pace_record_free(pace_record *record) {
    pace_pool_free(&record->pool);
    json_decref(record->held);
    record->held = NULL;
}

/* -1 for a kind that this release does not know. Records from before the field "kind" show it by
 * the group that only their command writes. */
static int kind_of(const json_t *json) {
    const char *stated = pace_json_text_at(json, "kind");
    if (!stated)
        return json_object_get(json, "bench")     ? PACE_KIND_BENCH
               : json_object_get(json, "command") ? PACE_KIND_MEASURE
                                                  : PACE_KIND_TRAIN;
    for (int kind = 0; kind < (int)PACE_COUNT(kind_names); kind++)
        if (strcmp(stated, kind_names[kind]) == 0)
            return kind;
    return -1;
}

pace_status pace_record_from_json(pace_record *record, json_t *json, const char *path,
                                  pace_error *error) {
    *record = (pace_record){0};
    const json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format > PACE_RECORD_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has format %lld, and this release reads up to %d; upgrade Paceline",
                         path, format, PACE_RECORD_FORMAT);
    if (format < 1 || !json_is_string(json_object_get(json, "status")))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is no run record: it lacks a format or status", path);
    if (kind_of(json) < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is a kind of record that this release does not know; upgrade Paceline",
                         path);
    record->kind = (pace_run_kind)kind_of(json);
    record->stored = pace_record_hold(record, json_incref(json));
    pace_record_read_fields(record, json);
    if (!record->pool.exhausted)
        return PACE_OK;
    pace_record_free(record);
    *record = (pace_record){0};
    return PACE_OUT_OF_MEMORY(error);
}

json_t *pace_record_to_json(const pace_record *record) {
    json_t *json =
        json_pack("{si ss}", "format", PACE_RECORD_FORMAT, "kind", kind_names[record->kind]);
    json = pace_record_write_fields(json, record);
    if (json && !record->pool.exhausted && pace_record_mask(json))
        return json;
    json_decref(json);
    return NULL;
}

pace_status pace_record_copy(pace_record *copy, const pace_record *record, pace_error *error) {
    json_t *json = pace_record_to_json(record);
    *copy = (pace_record){0};
    const pace_status status =
        json ? pace_record_from_json(copy, json, "a new record", error) : PACE_OUT_OF_MEMORY(error);
    json_decref(json);
    return status;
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

const char *pace_record_text(pace_record *record, const char *text) {
    return json_string_value(pace_record_hold(record, pace_json_text(text)));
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

const char *pace_run_kind_name(pace_run_kind kind) {
    return kind_names[kind];
}

pace_status pace_records_add(pace_records *records, const pace_record *record, pace_error *error) {
    PACE_TRY(pace_reserve(&records->items, &records->capacity, records->count + 1, sizeof *record,
                          "the records", error));
    PACE_TRY(pace_record_copy(&records->items[records->count], record, error));
    records->count++;
    return PACE_OK;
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

json_t *pace_records_to_json(const pace_records *records) {
    json_t *list = json_array();
    for (int64_t i = 0; i < records->count; i++)
        pace_json_push(&list, pace_record_to_json(&records->items[i]));
    return list;
}

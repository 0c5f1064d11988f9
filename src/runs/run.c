#include "runs/run.h"

#include "io/json.h"
#include "runs/masking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Fifteen digits keep every setting as it was typed: 0.1 rather than 0.10000000000000001. */
static char *to_text(const json_t *value) {
    return pace_json_dump(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);
}

static pace_status fill(pace_run *run, const pace_record *records, int64_t count,
                        pace_error *error) {
    for (int64_t i = 0; i < count; i++)
        PACE_TRY(pace_records_add(&run->records, &records[i], error));
    run->record = run->records.items;
    run->json = run->is_list ? json_pack("{so}", "runs", pace_records_to_json(&run->records))
                             : pace_record_to_json(run->record);
    run->text = run->json ? to_text(run->json) : NULL;
    return run->text ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status make(pace_run **out, const pace_record *records, int64_t count, bool is_list,
                        const char *folder, pace_error *error) {
    pace_run *run = *out = calloc(1, sizeof *run);
    if (!run)
        return PACE_OUT_OF_MEMORY(error);
    run->is_list = is_list;
    snprintf(run->folder.text, sizeof run->folder.text, "%s", folder);
    const pace_status status = fill(run, records, count, error);
    if (status != PACE_OK) {
        pace_run_free(run);
        *out = NULL;
    }
    return status;
}

pace_status pace_run_of(pace_run **out, const pace_record *record, const char *folder,
                        pace_error *error) {
    return make(out, record, 1, false, folder, error);
}

pace_status pace_run_of_list(pace_run **out, const pace_records *records, const char *folder,
                             pace_error *error) {
    return make(out, records->items, records->count, true, folder, error);
}

pace_status pace_run_make(pace_run **out, json_t *record, const char *folder, pace_error *error) {
    *out = NULL;
    const json_t *runs = json_object_get(record, "runs");
    pace_records records = {0};
    pace_status status = record && pace_record_mask(record) ? PACE_OK : PACE_OUT_OF_MEMORY(error);
    for (size_t i = 0; !status && i < (runs ? json_array_size(runs) : 1); i++) {
        pace_record read;
        status =
            pace_record_from_json(&read, runs ? json_array_get(runs, i) : record, folder, error);
        status = status ? status : pace_records_add(&records, &read, error);
        pace_record_free(&read);
    }
    status = status ? status : make(out, records.items, records.count, runs != NULL, folder, error);
    pace_records_free(&records);
    json_decref(record);
    return status;
}

bool pace_status_is(const json_t *record, const char *words) {
    return pace_cell_is_one_of(pace_cell_of(pace_json_text_at(record, "status")), words);
}

bool pace_record_estimates(const json_t *record, const char *path) {
    const json_t *paths = json_object_get(record, "estimated");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *named = json_string_value(json_array_get(paths, i));
        if (named && strcmp(named, path) == 0)
            return true;
    }
    return false;
}

pace_status pace_run_read(pace_run **out, const char *folder, pace_error *error) {
    *out = NULL;
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_RECORD_FILE, folder));
    json_t *json = NULL;
    pace_record record;
    PACE_TRY(pace_json_read(&json, path.text, error));
    pace_status status = pace_record_from_json(&record, json, path.text, error);
    status = status ? status : pace_run_of(out, &record, folder, error);
    pace_record_free(&record);
    json_decref(json);
    return status;
}

bool pace_run_is_finished(const pace_run *run) {
    const char *status = json_string_value(json_object_get(run->json, "status"));
    return strcmp(status, "failed") != 0 && strcmp(status, "interrupted") != 0;
}

static char *work_text(const pace_record *record) {
    json_t *json = pace_record_to_json(record);
    json_t *work = json_pack("[O O? O?]", json_object_get(json, "workload"),
                             json_object_get(json, "settings"), json_object_get(json, "data"));
    char *text = to_text(work);
    json_decref(work);
    json_decref(json);
    return text;
}

pace_status pace_run_is_of_work(bool *same, const pace_run *run, const pace_record *record,
                                pace_error *error) {
    *same = false;
    if (!run->record->workload.name)
        return PACE_OK;
    char *stored = work_text(run->record), *wanted = work_text(record);
    const pace_status status = stored && wanted ? PACE_OK : PACE_OUT_OF_MEMORY(error);
    *same = stored && wanted && strcmp(stored, wanted) == 0;
    free(stored);
    free(wanted);
    return status;
}

const json_t *pace_run_field(const pace_run *run, const char *path) {
    return pace_json_at(run->json, path);
}

double pace_run_number(const pace_run *run, const char *path) {
    return pace_json_number_at(run->json, path);
}

const char *pace_run_text(const pace_run *run, const char *path) {
    return pace_json_text_at(run->json, path);
}

json_t *pace_record_begin(const char *status, const char *reason) {
    char now[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts))
        strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ", &parts);
    json_t *record = json_pack("{si ss ss? ss ss}", "format", PACE_RECORD_FORMAT, "status", status,
                               "reason", reason, "paceline", pace_version(), "ended", now);
    return pace_json_omit(record, "reason");
}

json_t *pace_json_count(int64_t count) {
    return count > 0 ? json_integer(count) : json_null();
}

const char *pace_run_json(const pace_run *run) {
    return run->text;
}

const char *pace_run_folder(const pace_run *run) {
    return run->folder.text;
}

void pace_run_free(pace_run *run) {
    if (!run)
        return;
    json_decref(run->json);
    pace_records_free(&run->records);
    free(run->text);
    free(run);
}

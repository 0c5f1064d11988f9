#include "runs/run.h"

#include "runs/masking.h"

#include <stdlib.h>

/* Takes over `json`. Fifteen digits keep every setting as it was typed: 0.1 rather than
 * 0.10000000000000001. */
static char *to_text(json_t *json) {
    char *text = pace_json_dump(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(json);
    return text;
}

static pace_status fill(pace_run *run, const pace_record *records, int64_t count,
                        pace_error *error) {
    for (int64_t i = 0; i < count; i++)
        PACE_TRY(pace_records_add(&run->records, &records[i], error));
    run->record = run->records.items;
    run->text =
        to_text(run->is_list ? json_pack("{so}", "runs", pace_records_to_json(&run->records))
                             : pace_record_to_json(run->record));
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

pace_status pace_record_load(pace_record *record, const char *folder, pace_error *error) {
    pace_path path;
    json_t *json = NULL;
    *record = (pace_record){0};
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_RECORD_FILE, folder));
    PACE_TRY(pace_json_read(&json, path.text, error));
    const pace_status status = pace_record_mask(json)
                                   ? pace_record_from_json(record, json, path.text, error)
                                   : PACE_OUT_OF_MEMORY(error);
    json_decref(json);
    return status;
}

pace_status pace_run_read(pace_run **out, const char *folder, pace_error *error) {
    pace_record record;
    *out = NULL;
    PACE_TRY(pace_record_load(&record, folder, error));
    const pace_status status = pace_run_of(out, &record, folder, error);
    pace_record_free(&record);
    return status;
}

static char *work_text(const pace_record *record) {
    json_t *json = pace_record_to_json(record);
    char *text =
        to_text(json_pack("[O O? O?]", json_object_get(json, "workload"),
                          json_object_get(json, "settings"), json_object_get(json, "data")));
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

const char *pace_run_json(const pace_run *run) {
    return run->text;
}

const char *pace_run_folder(const pace_run *run) {
    return run->folder.text;
}

void pace_run_free(pace_run *run) {
    if (!run)
        return;
    pace_records_free(&run->records);
    free(run->text);
    free(run);
}

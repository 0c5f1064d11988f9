#include "runs/run.h"

#include <stdlib.h>

/* Takes over `json`. Fifteen digits keep every setting as it was typed: 0.1 rather than
 * 0.10000000000000001. */
static char *to_text(json_t *json) {
    char *text = pace_json_dump(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(json);
    return text;
}

pace_status pace_run_take(pace_run **out, pace_records *records, bool is_list, const char *folder,
                          pace_error *error) {
    char *text = to_text(is_list ? json_pack("{so}", "runs", pace_records_to_json(records))
                                 : json_incref(records->items->stored));
    pace_run *run = *out = text ? malloc(sizeof *run) : NULL;
    if (!run) {
        free(text);
        pace_records_free(records);
        return PACE_OUT_OF_MEMORY(error);
    }
    *run = (pace_run){records->items, *records, is_list, text};
    *records = (pace_records){0};
    snprintf(run->folder.text, sizeof run->folder.text, "%s", folder);
    return PACE_OK;
}

pace_status pace_run_of(pace_run **out, const pace_record *record, const char *folder,
                        pace_error *error) {
    pace_records records = {0};
    *out = NULL;
    PACE_TRY(pace_records_add(&records, record, error));
    return pace_run_take(out, &records, false, folder, error);
}

pace_status pace_record_load(pace_record *record, const char *folder, pace_error *error) {
    pace_path path;
    json_auto_t *json = NULL;
    *record = (pace_record){0};
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_RECORD_FILE, folder));
    PACE_TRY(pace_json_read(&json, path.text, error));
    return pace_record_from_json(record, json, path.text, error);
}

pace_status pace_run_read(pace_run **out, const char *folder, pace_error *error) {
    pace_record record;
    pace_records records = {0};
    *out = NULL;
    PACE_TRY(pace_record_load(&record, folder, error));
    PACE_TRY(pace_records_take(&records, &record, error));
    return pace_run_take(out, &records, false, folder, error);
}

static char *work_text(const json_t *json) {
    return to_text(json_pack("[O O? O?]", json_object_get(json, "workload"),
                             json_object_get(json, "settings"), json_object_get(json, "data")));
}

pace_status pace_run_is_of_work(bool *same, const pace_run *run, const pace_record *record,
                                pace_error *error) {
    *same = false;
    if (!run->record->workload.name)
        return PACE_OK;
    json_auto_t *json = pace_record_to_json(record);
    PACE_AUTO_FREE char *stored = work_text(run->record->stored);
    PACE_AUTO_FREE char *wanted = work_text(json);
    if (!stored || !wanted)
        return PACE_OUT_OF_MEMORY(error);
    *same = strcmp(stored, wanted) == 0;
    return PACE_OK;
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

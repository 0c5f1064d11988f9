#include "train/overwrite.h"

#include "base/monitor.h"

#include <string.h>

static pace_status check_input(const pace_training *training, const char *name, const char *input,
                               pace_error *error) {
    pace_path path;
    bool is_ours = false;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", training->folder.path.text, name));
    const pace_output_file output = {path.text, pace_run_file_kind(name), .is_input = true};
    if (pace_path_is_same(path.text, input))
        PACE_TRY(pace_file_is(&is_ours, path.text, output.kind, error));
    return is_ours ? pace_output_check(output, error) : PACE_OK;
}

pace_status pace_check_overwritten_files(const pace_training *training, pace_error *error) {
    const char *pretrained = training->kind.pretrained;
    for (const pace_sidecar *file = training->model->sidecars; file && file->name; file++)
        PACE_TRY(pace_run_file_check(training->folder.path.text, file->name,
                                     (pace_cell){file->bytes, (int64_t)file->size}, error));
    PACE_TRY(check_input(training, PACE_SCORES_FILE, training->data, error));
    pace_path weights;
    if (!pretrained || pace_path_format(&weights, NULL, "%s/" PACE_MODEL_FILE, pretrained))
        return PACE_OK;
    return check_input(training, PACE_MODEL_FILE, weights.text, error);
}

/* `record` is that of the state's training, or NULL. */
static pace_status check_state(const pace_training *training, const json_t *state,
                               const pace_record *record, pace_error *error) {
    const pace_model *model = training->model;
    const char *folder = training->folder.path.text;
    const char *sha256 = record ? record->workload.data_sha256 : NULL;
    const json_t *last = json_object_get(state, "last");
    const int64_t trained =
        record ? json_integer_value(json_object_get(record->data, "rows")) +
                     json_integer_value(json_object_get(record->data, "earlier_rows"))
               : -1;
    if (!json_is_object(last) || json_integer_value(json_object_get(state, "events")) == trained)
        return PACE_OK;
    const bool is_same_data = sha256 && strcmp(sha256, model->data_sha256) == 0;
    if (is_same_data || !model->calls->has_event || !model->calls->has_event(model, last))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s %s taken in events since its training, which this run would lose; "
                         "train with --from or on a log that has them, or move its " PACE_STATE_FILE
                         " away first",
                         folder, record ? "has" : "may have");
    if (record)
        pace_note(training->options.monitor,
                  "this run reaches the last event that was saved into %s, and will replace that "
                  "state",
                  folder);
    return PACE_OK;
}

pace_status pace_check_saved_events(const pace_training *training, pace_error *error) {
    pace_path path;
    json_auto_t *state = NULL;
    PACE_AUTO(pace_run) run = NULL;
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_STATE_FILE, training->folder.path.text));
    PACE_TRY(pace_state_description(&state, path.text, error));
    if (!state)
        return PACE_OK;
    PACE_TRY(pace_only_memory(pace_run_read(&run, training->folder.path.text, NULL), error));
    return check_state(training, state, run ? run->record : NULL, error);
}

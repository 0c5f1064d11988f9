#include "runs/files.h"

#include "io/arrays.h"

pace_file_kind pace_run_file_kind(const char *name) {
    if (strcmp(name, "state.safetensors") == 0)
        return (pace_file_kind){"a TGN's state", .mark = PACE_METADATA_MARK("paceline_state")};
    return (pace_file_kind){0};
}

static pace_status read_description(json_t **description, const char *path, const char *key,
                                    pace_error *error) {
    const pace_arrays_kind kind = {key, key, INT_MAX};
    pace_arrays file = {0};
    const pace_status status =
        pace_path_is_file(path) ? pace_arrays_open(&file, path, &kind, NULL) : PACE_ERROR_INPUT;
    *description = status == PACE_OK ? json_incref(file.description) : NULL;
    pace_arrays_close(&file);
    return pace_only_memory(status, error);
}

pace_status pace_state_description(json_t **description, const char *path, pace_error *error) {
    return read_description(description, path, "paceline_state", error);
}

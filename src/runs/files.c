#include "runs/files.h"

#include "base/commit.h"
#include "io/arrays.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <zlib.h>

enum { MAX_REMOVED = 32 };

static pace_status read_description(json_t **description, const char *path, const char *key,
                                    pace_error *error) {
    const pace_arrays_kind kind = {key, key, INT_MAX};
    PACE_CLEANUP(pace_arrays_close) pace_arrays file = {0};
    const pace_status status =
        pace_path_is_file(path) ? pace_arrays_open(&file, path, &kind, NULL) : PACE_ERROR_INPUT;
    *description = status == PACE_OK ? json_incref(file.description) : NULL;
    return pace_only_memory(status, error);
}

pace_status pace_state_description(json_t **description, const char *path, pace_error *error) {
    return read_description(description, path, "paceline_state", error);
}

/* Whether a JSON file has a value at every path of one of some lists. Each list ends with NULL, and
 * so does the whole. */
static pace_status has_fields(bool *is_ours, const pace_file_head *head, const void *context,
                              pace_error *error) {
    json_auto_t *json = NULL;
    PACE_TRY(pace_only_memory(pace_json_read(&json, head->path, NULL), error));
    *is_ours = false;
    for (const char *const *field = context; *field && !*is_ours; field++)
        for (*is_ours = true; *field; field++)
            *is_ours = *is_ours && pace_json_at(json, *field);
    return PACE_OK;
}

static const char *const record_fields[] = {"format", "status", "paceline", NULL, NULL};
static const char *const config_fields[] = {"paceline.format",      NULL,    "format", "model_type",
                                            "network.memory_width", "table", NULL,     NULL};
static const char *const text_config_fields[] = {"paceline.text_columns", NULL, NULL};

static const struct {
    const char *name;
    pace_file_kind kind;
} own_files[] = {
    {PACE_RECORD_FILE, {"a run's record", .recognise = has_fields, record_fields}},
    {PACE_CONFIG_FILE, {"a run's configuration", .recognise = has_fields, config_fields}},
    {PACE_MODEL_FILE,
     {"a model", .mark = PACE_METADATA_MARK("format") "\"pt\",\"paceline_format\":"}},
    {PACE_STATE_FILE, {"a TGN's state", .mark = PACE_METADATA_MARK("paceline_state")}},
    {PACE_TRAINED_STATE_FILE, {"a TGN's state", .mark = PACE_METADATA_MARK("paceline_state")}},
    {PACE_SCORES_FILE,
     {"a table of scores",
      "split,row,source,destination,time,probability,negative,negative_probability"}},
};

json_t *pace_sidecar_checksum(const char *bytes, size_t size) {
    return json_integer((json_int_t)crc32_z(0, (const Bytef *)bytes, size));
}

/* NULL if the folder's model lists none. */
static pace_status read_sidecars(json_t **sidecars, const char *folder, pace_error *error) {
    pace_path model;
    json_auto_t *description = *sidecars = NULL;
    PACE_TRY(pace_path_format(&model, error, "%s/" PACE_MODEL_FILE, folder));
    PACE_TRY(read_description(&description, model.text, PACE_SIDECARS_KEY, error));
    *sidecars = json_incref(json_object_get(description, "crc32"));
    return PACE_OK;
}

/* Older models list no sidecars. Their runs wrote or removed every file of a tokenizer just before
 * the record, so only a later one can be the user's. */
static pace_status is_unlisted_sidecar(bool *is_ours, const char *path, pace_error *error) {
    const pace_path folder = pace_path_folder(path);
    pace_path config, record;
    PACE_TRY(pace_path_format(&config, error, "%s/" PACE_CONFIG_FILE, folder.text));
    PACE_TRY(pace_path_format(&record, error, "%s/" PACE_RECORD_FILE, folder.text));
    PACE_TRY(pace_file_is(is_ours, config.text,
                          (pace_file_kind){.recognise = has_fields, text_config_fields}, error));
    struct stat file, end;
    *is_ours = *is_ours && stat(path, &file) == 0 && stat(record.text, &end) == 0 &&
               (file.st_mtime != end.st_mtime ? file.st_mtime < end.st_mtime
                                              : file.st_mtim.tv_nsec <= end.st_mtim.tv_nsec);
    return PACE_OK;
}

/* `context` is NULL, or the bytes that would replace the file. */
static pace_status is_sidecar(bool *is_ours, const pace_file_head *head, const void *context,
                              pace_error *error) {
    const pace_cell *next = context;
    json_auto_t *sidecars = NULL;
    PACE_AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    PACE_TRY(read_sidecars(&sidecars, pace_path_folder(head->path).text, error));
    PACE_TRY(pace_file_read(&bytes, &size, head->path, error));
    const json_t *listed = json_object_get(sidecars, pace_path_name(head->path));
    *is_ours = bytes &&
               ((next && (size_t)next->length == size && memcmp(next->text, bytes, size) == 0) ||
                (listed &&
                 json_integer_value(listed) == (json_int_t)crc32_z(0, (const Bytef *)bytes, size)));
    return *is_ours || sidecars ? PACE_OK : is_unlisted_sidecar(is_ours, head->path, error);
}

pace_file_kind pace_run_file_kind(const char *name) {
    for (size_t i = 0; i < PACE_COUNT(own_files); i++)
        if (strcmp(name, own_files[i].name) == 0)
            return own_files[i].kind;
    if (strncmp(name, PACE_CHECKPOINT_PREFIX, strlen(PACE_CHECKPOINT_PREFIX)) == 0)
        return (pace_file_kind){"a checkpoint", .mark = PACE_METADATA_MARK("paceline_checkpoint")};
    return (pace_file_kind){"a run's file", .recognise = is_sidecar};
}

pace_status pace_run_file_check(const char *folder, const char *name, pace_cell bytes,
                                pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    pace_output_file output = {path.text, pace_run_file_kind(name)};
    if (output.kind.recognise == is_sidecar && bytes.text)
        output.kind.context = &bytes;
    return pace_path_exists(path.text) ? pace_output_check(output, error) : PACE_OK;
}

pace_status pace_run_file_open(pace_writer *file, const char *folder, const char *name,
                               pace_cell bytes, pace_error *error) {
    pace_path path;
    file->stream = NULL;
    PACE_TRY(pace_run_file_check(folder, name, bytes, error));
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    PACE_TRY(pace_writer_open(file, path.text, error));
    pace_writer_write(file, bytes.text, (size_t)bytes.length);
    return PACE_OK;
}

pace_status pace_run_stage(pace_writer *file, const pace_run *run, pace_error *error) {
    PACE_TRY(pace_run_file_open(file, run->folder.text, PACE_RECORD_FILE, pace_cell_of(run->text),
                                error));
    pace_writer_write(file, "\n", 1);
    return pace_writer_flush(file, error);
}

pace_status pace_record_save(const pace_record *record, const char *folder, pace_error *error) {
    PACE_AUTO(pace_run) run = NULL;
    pace_writer file;
    PACE_TRY(pace_run_of(&run, record, folder, error));
    return pace_writer_end(&file, pace_run_stage(&file, run, error), error);
}

typedef struct removals {
    const char *names[MAX_REMOVED + 1];
    size_t count;
} removals;

/* Adds `name` if it is the earlier run's, and nothing takes its place. */
static pace_status consider(removals *list, pace_run_files files, const char *name,
                            pace_error *error) {
    for (size_t i = 0; i < files.count; i++)
        if (files.writers[i].stream && !strcmp(pace_path_name(files.writers[i].path.text), name))
            return PACE_OK;
    pace_path path;
    bool is_ours = false;
    if (list->count == MAX_REMOVED || strpbrk(name, "/\n"))
        return PACE_OK;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", files.folder, name));
    PACE_TRY(pace_file_is(&is_ours, path.text, pace_run_file_kind(name), error));
    if (is_ours)
        list->names[list->count++] = name;
    return PACE_OK;
}

static pace_status list_removals(removals *list, pace_run_files files, json_t *sidecars,
                                 pace_error *error) {
    for (size_t i = 0; i < PACE_COUNT(own_files); i++)
        PACE_TRY(consider(list, files, own_files[i].name, error));
    for (void *at = json_object_iter(sidecars); at; at = json_object_iter_next(sidecars, at))
        PACE_TRY(consider(list, files, json_object_iter_key(at), error));
    for (const char *const *name = files.sidecars; !sidecars && name && *name; name++)
        PACE_TRY(consider(list, files, *name, error));
    return PACE_OK;
}

pace_status pace_run_files_end(pace_run_files files, pace_status status, pace_error *error) {
    json_auto_t *sidecars = NULL;
    removals list = {{PACE_REPLACED_FOLDER}, 1};
    status = status ? status : read_sidecars(&sidecars, files.folder, error);
    status = status ? status : list_removals(&list, files, sidecars, error);
    return pace_changes_end((pace_changes){files.folder, files.writers, files.count, list.names},
                            status, error);
}

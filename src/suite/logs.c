/* The logs are written from the record, once the clock has stopped. */
#include "suite/logs.h"

#include "runs/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOGS "mlperf"
#define NOTE LOGS "/" PACE_RETOLD_FILE

#define RETOLD_TEXT "These logs tell the same runs as the records beside this folder."

/* MLPerf's own logger fills in every line's metadata, and real descriptions have dozens of keys. */
static const pace_file_kind
    log_kind = {"a log",
                ":::MLLOG {\"namespace\": \"\", \"time_ms\": ", ", \"metadata\": {}}\n:::MLLOG "},
    system_kind = {"a system's description", "{\n  \"system_name\": ",
                   "\"number_of_nodes\": 1,\n  \"host_processor_model_name\""},
    retold_kind = {"a note", RETOLD_TEXT};

static pace_status write_text(const char *path, pace_file_kind kind, const char *text,
                              pace_error *error) {
    PACE_TRY(pace_folder_make(pace_path_folder(path).text, error));
    return pace_output_write((pace_output_file){path, kind}, text, error);
}

/* The note marks the tree as ours. */
static pace_status write_note(const char *folder, pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/" NOTE, folder));
    return write_text(path.text, retold_kind, RETOLD_TEXT "\n", error);
}

pace_status pace_logs_check(const char *folder, pace_error *error) {
    if (pace_folder_holds(folder, LOGS) && !pace_folder_holds(folder, NOTE))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s/" LOGS
                         " was not written by paceline bench; move it, or choose another --out",
                         folder);
    return PACE_OK;
}

/* Removes our files from a folder and `depth` levels below it, and any folder left empty. */
static pace_status clear(const char *parent, const char *name, pace_file_kind kind, int depth,
                         pace_error *error) {
    pace_path path;
    struct stat found;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", parent, name));
    if (depth < 0 || lstat(path.text, &found) != 0 || !S_ISDIR(found.st_mode))
        return depth < 0 ? pace_output_remove(path.text, kind, error) : PACE_OK;
    PACE_AUTO_CLOSEDIR DIR *listing = opendir(path.text);
    if (!listing && errno == ENOMEM)
        return PACE_OUT_OF_MEMORY(error);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            PACE_TRY(clear(path.text, entry->d_name, kind, depth - 1, error));
    rmdir(path.text);
    return PACE_OK;
}

pace_status pace_logs_clear(const char *folder, pace_error *error) {
    pace_path tree;
    PACE_TRY(pace_path_format(&tree, error, "%s/" LOGS, folder));
    if (!pace_folder_holds(folder, NOTE))
        return PACE_OK;
    PACE_TRY(clear(tree.text, "systems", system_kind, 0, error));
    PACE_TRY(clear(tree.text, "results", log_kind, 2, error));
    PACE_TRY(clear(tree.text, PACE_RETOLD_FILE, retold_kind, -1, error));
    if (rmdir(tree.text) == 0) /* else the user has put files there, and the tree stays ours */
        return PACE_OK;
    return write_note(folder, error);
}

typedef struct event_log {
    pace_pool *pool;
    pace_list lines;
    double began; /* in whole milliseconds, so that a length of time is rounded once */
} event_log;

/* A system's or a workload's name as one harmless part of a path. */
static const char *name_for(pace_pool *pool, const char *text) {
    char *name = strndup(text, 127);
    for (char *at = name; at && *at; at++)
        if (!pace_is_letter(*at) && !pace_is_digit(*at) && *at != '-')
            *at = '_';
    return pace_pool_keep(pool, name);
}

/* Takes over `json`. */
static const char *line_of(pace_pool *pool, const char *prefix, json_t *json, size_t flags) {
    const char *text = pace_pool_keep(pool, pace_json_dump(json, flags));
    json_decref(json);
    return pace_pool_format(pool, "%s%s\n", prefix, text);
}

static json_t *system_json(const pace_record *record) {
    const pace_system *system = &record->system;
    const int gpus = (int)record->gpu_count;
    return json_pack("{ss si ss? ss si ss}", "system_name", system->name, "number_of_nodes", 1,
                     "host_processor_model_name", gpus ? record->machine.processor : system->chip,
                     "accelerator_model_name", gpus ? system->chip : "N/A", "accelerators_per_node",
                     gpus, "framework", system->framework ? system->framework : "Paceline");
}

/* Takes over `value` and `metadata`. */
static void log_event(event_log *log, double seconds, const char *key, json_t *value,
                      json_t *metadata) {
    const char *type = strcmp(key, "run_start") == 0  ? "INTERVAL_START"
                       : strcmp(key, "run_stop") == 0 ? "INTERVAL_END"
                                                      : "POINT_IN_TIME";
    json_t *event = json_pack("{ss sI ss ss so so}", "namespace", "", "time_ms",
                              (json_int_t)llround(log->began + 1000 * seconds), "event_type", type,
                              "key", key, "value", value, "metadata", metadata);
    pace_list_add(log->pool, &log->lines,
                  line_of(log->pool, ":::MLLOG ", event, JSON_REAL_PRECISION(15)));
}

static void log_setting(event_log *log, const char *key, json_t *value) {
    log_event(log, 0, key, value, json_object());
}

static void log_run(event_log *log, const pace_record *record, const char *benchmark) {
    log_setting(log, "submission_benchmark", json_string(benchmark));
    log_setting(log, "submission_platform", json_string(record->system.name));
    log_setting(log, "seed", json_incref(json_object_get(record->settings, "seed")));
    log_setting(log, "global_batch_size", pace_json_number(record->global_batch));
    log_setting(log, "opt_base_learning_rate",
                json_incref(json_object_get(record->settings, "lr")));
    log_setting(log, "eval_target", json_real(record->workload.target));
    log_setting(log, "run_start", json_null());
    const json_t *entry = NULL;
    double seconds = 0;
    for (size_t i = 0; (entry = json_array_get(record->history, i)); i++) {
        seconds = pace_json_number_at(entry, "seconds");
        log_event(log, seconds, "eval_accuracy", json_incref(json_object_get(entry, "val")),
                  json_pack("{sO}", "samples_count", json_object_get(entry, "samples")));
    }
    log_event(
        log, fmax(seconds, 1e-3), "run_stop", json_null(),
        json_pack("{ss}", "status", record->status == PACE_RUN_REACHED ? "success" : "aborted"));
}

pace_status pace_logs_write(const char *folder, const pace_record *record, double began,
                            pace_error *error) {
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    event_log log = {&pool, .began = round(1000 * began)};
    const char *benchmark = name_for(&pool, record->workload.name);
    const char *system = name_for(&pool, record->system.name);
    log_run(&log, record, benchmark);
    const char *log_text = pace_list_join(&pool, log.lines, "");
    const char *log_path = pace_pool_format(&pool, "%s/" LOGS "/results/%s/%s/result_%.0f.txt",
                                            folder, system, benchmark, record->bench.run - 1);
    const char *system_text = line_of(&pool, "", system_json(record), JSON_INDENT(2));
    const char *system_path =
        pace_pool_format(&pool, "%s/" LOGS "/systems/%s.json", folder, system);
    if (pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(write_note(folder, error));
    PACE_TRY(write_text(system_path, system_kind, system_text, error));
    return write_text(log_path, log_kind, log_text, error);
}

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

#define RETOLD_TEXT "These logs tell the same runs as the records beside this folder."

/* MLPerf's own logger fills in every line's metadata, and real descriptions have dozens of keys. */
static const pace_file_kind
    log_kind = {"a log",
                ":::MLLOG {\"namespace\": \"\", \"time_ms\": ", ", \"metadata\": {}}\n:::MLLOG "},
    system_kind = {"a system's description", "{\n  \"system_name\": ",
                   "\"number_of_nodes\": 1,\n  \"host_processor_model_name\""},
    retold_kind = {"a note", RETOLD_TEXT};

static bool is_ours(const pace_path *tree) {
    return pace_folder_holds(tree->text, PACE_RETOLD_FILE);
}

/* A NULL `text` is one for which memory ran out. */
static pace_status write_text(const char *folder, const char *name, pace_file_kind kind,
                              const char *text, pace_error *error) {
    pace_path path;
    pace_writer file;
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(pace_folder_make(folder, error));
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    PACE_TRY(pace_output_open(&file, (pace_output_file){path.text, kind}, error));
    fprintf(file.stream, "%s\n", text);
    return pace_writer_commit(&file, error);
}

pace_status pace_logs_check(const char *folder, pace_error *error) {
    pace_path tree;
    PACE_TRY(pace_path_format(&tree, error, "%s/" LOGS, folder));
    if (pace_path_exists(tree.text) && !is_ours(&tree))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s was not written by paceline bench; move it, or choose another --out",
                         tree.text);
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
    DIR *listing = opendir(path.text);
    pace_status status = !listing && errno == ENOMEM ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    for (const struct dirent *entry; !status && listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            status = clear(path.text, entry->d_name, kind, depth - 1, error);
    if (listing)
        closedir(listing);
    rmdir(path.text);
    return status;
}

pace_status pace_logs_clear(const char *folder, pace_error *error) {
    pace_path tree;
    PACE_TRY(pace_path_format(&tree, error, "%s/" LOGS, folder));
    if (!is_ours(&tree))
        return PACE_OK;
    PACE_TRY(clear(tree.text, "systems", system_kind, 0, error));
    PACE_TRY(clear(tree.text, "results", log_kind, 2, error));
    PACE_TRY(clear(tree.text, PACE_RETOLD_FILE, retold_kind, -1, error));
    if (rmdir(tree.text) == 0) /* else the user has put files there, and the tree stays ours */
        return PACE_OK;
    return write_text(tree.text, PACE_RETOLD_FILE, retold_kind, RETOLD_TEXT, error);
}

typedef struct file_name {
    char text[128];
} file_name;

/* A system's or a workload's name as one harmless part of a path. */
static file_name name_for(const char *text) {
    file_name name = {""};
    snprintf(name.text, sizeof name.text, "%s", text);
    for (char *at = name.text; *at; at++)
        if (!pace_is_letter(*at) && !pace_is_digit(*at) && *at != '-')
            *at = '_';
    return name;
}

static pace_status write_system(const char *tree, const pace_record *record, pace_error *error) {
    const int64_t gpus = record->gpu_count;
    const char *chip = record->system.chip, *system = record->system.name;
    const char *framework = record->system.framework;
    pace_path folder, name;
    PACE_TRY(pace_path_format(&folder, error, "%s/systems", tree));
    PACE_TRY(pace_path_format(&name, error, "%s.json", name_for(system).text));
    json_t *description =
        json_pack("{ss si ss? ss si ss}", "system_name", system, "number_of_nodes", 1,
                  "host_processor_model_name", gpus ? record->machine.processor : chip,
                  "accelerator_model_name", gpus ? chip : "N/A", "accelerators_per_node", (int)gpus,
                  "framework", framework ? framework : "Paceline");
    char *text = description ? pace_json_dump(description, JSON_INDENT(2)) : NULL;
    json_decref(description);
    const pace_status status = write_text(folder.text, name.text, system_kind, text, error);
    free(text);
    return status;
}

typedef struct event_log {
    pace_pool pool;
    pace_list lines;
    double began; /* in whole milliseconds, so that a length of time is rounded once */
} event_log;

/* Takes over `value` and `metadata`. */
static void log_event(event_log *log, double seconds, const char *key, json_t *value,
                      json_t *metadata) {
    const char *type = strcmp(key, "run_start") == 0  ? "INTERVAL_START"
                       : strcmp(key, "run_stop") == 0 ? "INTERVAL_END"
                                                      : "POINT_IN_TIME";
    json_t *event = json_pack("{ss sI ss ss so so}", "namespace", "", "time_ms",
                              (json_int_t)llround(log->began + 1000 * seconds), "event_type", type,
                              "key", key, "value", value, "metadata", metadata);
    const char *text = pace_pool_keep(&log->pool, pace_json_dump(event, JSON_REAL_PRECISION(15)));
    pace_list_add(&log->pool, &log->lines, pace_pool_format(&log->pool, ":::MLLOG %s", text));
    json_decref(event);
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
    const file_name benchmark = name_for(record->workload.name);
    pace_path tree, results, name;
    PACE_TRY(pace_path_format(&tree, error, "%s/" LOGS, folder));
    PACE_TRY(write_text(tree.text, PACE_RETOLD_FILE, retold_kind, RETOLD_TEXT, error));
    PACE_TRY(write_system(tree.text, record, error));
    PACE_TRY(pace_path_format(&results, error, "%s/results/%s/%s", tree.text,
                              name_for(record->system.name).text, benchmark.text));
    PACE_TRY(pace_path_format(&name, error, "result_%.0f.txt", record->bench.run - 1));
    event_log log = {.began = round(1000 * began)};
    log_run(&log, record, benchmark.text);
    const char *text = pace_list_join(&log.pool, log.lines, "\n");
    const pace_status status =
        write_text(results.text, name.text, log_kind, log.pool.exhausted ? NULL : text, error);
    pace_pool_free(&log.pool);
    return status;
}

/* One log of MLPerf Training as a run record. What the log omits comes from its path:
 * ROUND/SUBMITTER/results/SYSTEM/BENCHMARK/result_*.txt */
#include "runs/import/mlperf/mlperf.h"

#include "runs/folder.h"

#include <stdlib.h>

typedef struct run_log {
    bool has_events, succeeded;
    pace_mllog_dialect dialect;
    double init, start, stop; /* Unix times */
    double global_batch;
    char benchmark[256];
    pace_mlperf_system used; /* as far as the log tells */
    json_t *history;
} run_log;

static const char wanted_keys[] = "init_start run_start run_stop eval_accuracy global_batch_size "
                                  "submission_benchmark submission_division submission_entry";

static bool take_event(void *context, const pace_mllog_event *event) {
    run_log *log = context;
    const double number = pace_json_loose_number(event->value);
    const char *text = json_string_value(event->value);
    log->has_events = true;
    log->dialect = event->dialect;
    if (pace_mllog_is(event, "init_start")) {
        log->init = fmin(log->init, event->seconds);
    } else if (pace_mllog_is(event, "run_start") && isnan(log->stop)) {
        log->start = event->seconds;
    } else if (pace_mllog_is(event, "run_stop") && isnan(log->stop)) {
        log->stop = event->seconds;
        log->succeeded = pace_mllog_succeeded(event);
    } else if (pace_mllog_is(event, "global_batch_size")) {
        log->global_batch = number;
    } else if (pace_mllog_is(event, "submission_benchmark") && text) {
        snprintf(log->benchmark, sizeof log->benchmark, "%s", text);
    } else if (pace_mllog_is(event, "submission_division") && text) {
        snprintf(log->used.division, sizeof log->used.division, "%s", text);
    } else if (pace_mllog_is(event, "submission_entry") && text) {
        pace_mlperf_entry_read(&log->used, text);
    } else if (pace_mllog_is(event, "eval_accuracy") && !isnan(number) &&
               event->seconds >= log->start) {
        pace_json_push(&log->history,
                       json_pack("{sf sf}", "seconds", event->seconds - log->start, "val", number));
    }
    return log->history != NULL;
}

static pace_status read_log(run_log *log, const char *path, pace_error *error) {
    PACE_TRY(pace_mllog_read(path, wanted_keys, take_event, log, error));
    if (!log->has_events)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s holds no MLPerf log lines", path);
    if (isnan(log->start) || isnan(log->stop))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is cut off: it has no %s", path,
                         isnan(log->start) ? "run_start" : "run_stop");
    if (log->stop <= log->start)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: run_stop is not after run_start", path);
    return PACE_OK;
}

/* What the path of a log says. */
typedef struct log_place {
    pace_path folder; /* absolute */
    pace_path system_folder;
    pace_path tree; /* the folder that holds the submitters */
    const char *benchmark;
    char round[16]; /* "v4.0", or empty */
} log_place;

/* Logs from v0.7 on do not name their round; the last "v4.0" in the path does. */
static void find_round(log_place *place, pace_mllog_dialect dialect, const char *path) {
    snprintf(place->round, sizeof place->round, "%s",
             dialect == PACE_MLLOG_V05   ? "v0.5"
             : dialect == PACE_MLLOG_V06 ? "v0.6"
                                         : "");
    for (const char *at = path + 1; dialect == PACE_MLLOG_V07 && *at; at++)
        if (pace_lower(at[0]) == 'v' && !pace_is_letter(at[-1]) && pace_is_digit(at[1]) &&
            at[2] == '.' && pace_is_digit(at[3]) && !pace_is_digit(at[4]))
            snprintf(place->round, sizeof place->round, "v%.3s", at + 1);
}

static pace_status find_place(log_place *place, const run_log *log, const char *path,
                              pace_error *error) {
    if (!realpath(pace_path_folder(path).text, place->folder.text))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot find the folder of %s", path);
    place->system_folder = pace_path_folder(place->folder.text);
    const pace_path results = pace_path_folder(place->system_folder.text);
    const pace_path submitter = pace_path_folder(results.text);
    const bool in_tree = strcmp(strrchr(results.text, '/'), "/results") == 0;
    place->benchmark = pace_path_name(place->folder.text);
    if (!in_tree && *log->benchmark && strcmp(log->benchmark, place->benchmark) != 0) {
        place->benchmark = log->benchmark; /* loose logs, in a folder named for their system */
        place->system_folder = place->folder;
    }
    place->tree =
        in_tree ? pace_path_folder(submitter.text) : pace_path_folder(place->system_folder.text);
    find_round(place, log->dialect, in_tree ? submitter.text : place->folder.text);
    return PACE_OK;
}

static pace_status read_handicap(double *factor, const log_place *place, pace_error *error) {
    pace_path path;
    json_auto_t *document = NULL;
    *factor = 1;
    PACE_TRY(pace_path_format(&path, error, "%s/scaling.json", place->folder.text));
    if (!pace_mlperf_find(&path))
        return PACE_OK;
    *factor = NAN;
    PACE_TRY(pace_json_read(&document, path.text, error));
    *factor = pace_json_loose_number(json_object_get(document, "scaling_factor"));
    if (*factor > 0)
        return PACE_OK;
    *factor = NAN;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no positive scaling_factor", path.text);
}

static pace_status read_joules(double *joules, const log_place *place, const char *path,
                               double seconds, double hosts, pace_error *error) {
    const char *name = pace_path_name(path);
    pace_path folder;
    PACE_TRY(pace_path_format(&folder, error, "%s/power/%.*s", place->folder.text,
                              (int)(strcasestr(name, ".txt") - name), name));
    return pace_mlperf_joules(joules, folder.text, seconds, hosts, error);
}

static void describe_workload(pace_record *record, const log_place *place, const char *division) {
    const bool open = strcasecmp(division, "open") == 0;
    char name[600];
    snprintf(name, sizeof name, "mlperf/%s/%.255s%s",
             *place->round ? place->round : "unknown-round", place->benchmark,
             open ? " (open division)" : "");
    record->workload.name = pace_record_text(record, name);
    record->workload.benchmark = pace_record_text(record, place->benchmark);
    record->workload.origin = pace_record_text(record, *place->round ? NULL : place->tree.text);
    record->workload.metric = "eval_accuracy";
}

/* A run may use fewer chips than it occupies, which only its log shows. */
static void describe_system(pace_record *record, const pace_mlperf_system *system,
                            const pace_mlperf_system *used) {
    const double listed = system->hosts * system->chips_per_host;
    const double logged = used->hosts * used->chips_per_host;
    const double chips = logged > 0 && !(logged > listed) ? logged : listed;
    const char *chip = chips == 0 ? system->processor : *system->chip ? system->chip : used->chip;
    record->system.name = pace_record_text(record, system->name);
    record->system.submitter = pace_record_text(record, system->submitter);
    record->system.chip = pace_record_text(record, chip);
    record->system.chips = chips;
    record->system.chips_occupied = fmax(listed, chips);
    record->system.hosts = isnan(system->hosts) ? used->hosts : system->hosts;
    record->system.framework = pace_record_text(record, system->framework);
}

static pace_status add_run(pace_collection *collection, const run_log *log, const char *path,
                           bool whole, pace_error *error) {
    log_place place;
    pace_mlperf_system system;
    const bool reached = whole && log->succeeded;
    const double seconds = reached ? log->stop - log->start : NAN;
    double handicap = NAN, joules = NAN;
    PACE_TRY(find_place(&place, log, path, error));
    const char *folder = place.folder.text;
    /* A fault in a file beside the logs leaves only that file's fields unknown. */
    pace_status status = pace_mlperf_system_read(&system, place.system_folder.text, error);
    PACE_TRY(pace_collection_skip(collection, status, folder, true, error));
    status = read_handicap(&handicap, &place, error);
    PACE_TRY(pace_collection_skip(collection, status, folder, true, error));
    status = reached ? read_joules(&joules, &place, path, seconds, system.hosts, error) : PACE_OK;
    PACE_TRY(pace_collection_skip(collection, status, folder, true, error));
    pace_index_add(&collection->pool, &collection->mlperf_systems,
                   pace_pool_format(&collection->pool, "%s", system.name), NULL);
    pace_record record = pace_record_new(PACE_KIND_MLPERF, reached ? PACE_RUN_REACHED
                                                           : whole ? PACE_RUN_MISSED
                                                                   : PACE_RUN_FAILED);
    describe_workload(&record, &place, *system.division ? system.division : log->used.division);
    describe_system(&record, &system, &log->used);
    record.seconds.to_target = seconds;
    record.seconds.startup = log->start - log->init;
    record.joules = joules;
    record.energy.covers = "hosts and switches";
    record.global_batch = log->global_batch;
    record.history = pace_record_hold(&record, json_incref(log->history));
    record.mlperf.present = true;
    record.mlperf.folder = pace_record_text(&record, folder);
    record.mlperf.dropped = strcmp(place.benchmark, "unet3d") == 0 ? 4 : 1;
    record.mlperf.handicap = handicap;
    return pace_collection_add(collection, &record, path, error);
}

/* A log that is cut off is listed as skipped, and also counts as a failed run. */
static pace_status read_result(pace_collection *collection, pace_import_file *file,
                               pace_error *error) {
    const char *path = file->path;
    run_log log = {.init = NAN,
                   .start = NAN,
                   .stop = NAN,
                   .global_batch = NAN,
                   .used = {.hosts = NAN, .chips_per_host = NAN},
                   .history = json_array()};
    pace_status status = log.history ? read_log(&log, path, error) : PACE_OUT_OF_MEMORY(error);
    const bool whole = status == PACE_OK;
    if (!whole && log.has_events)
        status = pace_collection_skip(collection, status, path, true, error);
    if (status == PACE_OK)
        status = add_run(collection, &log, path, whole, error);
    json_decref(log.history);
    return status;
}

static bool is_log_name(const char *name) {
    return PACE_MATCHES(name, "result_*.txt", "result_*.txt.*");
}

static bool accepts(const pace_import_file *file) {
    return is_log_name(file->name);
}

static bool is_results_folder(const char *name, bool is_folder) {
    return is_folder && strcmp(name, "results") == 0;
}

static bool is_no_sidecar(const char *name, bool is_folder) {
    return is_folder || !PACE_MATCHES(name, "entry.json*", "scaling.json*");
}

static bool is_no_log_sidecar(const char *name, bool is_folder) {
    return is_folder ? strcmp(name, "power") != 0
                     : is_no_sidecar(name, false) && !PACE_MATCHES(name, "*.log");
}

/* A submitter's folder also holds code and system descriptions, which are not searched. */
static pace_import_filter *filter_for(const char *folder, struct dirent *const *entries,
                                      int count) {
    if (pace_folder_holds(folder, "results") &&
        (pace_folder_holds(folder, "systems") || pace_folder_holds(folder, "code")))
        return is_results_folder;
    for (int i = 0; i < count; i++)
        if (is_log_name(entries[i]->d_name))
            return is_no_log_sidecar;
    return is_no_sidecar;
}

const pace_importer pace_mlperf_importer = {"mlperf", accepts, read_result,
                                            .filter_for = filter_for};

/* One log of MLPerf Training as a run record. What the log omits comes from its path:
 * ROUND/SUBMITTER/results/SYSTEM/BENCHMARK/result_*.txt */
#include "runs/import/mlperf/mlperf.h"

#include "base/monitor.h"
#include "runs/folder.h"
#include "runs/metric.h"

#include <stdlib.h>

/* What the path of a log says. */
typedef struct log_place {
    pace_path folder; /* absolute */
    pace_path system_folder;
    pace_path tree; /* the folder that holds the submitters */
    const char *benchmark;
    double round; /* 4.0 for v4.0, or NaN */
} log_place;

/* Logs from v0.7 on do not name their round; the last "v4.0" in the path does. */
static double find_round(const pace_mlperf_log *log, const char *path) {
    if (log->has_events && log->dialect != PACE_MLLOG_V07)
        return log->dialect == PACE_MLLOG_V05 ? 0.5 : 0.6;
    double round = NAN;
    for (const char *at = path + 1; *at; at++)
        if (pace_lower(at[0]) == 'v' && !pace_is_letter(at[-1]) && pace_is_digit(at[1]) &&
            at[2] == '.' && pace_is_digit(at[3]) && !pace_is_digit(at[4]))
            round = (10 * (at[1] - '0') + at[3] - '0') / 10.0;
    return round;
}

static pace_status find_place(log_place *place, const pace_mlperf_log *log, const char *path,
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
    place->round = find_round(log, in_tree ? submitter.text : place->folder.text);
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

static void name_workload(pace_record *record) {
    char round[16] = "unknown-round", name[600];
    const int tenths = isnan(record->mlperf.round) ? -1 : (int)lround(10 * record->mlperf.round);
    if (tenths >= 0)
        snprintf(round, sizeof round, "v%d.%d", tenths / 10, tenths % 10);
    snprintf(name, sizeof name, "mlperf/%s/%.255s%s", round,
             pace_text_or_empty(record->workload.benchmark),
             record->mlperf.open ? " (open division)" : "");
    record->workload.name = pace_record_text(record, name);
}

static void describe_workload(pace_record *record, const log_place *place, const char *division) {
    record->mlperf.present = true;
    record->mlperf.folder = pace_record_text(record, place->folder.text);
    record->mlperf.dropped = strcmp(place->benchmark, "unet3d") == 0 ? 4 : 1;
    record->mlperf.round = place->round;
    record->mlperf.open = strcasecmp(division, "open") == 0;
    record->workload.benchmark = pace_record_text(record, place->benchmark);
    record->workload.origin =
        pace_record_text(record, isnan(place->round) ? place->tree.text : NULL);
    record->workload.metric = "eval_accuracy";
    record->workload.direction = pace_mlperf_direction(place->benchmark);
    name_workload(record);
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

static const char no_events[] = "its log holds no events";

static pace_status add_run(pace_collection *collection, const pace_mlperf_log *log,
                           const log_place *place, const char *path, bool whole,
                           pace_error *error) {
    pace_mlperf_system system;
    const bool reached = whole && log->run.succeeded;
    const double seconds = reached ? log->run.stop - log->run.start : NAN;
    double handicap = NAN, joules = NAN;
    const char *folder = place->folder.text;
    /* A fault in a file beside the logs leaves only that file's fields unknown. */
    pace_status status = pace_mlperf_system_read(&system, place->system_folder.text, error);
    PACE_TRY(pace_collection_skip(collection, status, folder, true, error));
    status = read_handicap(&handicap, place, error);
    PACE_TRY(pace_collection_skip(collection, status, folder, true, error));
    status = reached ? read_joules(&joules, place, path, seconds, system.hosts, error) : PACE_OK;
    PACE_TRY(pace_collection_skip(collection, status, folder, true, error));
    if (log->has_events)
        pace_index_add(&collection->pool, &collection->mlperf_systems,
                       pace_pool_format(&collection->pool, "%s", system.name), NULL);
    pace_record record = pace_record_new(PACE_KIND_MLPERF, reached ? PACE_RUN_REACHED
                                                           : whole ? PACE_RUN_MISSED
                                                                   : PACE_RUN_FAILED);
    record.reason = log->has_events ? NULL : no_events;
    describe_workload(&record, place, *system.division ? system.division : log->used.division);
    describe_system(&record, &system, &log->used);
    record.seconds.to_target = seconds;
    record.seconds.startup = pace_positive(log->run.start - fmin(log->run.init, log->launch));
    record.samples = pace_mlperf_samples(log, place->benchmark, &record.workload.unit);
    record.samples_per_second = record.samples / seconds;
    record.joules = joules;
    record.energy.covers = "hosts and switches";
    record.global_batch = log->global_batch;
    record.history = pace_record_hold(&record, json_incref(log->history));
    record.mlperf.handicap = handicap;
    return pace_collection_add(collection, &record, path, error);
}

/* Its trees look the same, but they also time many models at once, and have rounds of their own. */
static bool is_hpc(const char *benchmark) {
    return pace_cell_is_one_of(pace_cell_of(benchmark), "cosmoflow deepcam oc20 openfold");
}

static void free_log(pace_mlperf_log *log) {
    json_decref(log->history);
}

/* A log that is cut off or empty is listed as skipped, and also counts as a failed run. */
static pace_status read_result(pace_collection *collection, pace_import_file *file,
                               pace_error *error) {
    const char *path = file->path;
    PACE_CLEANUP(free_log) pace_mlperf_log log = {0};
    log_place place;
    file->is_result = file->named;
    const pace_status status = pace_mlperf_log_read(&log, path, error);
    if (!log.has_events && !PACE_MATCHES(file->name, "result_*[0-9].txt", "result_*[0-9].txt.gz"))
        return status;
    PACE_TRY(find_place(&place, &log, path, error));
    if (is_hpc(place.benchmark) || is_hpc(log.benchmark))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s holds results of MLPerf HPC; only those of MLPerf Training are read",
                         pace_path_folder(path).text);
    file->is_result = true;
    PACE_TRY(pace_collection_skip(collection, status, path, true, error));
    if (log.run.attempts > 1)
        pace_note(collection->monitor, "%s holds %lld attempts; the last one counts", path,
                  (long long)log.run.attempts);
    return add_run(collection, &log, &place, path, status == PACE_OK, error);
}

/* A log that ends early may lack what tells which result it belongs to. */
static void join_result(pace_record *run, const pace_record *whole) {
    pace_system *system = &run->system;
    run->workload.benchmark = pace_record_text(run, whole->workload.benchmark);
    run->workload.origin = pace_record_text(run, whole->workload.origin);
    run->workload.direction = whole->workload.direction;
    run->mlperf.round = whole->mlperf.round;
    *system = whole->system;
    const char **texts[] = {&system->name, &system->submitter, &system->chip, &system->framework};
    for (size_t i = 0; i < PACE_COUNT(texts); i++)
        *texts[i] = pace_record_text(run, *texts[i]);
}

/* The logs of one folder are one result, in one division. Without any events it is none. */
static void settle_results(pace_collection *collection, bool *kept, pace_pool *scratch) {
    const pace_records *records = &collection->records;
    pace_index folders = {0};
    for (int64_t i = 0; i < records->count; i++) {
        const pace_record *run = &records->items[i];
        if (run->mlperf.folder && !run->stored)
            pace_index_add(scratch, &folders, run->mlperf.folder, run);
    }
    for (int64_t i = 0; i < folders.count; i++) {
        const pace_list runs = folders.groups[i].members;
        const pace_record *best = NULL;
        bool open = false;
        for (int64_t j = 0; j < runs.count; j++) {
            const pace_record *run = runs.items[j];
            best = run->reason != no_events && (!best || run->status < best->status) ? run : best;
            open |= run->mlperf.open;
        }
        for (int64_t j = 0; j < runs.count; j++) {
            pace_record *run = runs.items[j];
            kept[run - records->items] &= best != NULL;
            if (best && run != best && run->status == PACE_RUN_FAILED)
                join_result(run, best);
            run->mlperf.open = open;
            name_workload(run);
        }
    }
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
                                            .filter_for = filter_for, .finish = settle_results};

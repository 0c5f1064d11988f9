/* The public calls, and the way through a suite's workloads. */
#include "base/monitor.h"
#include "io/json.h"
#include "suite/group.h"
#include "suite/summary.h"

#include <stdlib.h>

enum { RESULT_FORMAT = 1 };

struct pace_bench_result {
    char *json, *summary;
};

/* Takes over `document`, which is NULL if memory ran out. */
static pace_status make_result(pace_bench_result **out, json_t *document,
                               char *(*summarise)(const json_t *document), pace_error *error) {
    pace_bench_result *result = document ? calloc(1, sizeof *result) : NULL;
    if (result)
        *result =
            (pace_bench_result){pace_json_dump(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)),
                                summarise(document)};
    json_decref(document);
    if (!result || !result->json || !result->summary) {
        pace_bench_free(result);
        return PACE_OUT_OF_MEMORY(error);
    }
    *out = result;
    return PACE_OK;
}

/* Native jobs share this process. Each would find room for itself before any had touched its
 * memory, and the system would then kill the whole suite. The last record is of one job alone. */
static pace_status check_room(const pace_suite_run *run, int jobs, pace_error *error) {
    if (jobs == 1 || run->workers)
        return PACE_OK;
    const double alone = fmax(0, run->records.items[run->saved - 1].peak_bytes);
    char what[32];
    snprintf(what, sizeof what, "%d copies at once", jobs);
    return pace_memory_check(pace_times(jobs, (int64_t)alone), what, error);
}

static pace_status run_group(pace_suite_run *run, const pace_benchmark *benchmark, int jobs,
                             double solo_seconds, pace_error *error) {
    const int64_t first = run->saved;
    pace_job_group *group = pace_allocate(1, sizeof *group, "the workload", error);
    if (!group)
        return PACE_ERROR_MEMORY;
    *group = (pace_job_group){run, benchmark, jobs, solo_seconds};
    pace_status status = pace_ranks_agree(run->ranks, pace_group_open(group, error), error);
    status = status ? status : check_room(run, jobs, error);
    status = status ? status : pace_group_time(group, error);
    if (pace_ranks_is_main(run->ranks) && status != PACE_INTERRUPTED)
        status = pace_group_add_score(group, first, status, error);
    pace_group_free(group);
    free(group);
    return status;
}

/* Runs it alone, and then as many times at once as --jobs asks for. */
static pace_status run_workload(pace_suite_run *run, const pace_benchmark *benchmark,
                                pace_error *error) {
    const int jobs = (int)run->options.jobs;
    const int64_t first = run->saved;
    pace_note(run->options.monitor, "%s%s%s", benchmark->name, *benchmark->about ? ": " : "",
              benchmark->about);
    PACE_TRY(pace_ranks_agree(run->ranks, run_group(run, benchmark, 1, NAN, error), error));
    if (jobs == 1)
        return PACE_OK;
    double seconds = 0;
    for (int64_t i = first; i < run->saved; i++)
        seconds += run->records.items[i].seconds.total;
    pace_note(run->options.monitor, "%s: %d copies at once", benchmark->name, jobs);
    return run_group(run, benchmark, jobs, seconds / (double)(run->saved - first), error);
}

static pace_status run_suite(pace_suite_run *run, pace_error *error) {
    const pace_monitor *monitor = run->options.monitor;
    PACE_TRY(pace_ranks_agree(run->ranks, pace_suite_run_prepare(run, error), error));
    if (run->ranks && !run->options.only)
        pace_note(monitor, "under a launcher only the allreduce runs; the other workloads measure "
                           "one whole machine, so start them without it");
    pace_status outcome = PACE_OK;
    for (const pace_benchmark *b = run->suite->benchmarks; b->name; b++) {
        if (!run->chosen[b - run->suite->benchmarks])
            continue;
        PACE_TRY(pace_suite_run_start_workers(run, error));
        pace_error own;
        const pace_status status = run_workload(run, b, &own);
        if (status == PACE_INTERRUPTED)
            return PACE_FAIL(error, status, "interrupted during %s", b->name);
        if (status != PACE_OK && outcome == PACE_OK)
            outcome = PACE_FAIL(error, status, "%s has no score: %s", b->name, own.message);
        if (status != PACE_OK)
            pace_note(monitor, "  no score: %s", own.message);
        if (status == PACE_ERROR_STALLED)
            return status;
    }
    return outcome;
}

/* The system and the warnings are written as a record has them. */
static json_t *result_json(const pace_suite_run *run) {
    pace_record record = pace_record_new(PACE_KIND_BENCH, PACE_RUN_FINISHED);
    pace_bench_describe_system(&record, run, 1);
    json_t *shared = pace_record_to_json(&record);
    json_t *result = json_pack(
        "{si ss ss so sO sO sO so}", "format", RESULT_FORMAT, "suite", run->suite->name, "version",
        run->suite->prefix, "folder", pace_json_text(run->folder.path.text), "system",
        json_object_get(shared, "system"), "warnings", json_object_get(shared, "warnings"),
        "scores", run->scores, "runs", pace_records_to_json(&run->records));
    json_decref(shared);
    pace_record_free(&record);
    return result;
}

pace_status pace_bench(pace_bench_result **out, const pace_bench_options *options,
                       pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    *out = NULL;
    pace_suite_run run = {.folder.lock = -1};
    PACE_TRY(pace_options_copy(&run.options, sizeof run.options, options, error));
    PACE_TRY(
        pace_ranks_meet(&run.ranks, &run.options.monitor, &run.quiet, run.options.rank, error));
    pace_status status = run_suite(&run, error);
    pace_ranks_close(run.ranks, status);
    if (json_array_size(run.scores) > 0) {
        const pace_status made =
            make_result(out, result_json(&run), pace_summarise_result, status ? NULL : error);
        status = status ? status : made;
    }
    pace_suite_run_free(&run);
    return status;
}

static json_t *suite_json(const pace_suite *suite) {
    json_t *workloads = json_array();
    for (const pace_benchmark *b = suite->benchmarks; b->name; b++)
        pace_json_push(&workloads, json_pack("{ss ss ss? ss?}", "name", b->name, "about", b->about,
                                             "data", b->data, "model", b->model));
    return json_pack("{ss ss ss sI so}", "name", suite->name, "about", suite->about, "version",
                     suite->prefix, "runs", (json_int_t)suite->runs, "workloads", workloads);
}

pace_status pace_bench_list(pace_bench_result **out, pace_error *error) {
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    *out = NULL;
    json_t *suites = json_array();
    for (const pace_suite *suite = pace_suites; suite->about; suite++)
        pace_json_push(&suites, suite_json(suite));
    return make_result(out, json_pack("{si so}", "format", RESULT_FORMAT, "suites", suites),
                       pace_summarise_suites, error);
}

const char *pace_bench_json(const pace_bench_result *result) {
    return result->json;
}

const char *pace_bench_summary(const pace_bench_result *result) {
    return result->summary;
}

void pace_bench_free(pace_bench_result *result) {
    if (!result)
        return;
    free(result->json);
    free(result->summary);
    free(result);
}

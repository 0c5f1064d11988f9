/* The way through a suite's workloads. */
#include "base/monitor.h"
#include "suite/group.h"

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
    PACE_CLEANUP(pace_group_free) pace_job_group group = {run, benchmark, jobs, solo_seconds};
    pace_status status = pace_ranks_agree(run->ranks, pace_group_open(&group, error), error);
    status = status ? status : check_room(run, jobs, error);
    status = status ? status : pace_group_time(&group, error);
    if (pace_ranks_is_main(run->ranks) && status != PACE_INTERRUPTED)
        return pace_group_add_score(&group, first, status, error);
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

pace_status pace_bench(pace_bench_result **out, const pace_bench_options *options,
                       pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    *out = NULL;
    PACE_CLEANUP(pace_suite_run_free) pace_suite_run run = {.folder.lock = -1};
    PACE_TRY(pace_options_copy(&run.options, sizeof run.options, options, error));
    PACE_TRY(
        pace_ranks_meet(&run.ranks, &run.options.monitor, &run.quiet, run.options.rank, error));
    const pace_status status = run_suite(&run, error);
    pace_ranks_close(run.ranks, status);
    if (json_array_size(run.scores) == 0)
        return status;
    const pace_status made = pace_suite_run_result(out, &run, status ? NULL : error);
    return status ? status : made;
}

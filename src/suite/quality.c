/* Timing whole runs, each from its own seed: to a target, or to a fixed end. */
#include "base/monitor.h"
#include "io/json.h"
#include "suite/crew.h"

#include <math.h>

static pace_status train_and_validate(pace_lane *lane, int64_t end, double start,
                                      pace_error *error) {
    pace_timing *timing = &lane->timing;
    while (lane->step < end)
        PACE_TRY(pace_lane_turn(lane, end, timing, error));
    PACE_TRY(pace_lane_validate(lane, error));
    const double seconds = pace_clock() - start, target = lane->crew->benchmark->target;
    if (target > 0 && timing->score >= target)
        timing->to_target = seconds;
    json_t *entry = json_array_get(timing->history, json_array_size(timing->history) - 1);
    return json_object_set_new(entry, "seconds", json_real(seconds)) ? PACE_OUT_OF_MEMORY(error)
                                                                     : PACE_OK;
}

static pace_status run_whole(pace_lane *lane, pace_error *error) {
    const pace_benchmark *benchmark = lane->crew->benchmark;
    const double start = pace_clock();
    PACE_TRY(pace_lane_open(lane, error));
    const int64_t epoch_steps = lane->runner->epoch_steps;
    const int64_t last = pace_benchmark_last_step(benchmark, epoch_steps);
    const int64_t between = benchmark->validation_steps ? benchmark->validation_steps : epoch_steps;
    while (lane->step < last && isnan(lane->timing.to_target))
        PACE_TRY(train_and_validate(lane, pace_min(lane->step + between, last), start, error));
    lane->timing.total = pace_clock() - start;
    return pace_lane_check(lane, error);
}

/* What only a process's first run pays for: lazy imports, loading and tuning kernels, and weights
 * that are not yet in the page cache. Nothing that this step learns is kept. */
static pace_status rehearse(pace_lane *lane, pace_error *error) {
    PACE_TRY(pace_lane_open(lane, error));
    PACE_TRY(pace_lane_turn(lane, 1, NULL, error));
    pace_lane_close(lane);
    return PACE_OK;
}

/* Adds the run's record to `*records`. */
static pace_status time_run(pace_crew *crew, json_t **records, pace_error *error) {
    const pace_bench_options *options = &crew->course->options;
    const pace_timing *timing = &crew->lanes->timing;
    const pace_status status = pace_crew_time(crew, run_whole, error);
    for (int i = 0; i < crew->count; i++)
        pace_lane_close(&crew->lanes[i]); /* off the meter, as it is off the clock */
    PACE_TRY(status);
    pace_note(options->monitor, "  run %lld of %lld: %s %.4f after %s", (long long)crew->run,
              (long long)options->runs, pace_benchmark_metric(crew->benchmark), timing->score,
              pace_seconds_label(timing->total).text);
    *records = pace_json_append(*records, pace_crew_record(crew, NULL));
    return PACE_OK;
}

/* Each run is its own check, and may have taken long, so it is kept at once. One that misses or
 * diverges counts by MLPerf's rule. */
static pace_status time_to_target(pace_crew *crew, pace_error *error) {
    const json_t *kept = crew->course->records;
    for (; crew->run <= crew->course->options.runs; crew->run++) {
        const double began = pace_unix_time();
        const size_t place = json_array_size(kept);
        json_t *records = json_array();
        pace_status status = time_run(crew, &records, error);
        status = pace_crew_conclude(crew, records, status, error);
        if (json_array_size(kept) == place || (status && status != PACE_ERROR_DIVERGED))
            return status;
        if (crew->count == 1)
            PACE_TRY(pace_logs_write(crew->course, json_array_get(kept, place), began, error));
    }
    return PACE_OK;
}

pace_status pace_time_quality(pace_crew *crew, pace_error *error) {
    pace_status status = pace_crew_each(crew, "warming up", rehearse, error);
    if (status == PACE_OK && crew->benchmark->target > 0)
        return time_to_target(crew, error);
    json_t *records = json_array();
    for (int64_t run = 1; run <= crew->course->options.runs && status == PACE_OK; run++) {
        crew->run = run;
        status = time_run(crew, &records, error);
    }
    return pace_crew_conclude(crew, records, status, error);
}

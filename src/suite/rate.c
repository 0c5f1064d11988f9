/* Timing a workload's steady state. Runs last for a time, not for a number of steps, so that they
 * mean as much on a large machine as on a small one. */
#include "base/monitor.h"
#include "suite/crew.h"

/* The first stretch meets cold caches and unprepared kernels, and may take any time. What follows
 * it gives the clocks time to settle. */
static pace_status warm_up(pace_lane *lane, pace_error *error) {
    const int64_t stretch = lane->crew->benchmark->stretch;
    while (lane->step < stretch)
        PACE_TRY(pace_lane_turn(lane, stretch, NULL, error));
    const double until = pace_clock() + lane->crew->course->suite->run_seconds / 4;
    while (lane->step < 2 * stretch)
        PACE_TRY(pace_lane_turn(lane, 2 * stretch, NULL, error));
    while (pace_clock() < until)
        PACE_TRY(pace_lane_turn(lane, INT64_MAX, NULL, error));
    return PACE_OK;
}

/* A TGN's steps grow heavier through its log, so only whole epochs' worth of them compare. */
static pace_status time_laps(pace_lane *lane, pace_error *error) {
    pace_crew *crew = lane->crew;
    pace_timing *timing = &lane->timing;
    const int64_t lap = crew->benchmark->lap ? crew->benchmark->lap : lane->runner->epoch_steps;
    do {
        const int64_t left = lap - timing->steps % lap;
        const bool single = lap == 1 && crew->course->suite->run_seconds > 0;
        PACE_TRY(pace_lane_turn(lane, single ? INT64_MAX : lane->step + left, timing, error));
    } while (timing->steps % lap != 0 || timing->train < crew->course->suite->run_seconds);
    /* A copy that stopped now would leave the others a machine to themselves. */
    for (crew->busy--; crew->busy > 0;)
        PACE_TRY(pace_lane_turn(lane, INT64_MAX, NULL, error));
    return PACE_OK;
}

static pace_status make_runs(pace_crew *crew, json_t *records, pace_error *error) {
    PACE_TRY(pace_crew_each(crew, "starting", pace_lane_open, error));
    pace_inputs_discard(&crew->inputs); /* so that not even a kill leaves them behind */
    PACE_TRY(pace_crew_each(crew, "warming up", warm_up, error));
    for (int64_t run = 1; run <= crew->course->options.runs; run++) {
        crew->run = run;
        PACE_TRY(pace_crew_time(crew, time_laps, error));
        if (json_array_append_new(records, pace_crew_record(crew, NULL)) != 0)
            return PACE_OUT_OF_MEMORY(error);
        if (!pace_benchmark_trains(crew->benchmark) || run == crew->course->options.runs)
            PACE_TRY(pace_crew_each(crew, "checking", pace_lane_check, error));
    }
    return PACE_OK;
}

pace_status pace_time_rate(pace_crew *crew, pace_error *error) {
    json_t *records = json_array(), *record = NULL;
    pace_status status = records ? make_runs(crew, records, error) : PACE_OUT_OF_MEMORY(error);
    for (size_t i = 0; status == PACE_OK && (record = json_array_get(records, i)); i++)
        if (json_object_set_new(json_object_get(record, "bench"), "check",
                                pace_lane_check_json(crew->lanes)) != 0)
            status = PACE_OUT_OF_MEMORY(error);
    return pace_crew_conclude(crew, records, status, error);
}

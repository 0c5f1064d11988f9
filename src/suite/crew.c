#include "suite/crew.h"

#include "base/monitor.h"
#include "io/json.h"
#include "meter/stolen.h"
#include "ops/team.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Long enough that starting a turn and waiting for a device cost nothing that shows. */
static const double turn_seconds = 0.25;

enum { MOST_TURN_STEPS = 10000 };

/* Only the first lane runs on the calling thread, so only it may call back. Progress without a
 * stage just asks whether to go on. */
static bool on_progress(void *context, const pace_progress *progress) {
    const pace_lane *lane = context;
    pace_crew *crew = lane->crew;
    if (lane == crew->lanes &&
        pace_report_progress(crew->course->options.monitor,
                             progress->stage ? *progress : crew->shown, NULL) != PACE_OK)
        crew->stopping = true;
    return !crew->stopping;
}

static pace_status load_twin(pace_lane *lane, pace_error *error) {
    const pace_crew *crew = lane->crew;
    return pace_twin_load(&crew->course->workers[lane - crew->lanes], crew->benchmark,
                          &lane->monitor, error);
}

pace_status pace_crew_open(pace_crew *crew, pace_course *course, const pace_benchmark *benchmark,
                           int count, pace_error *error) {
    *crew = (pace_crew){course, benchmark, .solo_seconds = NAN, .run = 1, .stolen = NAN};
    crew->lanes = pace_allocate(count, sizeof *crew->lanes, "the jobs", error);
    if (!crew->lanes)
        return PACE_ERROR_MEMORY;
    crew->count = count;
    for (pace_lane *lane = crew->lanes; lane < crew->lanes + count; lane++)
        *lane = (pace_lane){crew, {NULL, on_progress, lane}, .timing.score = NAN};
    if (course->workers)
        PACE_TRY(pace_crew_each(crew, "importing", load_twin, error));
    PACE_TRY(pace_inputs_prepare(&crew->inputs, benchmark, course->options.monitor, error));
    crew->peak_is_ours = pace_peak_bytes_reset();
    return PACE_OK;
}

void pace_crew_free(pace_crew *crew) {
    for (int i = 0; i < crew->count; i++) {
        pace_lane_close(&crew->lanes[i]);
        json_decref(crew->lanes[i].timing.history);
    }
    free(crew->lanes);
    pace_inputs_discard(&crew->inputs);
}

static void *run_lane(void *context) {
    pace_lane *lane = context;
    lane->status = lane->crew->phase(lane, &lane->error);
    if (lane->status != PACE_OK)
        lane->crew->stopping = true;
    return NULL;
}

static void wait_for(pace_crew *crew, const pace_lane *lane) {
    for (;;) {
        const double due = pace_unix_time() + turn_seconds;
        const struct timespec until = {(time_t)due, (long)(1e9 * (due - floor(due)))};
        if (pthread_timedjoin_np(lane->thread, NULL, &until) == 0)
            return;
        on_progress(crew->lanes, &crew->shown);
    }
}

/* A failure comes before the stops that it caused in other lanes. */
static pace_status outcome_of(const pace_crew *crew, pace_error *error) {
    for (const pace_lane *lane = crew->lanes; lane < crew->lanes + crew->count; lane++)
        if (lane->status != PACE_OK && lane->status != PACE_INTERRUPTED)
            return PACE_FAIL(error, lane->status, "%s", lane->error.message);
    return crew->stopping ? PACE_FAIL(error, PACE_INTERRUPTED, "interrupted") : PACE_OK;
}

pace_status pace_crew_each(pace_crew *crew, const char *stage,
                           pace_status (*phase)(pace_lane *lane, pace_error *error),
                           pace_error *error) {
    snprintf(crew->stage, sizeof crew->stage, "%s", stage);
    crew->shown = (pace_progress){crew->stage, pace_benchmark_unit(crew->benchmark), .loss = NAN};
    crew->phase = phase;
    crew->stopping = false;
    crew->busy = crew->count;
    int started = 1, failure = 0;
    while (started < crew->count && !failure) {
        failure =
            pthread_create(&crew->lanes[started].thread, NULL, run_lane, &crew->lanes[started]);
        started += !failure;
    }
    if (failure)
        crew->stopping = true;
    else
        run_lane(crew->lanes);
    for (int i = 1; i < started; i++)
        wait_for(crew, &crew->lanes[i]);
    return failure
               ? PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot start a job: %s", strerror(failure))
               : outcome_of(crew, error);
}

/* The GPUs that the twins are on, as far as the meter knows them by their ids. */
static uint64_t gpus_in_use(const pace_crew *crew) {
    const pace_course *course = crew->course;
    uint64_t all = 0;
    for (int i = 0; course->workers && i < crew->count; i++) {
        const char *id = pace_json_text_at(course->workers[i].facts, "id");
        uint64_t own = 0;
        if (id && pace_gpus_choose(course->gpus, id, &own, NULL) == PACE_OK)
            all |= own;
    }
    return all;
}

pace_status pace_crew_time(pace_crew *crew,
                           pace_status (*phase)(pace_lane *lane, pace_error *error),
                           pace_error *error) {
    for (pace_lane *lane = crew->lanes; lane < crew->lanes + crew->count; lane++) {
        json_decref(lane->timing.history);
        lane->timing =
            (pace_timing){.total = NAN, .to_target = NAN, .score = NAN, .history = json_array()};
        if (!lane->timing.history)
            return PACE_OUT_OF_MEMORY(error);
    }
    char stage[sizeof crew->stage];
    snprintf(stage, sizeof stage, "run %d of %d", (int)crew->run, (int)crew->course->options.runs);
    const pace_meter_setup setup = {pace_machine_root(), crew->course->gpus,
                                    .chosen_gpus = gpus_in_use(crew)};
    pace_meter *meter = NULL;
    pace_status status = pace_meter_start(&meter, &setup, error);
    const pace_ticks before = pace_ticks_read(pace_machine_root());
    status = status ? status : pace_crew_each(crew, stage, phase, error);
    crew->stolen = pace_stolen_share(before, pace_ticks_read(pace_machine_root()));
    if (status == PACE_OK)
        pace_meter_read(meter, &crew->energy);
    pace_meter_free(meter);
    return status;
}

void pace_lane_close(pace_lane *lane) {
    if (lane->runner)
        lane->runner->free(lane->runner);
    lane->runner = NULL;
    lane->step = 0;
    lane->step_seconds = INFINITY;
}

pace_status pace_lane_open(pace_lane *lane, pace_error *error) {
    const pace_crew *crew = lane->crew;
    const pace_course *course = crew->course;
    const pace_benchmark *benchmark = crew->benchmark;
    const pace_runner_setup setup = {
        benchmark,
        &crew->inputs,
        {.seed = benchmark->job ? 0 : (uint64_t)crew->run,
         .precision = course->options.precision,
         .isa = course->isa,
         .threads = (int)course->options.threads,
         .cores =
             (int)pace_min(pace_max(course->cluster.cores / crew->count, 1), PACE_MOST_THREADS),
         .monitor = &lane->monitor},
        course->workers ? &course->workers[lane - crew->lanes] : NULL};
    pace_lane_close(lane);
    PACE_TRY((setup.worker                           ? pace_twin_open
              : benchmark->kind == PACE_BENCH_MATRIX ? pace_matrix_open
              : benchmark->kind == PACE_BENCH_MEMORY
                  ? pace_memory_open
                  : pace_native_open)(&lane->runner, &setup, error));
    lane->facts = *lane->runner;
    return PACE_OK;
}

/* A turn crosses neither an epoch's end nor that of a stretch whose loss is checked. */
static pace_range next_steps(const pace_lane *lane, int64_t end) {
    const int64_t step = lane->step, stretch = lane->crew->benchmark->stretch;
    const double fitting = fmin(MOST_TURN_STEPS, fmax(1, turn_seconds / lane->step_seconds));
    end = pace_min(end, step + (int64_t)fitting);
    if (lane->runner->epoch_steps > 0)
        end = pace_min(end, pace_round_up(step + 1, lane->runner->epoch_steps));
    if (step < PACE_STRETCHES * stretch)
        end = pace_min(end, pace_round_up(step + 1, stretch));
    return (pace_range){step, end};
}

pace_status pace_lane_turn(pace_lane *lane, int64_t end, pace_timing *timing, pace_error *error) {
    pace_crew *crew = lane->crew;
    const pace_range steps = next_steps(lane, end);
    const int64_t stretch = crew->benchmark->stretch;
    pace_work work = {0};
    const double start = pace_clock();
    PACE_TRY(lane->runner->advance(lane->runner, steps, &work, error));
    const double seconds = pace_clock() - start;
    lane->facts = *lane->runner;
    lane->step = steps.end;
    lane->step_seconds = seconds / (double)(steps.end - steps.begin);
    if (!isfinite(work.loss) || !(work.samples > 0))
        return PACE_FAIL(error, PACE_ERROR_DIVERGED, "the loss is not a number by step %s",
                         pace_grouped(lane->step).text);
    if (steps.begin < PACE_STRETCHES * stretch) {
        lane->stretches[steps.begin / stretch].samples += work.samples;
        lane->stretches[steps.begin / stretch].loss += work.loss;
    }
    if (timing) {
        timing->steps += steps.end - steps.begin;
        timing->samples += work.samples;
        timing->train += seconds;
    }
    if (lane == crew->lanes) {
        crew->shown.done += llround(work.samples);
        crew->shown.loss = pace_benchmark_trains(crew->benchmark) ? work.loss / work.samples : NAN;
    }
    return pace_report_progress(&lane->monitor, (pace_progress){0}, error);
}

pace_status pace_lane_validate(pace_lane *lane, pace_error *error) {
    double score = NAN;
    PACE_TRY(lane->runner->validate(lane->runner, &score, error));
    lane->facts = *lane->runner;
    if (!isfinite(score))
        return PACE_FAIL(error, PACE_ERROR_DIVERGED, "the validation's score is not a number");
    pace_timing *timing = &lane->timing;
    timing->score = fmax(timing->score, score);
    json_t *entry = json_pack("{sI sI sf}", "step", (json_int_t)lane->step, "samples",
                              (json_int_t)timing->samples, "val", score);
    return json_array_append_new(timing->history, entry) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_crew_conclude(pace_crew *crew, json_t *records, pace_status status,
                               pace_error *error) {
    pace_course *course = crew->course;
    const bool leads = pace_course_leads(course);
    if (status == PACE_OK && !records)
        status = PACE_OUT_OF_MEMORY(error);
    /* A wish to stop and a file that is missing say nothing of the machine. A failure to write the
     * record must not hide the one that it reports. */
    if (leads && status != PACE_OK && status != PACE_INTERRUPTED && status != PACE_ERROR_INPUT &&
        status != PACE_ERROR_USAGE)
        pace_course_keep(course, pace_crew_record(crew, error->message), NULL);
    for (size_t i = 0; leads && status == PACE_OK && i < json_array_size(records); i++)
        status = pace_course_keep(course, json_incref(json_array_get(records, i)), error);
    json_decref(records);
    return status;
}

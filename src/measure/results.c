#include "measure/results.h"

#include "base/memory.h"
#include "io/json.h"
#include "io/shell.h"
#include "measure/verdict.h"
#include "runs/masking.h"
#include "runs/run.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { USEFUL_BOUND = 16 << 20 };

/* The copies of a trial together. A lone command is a group of one. */
typedef struct group {
    const pace_trial *trial;
    const pace_request *request;
    pace_verdict *verdicts;
    const pace_copy *worst; /* which gives the group its status, and stands for its quality */
    const pace_verdict *verdict;
    pace_verdict mean;
    double user_seconds, system_seconds, paused_seconds; /* of the mean copy */
    double longest, longest_measured;
    int64_t peak_bytes;
    bool peak_is_a_bound;
} group;

/* A command that ends before the first look leaves only the kernel's mark. Where that is inherited
 * it is a bound from above, which is worth giving while it is small. */
static void take_peak(group *all, const pace_copy *copy) {
    const pace_child_usage *usage = &copy->child.usage;
    const bool bounds =
        usage->inherited && copy->footprint.peak_bytes == 0 && usage->largest_bytes < USEFUL_BOUND;
    all->peak_bytes = pace_max(all->peak_bytes, copy->footprint.peak_bytes);
    if (bounds || !usage->inherited)
        all->peak_bytes = pace_max(all->peak_bytes, usage->largest_bytes);
    all->peak_is_a_bound |= bounds;
}

static void judge_all(group *all) {
    const pace_trial *trial = all->trial;
    const double share = 1.0 / trial->count;
    for (int i = 0; i < trial->count; i++) {
        const pace_copy *copy = &trial->copies[i];
        const pace_verdict verdict = all->verdicts[i] = pace_judge(trial->session, copy);
        if (i == 0 || verdict.outcome > all->verdict->outcome) {
            all->worst = copy;
            all->verdict = &all->verdicts[i];
        }
        all->mean.seconds += share * verdict.seconds;
        all->mean.measured_seconds += share * verdict.measured_seconds;
        all->mean.to_target += share * verdict.to_target;
        all->mean.samples += verdict.samples; /* divided below, so that whole stays whole */
        all->mean.rate += share * verdict.rate;
        all->user_seconds += share * copy->child.usage.user_seconds;
        all->system_seconds += share * copy->child.usage.system_seconds;
        all->paused_seconds += share * copy->child.paused_seconds;
        all->longest = fmax(all->longest, verdict.seconds);
        all->longest_measured = fmax(all->longest_measured, verdict.measured_seconds);
        take_peak(all, copy);
    }
    all->mean.samples /= trial->count;
}

static bool is_projected(const group *all) {
    return all->verdict->outcome == PACE_OUTCOME_PROJECTED;
}

/* Null for a run without one. */
static json_t *metric_json(const group *all) {
    const pace_measure_options *options = &all->request->options;
    const pace_watch *watch = &all->worst->watch;
    if (!options->metric && !options->has_target && watch->readings.seen == 0)
        return json_null();
    return pace_json_text(options->metric_name ? options->metric_name
                          : options->metric    ? "quality"
                                               : "eval_accuracy");
}

static json_t *workload_json(const group *all, const char *name) {
    const pace_watch *watch = &all->worst->watch;
    json_t *metric = metric_json(all);
    const char *direction = json_is_null(metric)   ? NULL
                            : watch->setup.falling ? "falling"
                                                   : "rising";
    const double target = pace_log_decides(watch) ? watch->mlperf.target : watch->setup.target;
    return json_pack("{ss sn so so ss? so}", "name", name, "data_sha256", "metric", metric,
                     "target", pace_json_measured(target), "direction", direction, "unit",
                     pace_json_text(all->request->options.unit));
}

static json_t *command_json(const group *all, int64_t place) {
    static const char *const stops[] = {NULL, "target", "duration", "interrupted"};
    const pace_copy *copy = all->worst;
    const int status = copy->child.wait_status;
    json_t *words = pace_words_json((const char *const *)copy->words);
    return json_pack("{so sI sI so so ss?}", "words", words, "place", (json_int_t)place, "run",
                     (json_int_t)all->trial->run, "exit_status",
                     WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : json_null(), "signal",
                     pace_json_count(WIFSIGNALED(status) ? WTERMSIG(status) : 0), "stopped",
                     stops[copy->stop]);
}

static json_t *seconds_json(const group *all) {
    /* Beside a projected total, the processor time of a part would mislead. */
    const double whole = is_projected(all) ? NAN : 1;
    return json_pack("{sf sn so so so so sf}", "total",
                     is_projected(all) ? all->mean.seconds : all->mean.measured_seconds, "train",
                     "to_target", pace_json_measured(all->mean.to_target), "cpu",
                     pace_json_measured(whole * (all->user_seconds + all->system_seconds)), "user",
                     pace_json_measured(whole * all->user_seconds), "system",
                     pace_json_measured(whole * all->system_seconds), "suspended",
                     all->paused_seconds);
}

/* A projection goes on at the power of its steady part, not that of its start-up. */
static double joules_of(const group *all) {
    const pace_trial *trial = all->trial;
    double joules = trial->energy.joules;
    if (is_projected(all)) {
        const double watts = pace_series_rate_since(&trial->joules, all->verdict->steady.since);
        joules += (isnan(watts) ? joules / all->longest_measured : watts) *
                  (all->longest - all->longest_measured);
    }
    return joules / trial->count;
}

static json_t *energy_json(const pace_trial *trial) {
    json_t *energy = pace_energy_json(&trial->energy);
    if (!trial->energy.rough || json_object_set_new(energy, "rough", json_true()) == 0)
        return energy;
    json_decref(energy);
    return NULL;
}

static json_t *quality_json(const group *all) {
    json_t *metric = metric_json(all), *val = json_null();
    if (all->worst->watch.readings.seen > 0)
        val = json_pack("{sf}", json_string_value(metric), all->worst->watch.best.value);
    json_decref(metric);
    return json_pack("{so sn}", "val", val, "test");
}

static int by_time(const void *a, const void *b) {
    const pace_point *first = a, *second = b;
    return first->seconds != second->seconds
               ? (first->seconds > second->seconds) * 2 - 1
               : (first->order > second->order) - (first->order < second->order);
}

static json_t *point_json(pace_point point) {
    return pace_json_omit(json_pack("{sf sf so}", "seconds", point.seconds, "val", point.value,
                                    "samples", pace_json_number(point.samples)),
                          "samples");
}

/* However far the readings were thinned, the best one and the first at the target are there. */
static json_t *history_json(const pace_watch *watch) {
    pace_point points[PACE_MOST_POINTS + 2];
    int count = watch->readings.count;
    memcpy(points, watch->readings.points, count * sizeof *points);
    if (count > 0)
        points[count++] = watch->best;
    if (!isnan(watch->crossing.seconds))
        points[count++] = watch->crossing;
    qsort(points, count, sizeof *points, by_time);
    json_t *history = json_array();
    for (int i = 0; i < count; i++)
        if (i == 0 || points[i].order != points[i - 1].order)
            history = pace_json_append(history, point_json(points[i]));
    return history;
}

static json_t *projection_json(const group *all) {
    if (!is_projected(all))
        return json_null();
    const pace_series *counts = &all->worst->watch.counts;
    const pace_point last = counts->points[counts->count - 1];
    const pace_steady steady = all->verdict->steady;
    const double done = last.value - all->verdict->done_before;
    return json_pack(
        "{sf so so so sf sf so}",                                                             //
        "measured_seconds", all->mean.measured_seconds,                                       //
        "measured_samples", pace_json_number(done),                                           //
        "measured_cpu_seconds", pace_json_measured(all->user_seconds + all->system_seconds),  //
        "measured_joules", pace_json_measured(all->trial->energy.joules / all->trial->count), //
        "startup_seconds", fmax(0, last.seconds - done / steady.rate),                        //
        "steady_seconds", last.seconds - steady.since,                                        //
        "drift", pace_json_measured(steady.drift));
}

static json_t *jobs_json(const group *all, double solo) {
    const int count = all->trial->count;
    if (count == 1)
        return json_null();
    pace_job_copy copies[PACE_MOST_JOBS];
    for (int i = 0; i < count; i++) {
        const pace_verdict *verdict = &all->verdicts[i];
        copies[i] = (pace_job_copy){pace_outcome_name(verdict->outcome),
                                    verdict->outcome <= PACE_OUTCOME_PROJECTED, verdict->seconds,
                                    verdict->to_target};
    }
    return pace_jobs_json(copies, count, solo, all->mean.samples);
}

static json_t *mlperf_json(const pace_watched_mlperf *log) {
    if (isnan(log->started))
        return json_null();
    return json_pack("{ss? so sb}", "benchmark", *log->benchmark ? log->benchmark : NULL, "seconds",
                     pace_json_measured(log->stopped - log->started), "succeeded", log->succeeded);
}

/* As far as this meter sees. pace_results_finish completes it. */
static json_t *system_json(const pace_machine *machine) {
    return json_pack("{si si si sI}", "chips", machine->chips, "hosts", 1, "ranks", 1, "packages",
                     (json_int_t)machine->packages);
}

static bool has_lost_events(const pace_trial *trial) {
    bool lost = false;
    for (int i = 0; i < trial->count; i++)
        lost |= trial->copies[i].watch.exhausted;
    return lost;
}

static json_t *record_of(const group *all, pace_results_setup setup) {
    const pace_trial *trial = all->trial;
    json_t *warnings = json_array();
    for (int i = 0; i < trial->count; i++)
        pace_warn_of_copy(warnings, all->request, &trial->copies[i], &all->verdicts[i]);
    if (json_array_size(trial->gpus) == 0 && pace_meter_saw_stranger_start(trial->meter))
        pace_warn(warnings, "a process outside the command took up a GPU; if it works for the "
                            "command, as one that Docker starts does, add --gpus");
    const char *reason = all->verdict->reason.message;
    json_t *record =
        pace_record_begin(pace_outcome_name(all->verdict->outcome), *reason ? reason : NULL);
    json_t *rest = json_pack(
        "{so sO so sO so so so so so so so sn so so sO so so so so so}",                   //
        "workload", workload_json(all, setup.workload),                                    //
        "settings", trial->variant->settings,                                              //
        "system", system_json(&all->request->machine),                                     //
        "machine", all->request->description,                                              //
        "command", command_json(all, setup.place),                                         //
        "samples", pace_json_number(all->mean.samples),                                    //
        "seconds", seconds_json(all),                                                      //
        "samples_per_second", pace_json_measured(all->mean.rate),                          //
        "peak_bytes", pace_json_count(all->peak_bytes),                                    //
        "joules", pace_json_measured(joules_of(all)),                                      //
        "energy", energy_json(trial),                                                      //
        "dollars",                                                                         //
        "estimated", all->peak_is_a_bound ? json_pack("[s]", "peak_bytes") : json_array(), //
        "warnings", warnings,                                                              //
        "gpus", trial->gpus,                                                               //
        "projection", projection_json(all),                                                //
        "jobs", jobs_json(all, setup.solo_seconds),                                        //
        "mllog", mlperf_json(&all->worst->watch.mlperf),                                   //
        "quality", quality_json(all),                                                      //
        "history", history_json(&all->worst->watch));
    pace_json_omit(rest, "projection jobs mllog");
    if (json_object_update_new(record, rest) == 0 && !has_lost_events(trial) &&
        pace_record_mask(record))
        return record;
    json_decref(record);
    return NULL;
}

json_t *pace_results_measured(const pace_trial *trial, pace_results_setup setup) {
    group all = {.trial = trial,
                 .request = &trial->session->request,
                 .verdicts = calloc(trial->count, sizeof *all.verdicts)};
    if (!all.verdicts)
        return NULL;
    judge_all(&all);
    json_t *record = all.verdict ? record_of(&all, setup) : NULL;
    free(all.verdicts);
    return record;
}

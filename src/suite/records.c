/* The record of a run. Both engines get theirs here, so all that names the work is the same. */
#include "io/json.h"
#include "meter/stolen.h"
#include "runs/jobs.h"
#include "suite/crew.h"

#include <math.h>
#include <string.h>

/* The lanes together. Times are a mean copy's, for the workload's job if it has one. */
typedef struct totals {
    pace_job_copy copies[PACE_MOST_JOBS];
    const pace_lane *worst; /* which stands for the quality */
    double samples, steps, train, total, to_target;
    double measured_samples, measured_seconds;
    double longest;
    int64_t threads, host_bytes;
    double hours; /* of the whole machine, that are one copy's share */
} totals;

static const char *status_of(const pace_benchmark *benchmark, double to_target) {
    return benchmark->target == 0 ? "finished" : isnan(to_target) ? "missed" : "reached";
}

static void add_up(totals *all, const pace_crew *crew) {
    const pace_benchmark *benchmark = crew->benchmark;
    *all = (totals){.worst = crew->lanes};
    for (int i = 0; i < crew->count; i++) {
        const pace_lane *lane = &crew->lanes[i];
        const pace_timing *timing = &lane->timing;
        const double scale = benchmark->job ? (double)benchmark->job / timing->samples : 1;
        const double total = benchmark->job ? scale * timing->train : timing->total;
        const char *status = status_of(benchmark, timing->to_target);
        all->copies[i] =
            (pace_job_copy){status, strcmp(status, "missed") != 0, total, timing->to_target};
        all->worst = timing->score < all->worst->timing.score ? lane : all->worst;
        all->samples += scale * timing->samples / crew->count;
        all->steps += scale * (double)timing->steps / crew->count;
        all->train += scale * timing->train / crew->count;
        all->total += total / crew->count;
        all->to_target += timing->to_target / crew->count;
        all->measured_samples += timing->samples / crew->count;
        all->measured_seconds += timing->train / crew->count;
        all->longest = fmax(all->longest, total);
        all->threads += lane->facts.threads;
        all->host_bytes = pace_max(all->host_bytes, lane->facts.host_bytes);
    }
    /* In a steady state a copy that is done makes way for the next, and none waits for the last. */
    all->hours = (benchmark->job ? all->total : all->longest) / crew->count / 3600;
    if (!crew->course->workers && crew->peak_is_ours)
        all->host_bytes = pace_peak_bytes() / crew->count;
}

static bool shares_device(const pace_course *course, int copy, int other) {
    return json_equal(json_object_get(course->workers[copy].facts, "device"),
                      json_object_get(course->workers[other].facts, "device"));
}

static bool is_first_on_device(const pace_course *course, int copy) {
    for (int earlier = 0; earlier < copy; earlier++)
        if (shares_device(course, copy, earlier))
            return false;
    return true;
}

static bool is_on_accelerator(const pace_course *course) {
    const char *device =
        course->workers ? pace_json_text_at(course->workers->facts, "device") : NULL;
    return device && strcmp(device, "cpu") != 0;
}

/* Clouds sell one chip in many sizes, and a GPU in many hosts. Under the chip's name alone they
 * would be one system, whose runs are pooled or picked from. */
static json_t *name_json(const pace_course *course, const char *chip) {
    const pace_cluster *cluster = &course->cluster;
    if (course->options.system || cluster->count > 1)
        return pace_json_text(course->options.system ? course->options.system : chip);
    const bool accelerated = is_on_accelerator(course);
    char name[512];
    snprintf(name, sizeof name, "%s (%d core%s%s%s)", chip, cluster->cores,
             cluster->cores > 1 ? "s" : "", accelerated ? " of " : "",
             accelerated ? cluster->chip : "");
    return pace_json_text(name);
}

json_t *pace_system_json(const pace_course *course, int copies, int64_t threads) {
    const pace_cluster *cluster = &course->cluster;
    const json_t *facts = course->workers ? course->workers->facts : NULL;
    const bool accelerated = is_on_accelerator(course);
    const char *chip = accelerated ? pace_json_text_at(facts, "chip") : cluster->chip;
    int chips = accelerated ? 0 : cluster->chips;
    bool mixed = false;
    for (int copy = 0; accelerated && copy < copies; copy++) {
        chips += is_first_on_device(course, copy);
        mixed |= !json_equal(json_object_get(facts, "chip"),
                             json_object_get(course->workers[copy].facts, "chip"));
    }
    char name[256];
    snprintf(name, sizeof name, "%s%s", chip, mixed ? " and others" : "");
    return json_pack("{so so si si si so ss? sO* so}", "name", name_json(course, name), "chip",
                     pace_json_text(name), "chips", chips, "hosts", cluster->hosts, "ranks",
                     cluster->count, "threads", pace_json_count(accelerated ? 0 : threads), "isa",
                     course->workers ? NULL : pace_isa_name(course->isa), "framework",
                     json_object_get(facts, "framework"), "dollars_per_hour",
                     pace_json_measured(course->options.price > 0 ? course->options.price : NAN));
}

/* As `measure` lists them. */
static json_t *gpus_json(const pace_crew *crew) {
    const pace_course *course = crew->course;
    json_t *list = json_array();
    for (int copy = 0; list && is_on_accelerator(course) && copy < crew->count; copy++) {
        int64_t bytes = 0;
        for (int other = 0; other < crew->count; other++)
            bytes += shares_device(course, copy, other) * crew->lanes[other].facts.device_bytes;
        const json_t *facts = course->workers[copy].facts;
        if (is_first_on_device(course, copy))
            list = pace_json_append(list, json_pack("{sO? sO? ss so}", "name",
                                                    json_object_get(facts, "chip"), "id",
                                                    json_object_get(facts, "id"), "found_by",
                                                    "flag", "peak_bytes", pace_json_count(bytes)));
    }
    return list;
}

static json_t *workload_json(const pace_crew *crew) {
    const pace_benchmark *b = crew->benchmark;
    const char *prefix = crew->course->suite->prefix;
    char name[128];
    snprintf(name, sizeof name, "%s/%s", prefix, b->shared_name ? b->shared_name : b->name);
    return json_pack("{ss ss? ss? so ss sb}", "name", name, "data_sha256",
                     *crew->inputs.sha256 ? crew->inputs.sha256 : NULL, "metric",
                     pace_benchmark_metric(b), "target",
                     pace_json_measured(b->target > 0 ? b->target : NAN), "unit",
                     pace_benchmark_unit(b), "ceiling", !pace_benchmark_trains(b));
}

static json_t *settings_json(const pace_crew *crew) {
    const pace_benchmark *b = crew->benchmark;
    const pace_runner *facts = &crew->lanes->facts;
    const bool has_precision = facts->threads > 0 && b->kind != PACE_BENCH_MEMORY;
    return json_pack("{ss so ss? sI so ss? so}", "engine",
                     crew->course->workers ? "torch" : "native", "batch", pace_json_count(b->batch),
                     "precision", has_precision ? facts->bf16 ? "bf16" : "fp32" : NULL, "seed",
                     (json_int_t)(b->job ? 0 : crew->run), "lr",
                     pace_json_measured(b->learning_rate > 0 ? b->learning_rate : NAN), "model",
                     b->model, "jobs", pace_json_count(crew->count > 1 ? crew->count : 0));
}

static json_t *warnings_json(const pace_crew *crew) {
    json_t *list = json_copy(crew->course->warnings);
    if (!(crew->stolen >= PACE_MUCH_STOLEN))
        return list;
    char text[128];
    snprintf(text, sizeof text,
             "a hypervisor took %.0f%% of the processors' time, so a quieter host would be faster",
             100 * crew->stolen);
    return pace_json_append(list, json_string(text));
}

/* What a run has, however it ended. */
static json_t *identity_json(const pace_crew *crew, const totals *all) {
    const pace_course *course = crew->course;
    const pace_benchmark *b = crew->benchmark;
    const int64_t parameters =
        b->reference ? b->reference->parameters : crew->lanes->facts.parameters;
    return json_pack("{so so so sO s{ss? sb} so so s{ss ss sI so so} so}",                        //
                     "workload", workload_json(crew),                                             //
                     "settings", settings_json(crew),                                             //
                     "system", pace_system_json(course, crew->count, all->threads / crew->count), //
                     "machine", course->machine,                                                  //
                     "data", "name", b->data, "generated", !b->data && pace_benchmark_trains(b),  //
                     "parameters", pace_json_count(parameters),                                   //
                     "global_batch", pace_json_count(b->batch),                                   //
                     "bench", "suite", course->suite->name, "name", b->name, "run",
                     (json_int_t)crew->run, "check", pace_lane_check_json(all->worst), //
                     "stolen", pace_json_measured(crew->stolen),                       //
                     "warnings", warnings_json(crew));
}

static json_t *estimated_json(const pace_crew *crew, double joules, double dollars) {
    const bool scaled = crew->benchmark->job > 0;
    json_t *list = scaled ? json_pack("[ss]", "seconds.total", "seconds.train") : json_array();
    if (!isnan(joules) && (scaled || crew->energy.rough))
        list = pace_json_append(list, json_string("joules"));
    return !isnan(dollars) && scaled ? pace_json_append(list, json_string("dollars")) : list;
}

static json_t *figures_json(const pace_crew *crew, const totals *all) {
    const pace_benchmark *b = crew->benchmark;
    const pace_energy *energy = &crew->energy;
    const double price = crew->course->options.price;
    const double dollars = price > 0 ? price * all->hours : NAN;
    const double joules = b->job ? energy->joules / energy->seconds * all->hours * 3600
                                 : energy->joules / crew->count;
    return json_pack("{sI sI s{sf sf so} sf so so so so so so}",                       //
                     "steps", (json_int_t)llround(all->steps),                         //
                     "samples", (json_int_t)llround(all->samples),                     //
                     "seconds", "total", all->total, "train", all->train, "to_target", //
                     pace_json_measured(all->to_target),                               //
                     "samples_per_second", all->samples / all->train,                  //
                     "peak_bytes", pace_json_count(all->host_bytes),                   //
                     "gpus", gpus_json(crew),                                          //
                     "joules", pace_json_measured(joules),                             //
                     "energy", pace_energy_json(energy),                               //
                     "dollars", pace_json_measured(dollars),                           //
                     "estimated", estimated_json(crew, joules, dollars));
}

static int add_particulars(json_t *record, const pace_crew *crew, const totals *all) {
    const pace_benchmark *b = crew->benchmark;
    const pace_timing *worst = &all->worst->timing;
    int failed = json_object_update_new(
        record, b->job ? json_pack("{s{sf sf} s{sn sn} s[]}", "projection", "measured_seconds",
                                   all->measured_seconds, "measured_samples", all->measured_samples,
                                   "quality", "val", "test", "history")
                       : json_pack("{s{s{sf} sn} sO}", "quality", "val", pace_benchmark_metric(b),
                                   worst->score, "test", "history", worst->history));
    if (crew->count > 1)
        failed |= json_object_set_new(
            record, "jobs",
            pace_jobs_json(all->copies, crew->count, crew->solo_seconds, all->samples));
    return failed;
}

json_t *pace_crew_record(const pace_crew *crew, const char *failure) {
    totals all;
    add_up(&all, crew);
    json_t *record =
        pace_record_begin(failure ? "failed" : status_of(crew->benchmark, all.to_target), failure);
    int failed = json_object_update_new(record, identity_json(crew, &all));
    if (failure)
        failed |=
            json_object_update_new(record, json_pack("{s{sn sn sn} sn}", "seconds", "total",
                                                     "train", "to_target", "samples_per_second"));
    else
        failed |= json_object_update_new(record, figures_json(crew, &all)) ||
                  add_particulars(record, crew, &all);
    if (crew->benchmark->target > 0) /* the rule: without the fastest and the slowest run */
        failed |= json_object_set_new(record, "mlperf",
                                      json_pack("{si si}", "dropped", 1, "handicap", 1));
    if (!failed)
        return record;
    json_decref(record);
    return NULL;
}

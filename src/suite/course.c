/* From the options to the last workload's score. */
#include "base/monitor.h"
#include "meter/description.h"
#include "models/options.h"
#include "runs/compare/comparison.h"
#include "runs/jobs.h"
#include "suite/crew.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RUNS = 1000 };

static const double idle_below = 0.05; /* of a GPU's time */

static pace_status settle(pace_course *course, pace_error *error) {
    pace_bench_options *o = &course->options;
    const bool native = o->engine == PACE_ENGINE_NATIVE;
    PACE_TRY(pace_suite_find(&course->suite, o->suite, error));
    PACE_TRY(pace_isa_choose(&course->isa, error));
    PACE_TRY(pace_settle_count(&o->runs, "--runs", o->runs, course->suite->runs, MOST_RUNS, error));
    PACE_TRY(pace_settle_count(&o->jobs, "--jobs", o->jobs, 1, PACE_MOST_JOBS, error));
    const struct {
        bool holds;
        const char *rule;
    } rules[] = {
        {native || o->engine == PACE_ENGINE_TORCH, "--engine can be native or torch"},
        {!native || !o->device || strcmp(o->device, "cpu") == 0,
         "the native engine runs on the processor; add --engine torch for another --device"},
        {!native || !o->python, "--python is for --engine torch"},
        {!course->ranks || (native && o->jobs == 1),
         "under a launcher only the allreduce runs, which takes neither --engine torch nor --jobs"},
        {o->price >= 0 && isfinite(o->price), "--price must be a positive number"},
        {!o->system || *o->system, "--system is empty"},
    };
    for (size_t i = 0; i < PACE_COUNT(rules); i++)
        if (!rules[i].holds)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s", rules[i].rule);
    const bool twins_decide = !native && o->precision == PACE_PRECISION_BF16;
    return pace_check_hardware(o->threads, twins_decide ? PACE_PRECISION_AUTO : o->precision,
                               course->isa, error);
}

/* Also brings back any that an earlier workload has lost. */
static pace_status start_workers(pace_course *course, pace_error *error) {
    const pace_bench_options *options = &course->options;
    const char *named = getenv("PACELINE_PYTHON");
    const pace_monitor *monitor = options->monitor;
    for (int copy = 0; course->workers && copy < options->jobs; copy++) {
        pace_worker *worker = &course->workers[copy];
        if (pace_worker_is_running(worker))
            continue;
        pace_worker_end(worker);
        worker->python = options->python ? options->python : named && *named ? named : "python3";
        worker->copy = copy;
        PACE_TRY(
            pace_worker_start(worker, options->device ? options->device : "cuda", monitor, error));
    }
    return PACE_OK;
}

static pace_status warn_of_accelerator(pace_course *course, pace_error *error) {
    const char *device =
        course->workers ? pace_json_text_at(course->workers->facts, "device") : "cpu";
    for (int i = 0; i < course->gpus->count && !course->ranks && strcmp(device, "cpu") == 0; i++) {
        const pace_gpu *gpu = &course->gpus->list[i];
        pace_gpu_reading reading;
        if (gpu->holds_processor)
            continue;
        pace_gpu_read(course->gpus, i, &reading);
        pace_error warning;
        pace_error_set(&warning,
                       "this measures only the processor, and leaves %s %s unused; --engine torch "
                       "--device cuda measures that",
                       reading.busy >= idle_below ? "a busy" : "an idle", gpu->name);
        pace_note(course->options.monitor, "%s", warning.message);
        return json_array_append_new(course->warnings, json_string(warning.message))
                   ? PACE_OUT_OF_MEMORY(error)
                   : PACE_OK;
    }
    return PACE_OK;
}

static pace_status look_around(pace_course *course, pace_error *error) {
    const char *root = pace_machine_root();
    PACE_TRY(pace_cluster_gather(&course->cluster, course->ranks, error));
    PACE_TRY(pace_gpus_open(&course->gpus, root, true, error));
    course->machine = pace_machine_json(&course->cluster.ranks[0].machine, course->gpus, root);
    course->warnings = json_array();
    course->records = json_array();
    course->scores = json_array();
    if (!course->machine || !course->warnings || !course->records || !course->scores)
        return PACE_OUT_OF_MEMORY(error);
    if (course->options.engine == PACE_ENGINE_TORCH &&
        !(course->workers =
              pace_allocate(course->options.jobs, sizeof(pace_worker), "the jobs", error)))
        return PACE_ERROR_MEMORY;
    PACE_TRY(start_workers(course, error));
    if (!course->ranks && course->options.threads == 0)
        pace_cluster_note_binding(&course->cluster, course->options.monitor);
    return warn_of_accelerator(course, error);
}

static bool holds_bench(const char *path, const void *context) {
    (void)context;
    return !pace_folder_holds(path, PACE_RECORD_FILE);
}

/* Nothing is made on the disk until all that can be refused has been. */
static pace_status prepare(pace_course *course, bool *chosen, pace_error *error) {
    const pace_bench_options *options = &course->options;
    PACE_TRY(settle(course, error));
    PACE_TRY(pace_suite_choose(chosen, course->suite, options->only,
                               pace_ranks_count(course->ranks), error));
    char name[64];
    const bool usual = course->suite == pace_suites;
    snprintf(name, sizeof name, "bench%s%s%s%s", usual ? "" : "-", usual ? "" : course->suite->name,
             options->engine == PACE_ENGINE_TORCH ? "-torch" : "", course->ranks ? "-ranks" : "");
    const pace_folder_request request = {options->out,       name,        false,
                                         options->overwrite, holds_bench, .use = PACE_FOR_BENCH};
    if (pace_course_leads(course))
        PACE_TRY(pace_folder_check(&request, error));
    PACE_TRY(look_around(course, error));
    if (!pace_course_leads(course))
        return PACE_OK;
    PACE_TRY(pace_folder_claim(&course->folder, &request, error));
    return pace_logs_check(course->folder.path.text, error);
}

pace_status pace_course_keep(pace_course *course, json_t *record, pace_error *error) {
    const size_t place = json_array_size(course->records) + 1;
    if (json_object_set_new(json_object_get(record, "bench"), "place",
                            json_integer((json_int_t)place)) != 0) {
        json_decref(record);
        return PACE_OUT_OF_MEMORY(error);
    }
    pace_run *run = NULL;
    PACE_TRY(pace_run_make(&run, record, "", error));
    record = run->json;
    pace_status status = pace_folder_member(&run->folder, &course->folder, (int64_t)place,
                                            pace_json_text_at(record, "bench.name"), error);
    status = status ? status : pace_folder_make(run->folder.text, error);
    if (status == PACE_OK)
        status = place == 1 ? pace_folder_replace_records(&course->folder, run, error)
                            : pace_run_write(run, error);
    if (status == PACE_OK && place == 1)
        status = pace_logs_clear(course->folder.path.text, error);
    if (status == PACE_OK && json_array_append(course->records, record) != 0)
        status = PACE_OUT_OF_MEMORY(error);
    pace_run_free(run);
    return status;
}

/* The records from `first` on, by the very rule by which `compare` will score them. */
static pace_status measure_row(pace_row *row, pace_pool *pool, pace_records *typed,
                               const json_t *records, size_t first, pace_error *error) {
    const int64_t count = (int64_t)(json_array_size(records) - first);
    *row = (pace_row){.runs = pace_pool_take(pool, count, sizeof(json_t *)),
                      .run_count = count,
                      .settings = json_object_get(json_array_get(records, first), "settings")};
    if (!row->runs)
        return PACE_OUT_OF_MEMORY(error);
    for (size_t i = first; i < json_array_size(records); i++) {
        pace_record record;
        PACE_TRY(pace_record_from_json(&record, json_array_get(records, i), "", error));
        const pace_status status = pace_records_add(typed, &record, error);
        pace_record_free(&record);
        PACE_TRY(status);
    }
    for (int64_t i = 0; i < count; i++)
        row->runs[i] = &typed->items[i];
    PACE_TRY(pace_row_measure(row, pool, error));
    if (row->outcome != PACE_TIMED)
        return PACE_FAIL(error, PACE_MISSED, "%lld of %lld runs missed the target of %g",
                         (long long)row->failed, (long long)count, row->runs[0]->workload.target);
    return PACE_OK;
}

static json_t *figures_json(const pace_row *row) {
    const json_t *run = row->runs[0]->stored;
    double device_bytes = NAN, stolen = NAN;
    for (int64_t i = 0; i < row->run_count; i++)
        stolen = fmax(stolen, row->runs[i]->bench.stolen);
    for (size_t i = 0; i < json_array_size(json_object_get(run, "gpus")); i++)
        device_bytes =
            fmax(device_bytes, pace_json_number_at(json_array_get(json_object_get(run, "gpus"), i),
                                                   "peak_bytes"));
    return json_pack(
        "{sI sI sf so so so so so so so so so sO?}", "runs", (json_int_t)row->run_count, "missed",
        (json_int_t)row->failed, "seconds", row->seconds.value, "score_seconds",
        pace_json_measured(row->score_seconds), "deviation", pace_json_measured(row->deviation),
        "samples_per_second", pace_json_measured(row->samples_per_second), "quality",
        pace_json_measured(row->quality), "peak_bytes", pace_json_number(round(row->peak_bytes)),
        "device_bytes", pace_json_number(device_bytes), "joules", pace_json_measured(row->joules),
        "dollars", pace_json_measured(row->dollars), "stolen", pace_json_measured(stolen),
        "precision", pace_json_at(run, "settings.precision"));
}

/* Adds the workload's entry to the scores, and passes on its `status` unless that was good. */
static pace_status add_score(pace_crew *crew, size_t first, pace_status status, pace_error *error) {
    pace_course *course = crew->course;
    const pace_benchmark *b = crew->benchmark;
    pace_pool pool = {0};
    pace_row row = {0};
    pace_records typed = {0};
    status = status ? status : measure_row(&row, &pool, &typed, course->records, first, error);
    json_t *score = json_pack("{ss si sb ss? ss ss? so so sb}", "name", b->name, "jobs",
                              crew->count, "scored", status == PACE_OK, "reason",
                              status ? error->message : NULL, "unit", pace_benchmark_unit(b),
                              "metric", pace_benchmark_metric(b), "job", pace_json_count(b->job),
                              "target", pace_json_measured(b->target > 0 ? b->target : NAN),
                              "generated", !b->data && pace_benchmark_trains(b));
    int failed = status == PACE_OK && json_object_update_new(score, figures_json(&row));
    failed |= failed ? 0 : json_array_append(course->scores, score);
    json_decref(score);
    pace_pool_free(&pool);
    pace_records_free(&typed);
    return failed && status == PACE_OK ? PACE_OUT_OF_MEMORY(error) : status;
}

static double mean_total(const json_t *records, size_t first) {
    double sum = 0;
    for (size_t i = first; i < json_array_size(records); i++)
        sum += pace_json_number_at(json_array_get(records, i), "seconds.total");
    return sum / (double)(json_array_size(records) - first);
}

/* Native copies share this process. Each would find room for itself before any had touched its
 * memory, and the system would then kill the whole suite. The last record is of one alone. */
static pace_status check_room(const pace_course *course, int copies, pace_error *error) {
    const json_t *alone = json_array_get(course->records, json_array_size(course->records) - 1);
    if (copies == 1 || course->workers)
        return PACE_OK;
    char what[32];
    snprintf(what, sizeof what, "%d copies at once", copies);
    return pace_memory_check(
        pace_times(copies, json_integer_value(json_object_get(alone, "peak_bytes"))), what, error);
}

/* `*seconds` comes with a lone run's time if `copies` are several, and gets this one's. */
static pace_status run_workload(pace_course *course, const pace_benchmark *benchmark, int copies,
                                double *seconds, pace_error *error) {
    const size_t first = json_array_size(course->records);
    pace_crew *crew = pace_allocate(1, sizeof *crew, "the workload", error);
    if (!crew)
        return PACE_ERROR_MEMORY;
    if (copies > 1)
        pace_note(course->options.monitor, "%s: %d copies at once", benchmark->name, copies);
    else
        pace_note(course->options.monitor, "%s%s%s", benchmark->name, *benchmark->about ? ": " : "",
                  benchmark->about);
    pace_status status = pace_ranks_agree(
        course->ranks, pace_crew_open(crew, course, benchmark, copies, error), error);
    status = status ? status : check_room(course, copies, error);
    crew->solo_seconds = *seconds;
    if (status == PACE_OK)
        status = (benchmark->kind == PACE_BENCH_ALLREDUCE ? pace_time_allreduce
                  : benchmark->job                        ? pace_time_rate
                                                          : pace_time_quality)(crew, error);
    if (pace_course_leads(course) && status != PACE_INTERRUPTED)
        status = add_score(crew, first, status, error);
    *seconds = mean_total(course->records, first);
    pace_crew_free(crew);
    free(crew);
    return status;
}

static pace_status run_chosen(pace_course *course, const bool *chosen, pace_error *error) {
    pace_status outcome = PACE_OK;
    for (const pace_benchmark *benchmark = course->suite->benchmarks; benchmark->name;
         benchmark++) {
        if (!*chosen++)
            continue;
        PACE_TRY(start_workers(course, error));
        pace_error own;
        double seconds = NAN;
        pace_status status = pace_ranks_agree(
            course->ranks, run_workload(course, benchmark, 1, &seconds, &own), &own);
        if (status == PACE_OK && course->options.jobs > 1)
            status = run_workload(course, benchmark, (int)course->options.jobs, &seconds, &own);
        if (status == PACE_INTERRUPTED)
            return PACE_FAIL(error, status, "interrupted during %s", benchmark->name);
        if (status != PACE_OK && outcome == PACE_OK)
            outcome = PACE_FAIL(error, status, "%s has no score: %s", benchmark->name, own.message);
        if (status != PACE_OK)
            pace_note(course->options.monitor, "  no score: %s", own.message);
        if (status == PACE_ERROR_STALLED)
            return status;
    }
    return outcome;
}

pace_status pace_course_run(pace_course *course, pace_error *error) {
    pace_bench_options *options = &course->options;
    bool chosen[PACE_MOST_BENCHMARKS] = {false};
    PACE_TRY(
        pace_ranks_meet(&course->ranks, &options->monitor, &course->quiet, options->rank, error));
    pace_status status = pace_ranks_agree(course->ranks, prepare(course, chosen, error), error);
    if (status == PACE_OK && course->ranks && !options->only)
        pace_note(options->monitor, "under a launcher only the allreduce runs; the other workloads "
                                    "measure one whole machine, so start them without it");
    status = status ? status : run_chosen(course, chosen, error);
    pace_ranks_close(course->ranks, status);
    course->ranks = NULL;
    return status;
}

void pace_course_free(pace_course *course) {
    for (int copy = 0; course->workers && copy < course->options.jobs; copy++)
        pace_worker_end(&course->workers[copy]);
    free(course->workers);
    if (course->folder.lock >= 0 && !course->options.out)
        rmdir(course->folder.path.text); /* if nothing came of it */
    pace_folder_release(&course->folder);
    pace_gpus_free(course->gpus);
    free(course->cluster.ranks);
    json_decref(course->machine);
    json_decref(course->warnings);
    json_decref(course->records);
    json_decref(course->scores);
}

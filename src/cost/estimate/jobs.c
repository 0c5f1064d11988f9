/* Joins models and traces with the measurements of the same work. */
#include "base/file.h"
#include "cost/estimate/job.h"
#include "cost/estimate/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

/* A run whose parameters differ from a model's by more than this factor trained another model. */
static const double same_size = 1.1;

/* A measured peak that is more than this factor above the model's had a larger batch. */
static const double same_peak = 1.5;

void pace_estimator_note(pace_estimator *by, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pace_index_add(by->pool, &by->notes, pace_pool_printable(by->pool, line), NULL);
}

static pace_status read_stated(pace_list *stated, pace_estimator *by, pace_error *error) {
    const char *list = by->request->operands->job.measured_on;
    while (list) {
        const char *name = pace_pool_format(by->pool, "%.*s", (int)strcspn(list, ","), list);
        const pace_chip_match match = pace_chips_match(by->request->chips, (pace_chip_query){name});
        if (match.count != 1)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "--measured-on: \"%.100s\" %s%s", name,
                             match.count ? "may be any of " : "is not in the table of chips",
                             pace_variants_text(by->pool, &match));
        pace_list_add(by->pool, stated, match.variants[0]);
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    }
    return PACE_OK;
}

static bool differs(const pace_row *row, const char *key, int64_t asked) {
    return asked > 0 && fabs(pace_json_number_at(row->settings, key) - (double)asked) > 0;
}

/* Whether the flags ask for another step than the one that was measured. */
static bool is_other_step(const pace_row *row, const pace_job_options *options) {
    return differs(row, "max_length", options->max_length) ||
           differs(row, "image_size", options->image_size) ||
           (pace_record_has_model(row->runs[0]) &&
            (options->lora_rank || options->gradient_checkpointing ||
             (row->runs[0]->kind == PACE_KIND_BENCH && pace_job_model_flag(options))));
}

/* A workload's rows that can be read, from the fastest on. */
typedef struct evidence {
    pace_list accelerated, on_cpu; /* of pace_measured */
} evidence;

static evidence gather(pace_estimator *by, const pace_workload *workload, pace_list stated) {
    evidence found = {0};
    bool has_runs = false;
    for (const pace_row *row = workload->rows; row < workload->rows + workload->row_count; row++) {
        has_runs |= !row->estimate;
        if (row->estimate || row->outcome != PACE_TIMED)
            continue;
        pace_measured measured;
        const char *fault =
            pace_measured_read(&measured, row, by->request->chips, stated, by->pool);
        if (measured.chip_is_stated)
            pace_list_add(by->pool, &by->stated,
                          pace_pool_copy(by->pool, &measured, sizeof measured));
        if (fault)
            pace_estimator_note(by, "%s on %s is not carried over: %s.", workload->name, row->label,
                                fault);
        else
            pace_list_add(by->pool, measured.chip ? &found.accelerated : &found.on_cpu,
                          pace_pool_copy(by->pool, &measured, sizeof measured));
    }
    if (!has_runs && !by->request->beside_measurements)
        pace_estimator_note(by, "%s has only estimates, which are no measurements.",
                            workload->name);
    else if (has_runs && workload->timed_count == 0)
        pace_estimator_note(by, "%s has no run that %s.", workload->name,
                            workload->to_target ? "reached its target" : "finished");
    return found;
}

/* How far a measurement is from the job's precision and batch. What is unknown is taken to agree.
 */
static int distance(const pace_job *job, const pace_measured *measured) {
    return 2 * (measured->precision && measured->precision != job->precision) +
           (fabs(measured->batch - job->batch) > 0);
}

/* Keeps one measurement for each chip and count, of those nearest to the job: the fastest of the
 * user's own, and the median of published ones. */
static void choose_measurements(pace_job *job, pace_pool *pool, pace_list all) {
    pace_index by_size = {0};
    for (int64_t i = 0; i < all.count; i++) {
        const pace_measured *measured = all.items[i];
        pace_index_add(pool, &by_size,
                       pace_pool_format(pool, "%s\n%a", measured->chip->name, measured->chips),
                       measured);
    }
    for (int64_t i = 0; i < by_size.count; i++) {
        const pace_list rows = by_size.groups[i].members;
        const pace_measured *best = rows.items[0];
        if (*best->row->submitter)
            best = rows.items[(rows.count - 1) / 2];
        for (int64_t j = 0; j < rows.count && !*best->row->submitter; j++)
            best = distance(job, rows.items[j]) < distance(job, best) ? rows.items[j] : best;
        pace_list_add(pool, &job->measurements, best);
    }
}

/* What the measurement's steps held; or else the model's or the trace's own, unless the measured
 * peak rules that out. */
static double likely_batch(const pace_job *job) {
    const double counted = pace_measured_step_size(job->base);
    if (counted > 0)
        return counted;
    const pace_counted_model *model = &job->step->model;
    const pace_step_job usual = {&model->counts, model->settings.batch, job->precision};
    const double peak = job->base->chip ? job->base->peak_bytes : NAN;
    return peak > same_peak * pace_estimate_memory(&usual, NULL, 1)
               ? pace_estimate_largest_batch(&usual, NULL, 1, peak)
               : usual.batch;
}

/* The flags come first, then what was measured, then the model's own. A CPU's precision is its own
 * affair, whereas its batch is the job's. */
static void choose_settings(pace_job *job, pace_estimator *by) {
    const pace_job_options *options = &by->request->operands->job;
    const pace_measured *base = job->base;
    const pace_counted_step *step = job->step;
    job->precision = options->precision              ? options->precision
                     : base->chip && base->precision ? base->precision
                     : step                          ? step->precision
                                                     : PACE_PRECISION_BF16;
    job->batch = options->batch > 0 ? (double)options->batch
                 : base->batch > 0  ? base->batch
                 : step             ? likely_batch(job)
                                    : NAN;
    job->one_batch = step || options->batch > 0;
    job->gradient_bytes = by->request->gradient_bytes > 0 ? by->request->gradient_bytes
                          : step                          ? step->model.counts.gradient_bytes
                                 : sizeof(float) * pace_positive(base->row->runs[0]->parameters);
    for (int i = 0; step && i < step->model.assumption_count; i++)
        pace_list_add(by->pool, &job->assumed, step->model.assumptions[i]);
    job->precision_unknown = base->chip && !base->precision && !options->precision && !step;
    if (job->precision_unknown)
        pace_list_add(by->pool, &job->assumed,
                      "the measurement's precision is unknown, so chips are compared in mixed "
                      "precision (--precision)");
    else if (base->chip && !base->precision)
        pace_list_add(by->pool, &job->assumed,
                      pace_pool_format(by->pool,
                                       "the measurement is taken to be in %s (--precision)",
                                       pace_precision_text(job->precision)));
    if (base->row && isnan(base->batch) && job->batch > 0)
        pace_list_add(by->pool, &job->assumed,
                      pace_pool_format(by->pool,
                                       "the measurement is taken to be at batch %g (--batch)",
                                       job->batch));
}

/* Makes a measurement one of `samples`, at its own speed and with its own time outside training. */
static void lengthen(pace_measured *measured, double samples) {
    const double outside = fmax(0, measured->total - measured->total_training);
    measured->training = measured->total_training = samples / measured->rate;
    measured->seconds = measured->total = outside + measured->training;
}

/* --samples counts samples, also where the measurement counted steps, whose size is never guessed.
 */
static bool take_length(pace_job *job, pace_estimator *by, pace_list all) {
    const bool in_steps = pace_unit_is_steps(job->unit);
    for (int64_t i = 0; i < all.count; i++) {
        pace_measured *measured = all.items[i];
        if (in_steps)
            measured->rate *=
                (measured->batch > 0 ? measured->batch : (double)by->request->operands->job.batch) *
                measured->chips;
        if (!(measured->rate > 0)) {
            pace_estimator_note(by, "--samples cannot be applied to %s: on %s %s.", job->name,
                                measured->row->label,
                                in_steps ? "it counted steps, so give their size with --batch"
                                         : "its samples were not counted");
            return false;
        }
        lengthen(measured, by->request->samples);
    }
    job->unit = !in_steps ? job->unit : job->step ? job->step->model.unit : "samples";
    job->samples = by->request->samples;
    job->own_length = true;
    return true;
}

static void add_job(pace_list *jobs, pace_estimator *by, const pace_job *job) {
    pace_list_add(by->pool, jobs, pace_pool_copy(by->pool, job, sizeof *job));
}

static void add_unmeasured(pace_list *jobs, pace_estimator *by, const pace_counted_step *step) {
    const double asked = by->request->samples, samples = asked > 0 ? asked : PACE_NOMINAL_SAMPLES;
    pace_measured base = {.chips = 1, .batch = NAN, .rate = 1};
    lengthen(&base, samples);
    pace_job job = {pace_pool_printable(by->pool, step->model.name),
                    step->model.unit,
                    step,
                    .is_eager = true,
                    .base = pace_pool_copy(by->pool, &base, sizeof base),
                    .samples = samples,
                    .own_length = true,
                    .nominal = !(asked > 0)};
    if (!job.base)
        return;
    choose_settings(&job, by);
    add_job(jobs, by, &job);
}

/* A CPU's validation and the like are as slow as its training, so only start-up stays as it is. */
static void take_as_length(pace_measured *measured) {
    const double startup = fmax(0, fmax(measured->row->startup_seconds,
                                        measured->row->runs[0]->projection.startup_seconds));
    measured->training = fmax(measured->training, measured->seconds - startup);
    measured->total_training = fmax(measured->total_training, measured->total - startup);
    measured->chip = NULL;
}

/* Our own engine is not eager PyTorch, so its speed is carried over without the counts if it can.
 */
static bool is_eager(const pace_job *job) {
    const pace_record *run = job->base->row->runs[0];
    const bool native = pace_record_has_model(run) && !run->system.framework;
    return job->step && (!job->base->chip || !native || distance(job, job->base) > 0);
}

/* Gives whether the job was added. */
static bool add_measured(pace_list *jobs, pace_estimator *by, const pace_workload *workload,
                         evidence found, const pace_counted_step *step) {
    const pace_estimate_request *request = by->request;
    pace_measured *base = *(found.accelerated.count > 0 ? found.accelerated : found.on_cpu).items;
    const bool reshaped = is_other_step(base->row, &request->operands->job);
    const bool carried = base->chip && !reshaped;
    pace_job job = {workload->name, base->row->runs[0]->workload.unit,
                    step,           .reshaped = reshaped,
                    .base = base,   .samples = pace_json_number_at(workload->traits, "samples")};
    if (!job.unit && base->rate > 0)
        job.unit = "samples";
    if (!carried) {
        if (!step || !(base->rate > 0) ||
            !(pace_unit_is_samples(job.unit) || pace_unit_is_steps(job.unit)))
            return false;
        take_as_length(base);
    }
    choose_settings(&job, by);
    if (carried) {
        choose_measurements(&job, by->pool, found.accelerated);
        for (int64_t i = 0; i < job.measurements.count; i++)
            if (i == 0 || distance(&job, job.measurements.items[i]) < distance(&job, job.base))
                job.base = job.measurements.items[i];
    }
    job.is_eager = is_eager(&job);
    const pace_list all = carried ? job.measurements : (pace_list){(void *[]){base}, 1};
    const bool rescaled_later = request->beside_measurements && !pace_unit_is_steps(job.unit);
    if (request->samples > 0 && !rescaled_later && !take_length(&job, by, all))
        return false;
    add_job(jobs, by, &job);
    return true;
}

/* The model that was given for a workload: the one of its name, or the only one if all workloads
 * are one task. NULL if there is none. */
static const pace_counted_step *given_step(pace_estimator *by, const pace_workload *workload,
                                           bool one_task) {
    const pace_list steps = by->request->operands->steps;
    const pace_record *run = workload->rows[0].runs[0];
    for (int64_t i = 0; i < steps.count; i++) {
        const pace_counted_step *step = steps.items[i];
        const double size = run->parameters / step->model.counts.parameters;
        const bool named =
            strcasecmp(pace_path_name(step->model.name), pace_path_name(run->workload.name)) == 0;
        if ((named || (one_task && steps.count == 1)) && !(fabs(log(size)) > log(same_size)))
            return step;
    }
    return NULL;
}

/* A measurement on a GPU does without its model, should that be beyond counting. */
static pace_status count_own_model(const pace_counted_step **out, pace_estimator *by,
                                   const pace_measured *measured, pace_error *error) {
    const pace_job_options *options = &by->request->operands->job;
    pace_counted_step step;
    const pace_status status =
        pace_step_of_run(&step, measured->row->runs[0], options, by->request->monitor, error);
    if (status == PACE_OK)
        *out = pace_pool_copy(by->pool, &step, sizeof step);
    else if (status != PACE_ERROR_MEMORY && (!measured->chip || pace_job_model_flag(options)))
        pace_estimator_note(by, "%s is not estimated: %s.", measured->row->workload->name,
                            error->message);
    return status == PACE_ERROR_MEMORY ? status : PACE_OK;
}

/* Marks the given step as `used` if it went into the workload's job. */
static pace_status add_workload(pace_list *jobs, pace_estimator *by, const pace_workload *workload,
                                pace_list stated, bool one_task, pace_index *used,
                                pace_error *error) {
    const evidence found = gather(by, workload, stated);
    if (by->pool->exhausted || found.accelerated.count + found.on_cpu.count == 0)
        return PACE_OK;
    const pace_measured *first =
        *(found.accelerated.count ? found.accelerated : found.on_cpu).items;
    const pace_counted_step *step = given_step(by, workload, one_task);
    const char *flag = pace_job_model_flag(&by->request->operands->job);
    if (!step && pace_record_has_model(first->row->runs[0])) {
        PACE_TRY(count_own_model(&step, by, first, error));
    } else if (!step && !first->chip) {
        pace_estimator_note(
            by,
            "%s ran only on a CPU, whose time says little about a GPU. Also give its "
            "model, or a trace of its training step from paceline.torch.trace.",
            workload->name);
    } else if (!step && flag) {
        pace_estimator_note(by, "%s cannot change the measurement of %s without its model.", flag,
                            workload->name);
    }
    if ((step || !flag) && add_measured(jobs, by, workload, found, step) && step && step->operand)
        pace_index_add(by->pool, used, step->operand, step);
    return PACE_OK;
}

pace_status pace_jobs_make(pace_list *out, pace_estimator *by, const pace_comparison *measured,
                           pace_error *error) {
    pace_list stated = {0}, workloads = {0};
    pace_index tasks = {0}, used = {0};
    PACE_TRY(read_stated(&stated, by, error));
    for (int64_t i = 0; measured && i < measured->workload_count; i++) {
        const pace_workload *workload = &measured->workloads[i];
        if (workload->rows[0].runs[0]->workload.ceiling)
            continue;
        pace_list_add(by->pool, &workloads, workload);
        pace_index_add(by->pool, &tasks, workload->task, workload);
    }
    for (int64_t i = 0; i < workloads.count; i++)
        PACE_TRY(add_workload(out, by, workloads.items[i], stated, tasks.count == 1, &used, error));
    const pace_list steps = by->request->operands->steps;
    for (int64_t i = 0; i < steps.count; i++) {
        const pace_counted_step *step = steps.items[i];
        if (pace_index_find(&used, step->operand).count > 0)
            continue;
        add_unmeasured(out, by, step);
        if (tasks.count > 1)
            pace_estimator_note(by,
                                "%s is estimated without the measurements; if one is of it, keep "
                                "that with --workload.",
                                step->operand);
        else if (tasks.count == 1)
            pace_estimator_note(
                by, "%s is estimated without the measurements, which do not go with it.",
                step->operand);
    }
    return by->pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

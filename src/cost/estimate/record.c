/* A prediction as a run record. One from a measurement keeps all that defines the measured work, so
 * that `compare` and `plan` put the two in one table. */
#include "base/format.h"
#include "cost/estimate/job.h"
#include "cost/estimate/parallel.h"
#include "io/shell.h"

enum { LISTED = 4 };

static void set_asked(json_t **settings, const char *key, double value) {
    pace_json_set_known(settings, key, pace_json_number(pace_positive(value)));
}

/* What was measured on a CPU says only what is trained, not by which software. */
static json_t *settings_of(const pace_job *job, const pace_prediction *prediction) {
    const pace_measured *source =
        prediction->sources.count > 0 ? prediction->sources.items[0] : job->base;
    json_t *settings = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach(source->row ? source->row->runs[0]->settings : NULL, key, value) {
        const pace_cell name = pace_cell_of(key);
        if (!pace_cell_is_one_of(name, "seed global_batch accumulate") &&
            !(job->own_length && pace_cell_is_one_of(name, "epochs steps samples patience")) &&
            !(!source->chip && pace_cell_is_one_of(name, "engine compile")))
            pace_json_set(&settings, key, json_incref(value));
    }
    set_asked(&settings, "batch", prediction->batch);
    if (!source->chip || (source->precision && source->precision != prediction->precision))
        pace_json_set(&settings, "precision",
                      json_string(pace_precision_text(prediction->precision)));
    if (!job->step)
        return settings;
    const pace_step_settings *shape = &job->step->model.settings;
    if (!source->row || job->reshaped) {
        set_asked(&settings, "max_length", shape->max_length);
        set_asked(&settings, "image_size", shape->image_size);
    }
    set_asked(&settings, "lora", shape->lora_rank);
    if (shape->gradient_checkpointing)
        pace_json_set(&settings, "gradient_checkpointing", json_true());
    return settings;
}

static void describe_work(pace_record *record, const pace_job *job,
                          const pace_prediction *prediction) {
    const pace_record *run = job->base->row ? job->base->row->runs[0] : NULL;
    if (run) {
        record->workload = run->workload;
        record->data = run->data;
        record->parameters = run->parameters;
    } else {
        record->workload.name = job->name;
        record->parameters = job->step->model.counts.parameters;
    }
    if (job->own_length) {
        record->workload.metric = NULL;
        record->workload.target = NAN;
    }
    record->workload.unit = run && !job->own_length ? run->workload.unit : job->unit;
    record->settings = pace_record_hold(record, settings_of(job, prediction));
    record->global_batch = prediction->batch * prediction->target.chips;
    record->samples = job->samples;
    if (pace_unit_is_samples(job->unit))
        record->steps = ceil(job->samples / record->global_batch);
}

static const char *sizes_of(pace_pool *pool, pace_list sources) {
    pace_list sizes = {0};
    for (int64_t i = 0; i < sources.count && i < LISTED; i++) {
        const pace_measured *source = sources.items[i];
        pace_list_add(pool, &sizes,
                      pace_pool_format(pool, "%s × %s", pace_format_count(source->chips).text,
                                       source->chip->name));
    }
    const char *text = pace_list_join(pool, sizes, ", ");
    return sources.count > LISTED ? pace_pool_format(pool, "%s and %lld more", text,
                                                     (long long)(sources.count - LISTED))
                                  : text;
}

/* The workload of `paceline bench` that takes the same step as a built-in model; or NULL. */
static const char *benchmark_of(const pace_job *job, const pace_prediction *prediction) {
    static const struct {
        const char *model, *name;
        double batch, size;
    } benchmarks[] = {{"bert-base", "bert-base", 32, 128},
                      {"resnet50", "resnet-50", 32, 224},
                      {"tgn", "tgn-10", 10, 0},
                      {"tgn", "tgn-200", 200, 0}};
    const pace_counted_step *step = job->step;
    if (!step || strcmp(step->basis, "model") != 0 || prediction->precision != step->precision ||
        step->model.settings.lora_rank > 0 || step->model.settings.gradient_checkpointing)
        return NULL;
    for (size_t i = 0; i < PACE_COUNT(benchmarks); i++)
        if (strcmp(step->model.name, benchmarks[i].model) == 0 &&
            prediction->batch == benchmarks[i].batch &&
            step->model.settings.max_length + step->model.settings.image_size == benchmarks[i].size)
            return benchmarks[i].name;
    return NULL;
}

static void add_words(pace_pool *pool, pace_list *words, const char *const *more) {
    for (; *more; more++)
        pace_list_add(pool, words, *more);
}
#define ADD(...) add_words(pool, &words, (const char *const[]){__VA_ARGS__, NULL})

/* What starts the job on another number of chips than it ran on. */
static pace_list parallel_command(pace_pool *pool, const pace_record *run, double chips) {
    const double hosts = pace_hosts_for(chips);
    pace_list words = {0};
    if (run && run->kind == PACE_KIND_TRAIN && run->command.words.count > 0) {
        ADD("mpirun", "-n", pace_pool_format(pool, "%.0f", chips));
        for (int64_t i = 0; i < run->command.words.count; i++)
            ADD(run->command.words.items[i]);
        return words;
    }
    ADD("torchrun");
    if (hosts > 1)
        ADD("--nnodes", pace_pool_format(pool, "%.0f", hosts), "--rdzv-backend", "c10d",
            "--rdzv-endpoint", "FIRST_HOST");
    ADD("--nproc-per-node", pace_pool_format(pool, "%.0f", ceil(chips / hosts)),
        "YOUR_TRAINING_SCRIPT");
    return words;
}

/* A short measurement of the same work on as many chips. `bench` trains on only one. Words in
 * capitals are the user's to fill in. */
static const char *command_of(pace_pool *pool, const pace_job *job,
                              const pace_prediction *prediction) {
    const pace_record *run = job->base->row ? job->base->row->runs[0] : NULL;
    const char *benchmark = benchmark_of(job, prediction);
    pace_list words = {0};
    const double chips = prediction->target.chips;
    if (chips == 1 && run && run->bench.suite && run->bench.name) {
        const bool native = job->base->chip && !run->system.framework;
        ADD("paceline", "bench", "--suite", run->bench.suite, "--only", run->bench.name, "--engine",
            native ? "native" : "torch", "--device", "cuda");
    } else if (chips == 1 && benchmark && !job->base->chip) {
        ADD("paceline", "bench", "--only", benchmark, "--engine", "torch", "--device", "cuda");
    } else {
        ADD("paceline", "measure", "--workload", run ? run->workload.name : job->name);
        ADD("--for", "5m", "--");
        const bool as_ran = chips == job->base->chips;
        const pace_list own = as_ran && run ? run->command.words : (pace_list){0};
        const pace_list launch =
            chips > 1 && own.count == 0 ? parallel_command(pool, run, chips) : own;
        for (int64_t i = 0; i < launch.count; i++)
            ADD(launch.items[i]);
        if (launch.count == 0)
            ADD("YOUR_TRAINING_COMMAND");
    }
    pace_list_add(pool, &words, NULL);
    return pool->exhausted ? "" : pace_pool_keep(pool, pace_shell_join((const char **)words.items));
}

/* Steps are a unit of speed only while they have the measured size. A progress bar's are none. */
static bool has_throughput(const pace_job *job, const pace_prediction *prediction) {
    return !pace_unit_is_steps(job->unit) ||
           (job->samples > 0 && prediction->target.chips == job->base->chips &&
            !islessgreater(prediction->batch, job->base->batch));
}

static void set_times(pace_record *record, const pace_job *job, const pace_prediction *prediction) {
    pace_estimate_details *estimate = &record->estimate;
    const double unit = has_throughput(job, prediction) ? 1 : NAN;
    estimate->calibrated = prediction->calibrated;
    if (!prediction->calibrated) {
        estimate->roofline_seconds = prediction->seconds.least;
        estimate->roofline_samples_per_second = unit / prediction->pace.least;
        return;
    }
    if (record->status == PACE_RUN_REACHED)
        record->seconds.to_target = prediction->seconds.value;
    record->seconds.total = prediction->total_seconds;
    record->seconds.train = record->samples * prediction->pace.value;
    record->samples_per_second = unit / prediction->pace.value;
    estimate->seconds_low = prediction->seconds.least;
    estimate->seconds_high = prediction->seconds.most;
    estimate->samples_per_second_low = unit / prediction->pace.most;
    estimate->samples_per_second_high = unit / prediction->pace.least;
    pace_record_mark_estimate(record, record->status == PACE_RUN_REACHED ? "seconds.to_target"
                                                                         : "seconds.total");
    if (!isnan(record->samples_per_second))
        pace_record_mark_estimate(record, "samples_per_second");
}

static void set_details(pace_record *record, const pace_job *job,
                        const pace_prediction *prediction) {
    pace_pool *pool = &record->pool;
    pace_estimate_details *estimate = &record->estimate;
    const bool measured = prediction->sources.count > 0;
    estimate->present = true;
    estimate->basis = pace_pool_join(pool, job->step && !prediction->retold ? job->step->basis : "",
                                     " and ", measured ? "measurement" : "");
    estimate->operand = job->step ? job->step->operand : NULL;
    estimate->measured_on = measured ? sizes_of(pool, prediction->sources) : NULL;
    estimate->retells = prediction->retold ? prediction->retold->row->runs[0]->system.name : NULL;
    estimate->assumed = job->assumed.count > 0 ? pace_list_join(pool, job->assumed, "; ") : NULL;
    estimate->command = command_of(pool, job, prediction);
    estimate->precision =
        job->precision_unknown ? NULL : pace_precision_text(prediction->precision);
    estimate->bound = prediction->bound;
    estimate->nominal = job->nominal;
    estimate->fits = prediction->fits;
    estimate->peak_bytes = round(prediction->peak_bytes);
    estimate->memory_bytes = round(prediction->target.chip->memory);
    estimate->largest_batch = prediction->largest_batch;
    estimate->sharded = prediction->sharded;
    estimate->data_parallel = prediction->has_exchange;
}

pace_status pace_job_add_record(pace_records *records, const pace_job *job,
                                const pace_prediction *prediction, pace_error *error) {
    const pace_row *row = job->base->row;
    const bool to_target = row && row->workload->to_target && !job->own_length;
    PACE_CLEANUP(pace_record_free)
    pace_record record =
        pace_record_new(PACE_KIND_ESTIMATE, to_target ? PACE_RUN_REACHED : PACE_RUN_FINISHED);
    describe_work(&record, job, prediction);
    record.system.name = record.system.chip = prediction->target.chip->name;
    record.system.chips = prediction->target.chips;
    record.system.hosts = pace_hosts_for(prediction->target.chips);
    if (row)
        record.seconds.startup = row->startup_seconds;
    record.seconds.omits_startup = !row || row->omits_startup;
    if (to_target) /* as many as go with its time */
        record.samples = round(prediction->total_training / prediction->pace.value);
    set_times(&record, job, prediction);
    set_details(&record, job, prediction);
    return pace_records_add(records, &record, error);
}

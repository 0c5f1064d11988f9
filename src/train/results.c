#include "train/results.h"

#include "base/memory.h"
#include "runs/baselines.h"
#include "runs/usage.h"
#include "train/checkpoint.h"
#include "train/placement.h"
#include "train/usage.h"

static json_t *limit_json(int64_t limit) {
    return pace_json_number(pace_positive((double)limit));
}

/* Whether the parts of the run differ in their "hosts" or their "chip". */
static bool has_changed(const pace_training *training, const char *fact) {
    const json_t *first = json_object_get(json_array_get(training->sizes, 0), fact);
    for (size_t i = 1; i < json_array_size(training->sizes); i++) {
        const json_t *later = json_object_get(json_array_get(training->sizes, i), fact);
        if (first && !json_equal(first, later))
            return true;
        first = later;
    }
    return false;
}

/* A record with only the fields that say what work was asked for. */
static pace_record describe_work(const pace_training *training, pace_run_status status) {
    const pace_model *model = training->model;
    const pace_train_options *options = &training->options;
    pace_record record = pace_record_new(PACE_KIND_TRAIN, status);
    record.workload.name = training->workload;
    record.workload.data_sha256 = model->data_sha256;
    record.workload.metric = model->metric;
    record.workload.target = pace_positive(options->target);
    record.workload.unit = model->unit;
    record.data = model->data;
    json_t *settings = pace_training_settings(training);
    pace_json_set(&settings, "batch",
                  json_integer(model->batch / pace_first_ranks(training->sizes)));
    pace_json_set(&settings, "precision", json_string(pace_training_precisions(training).text));
    pace_json_set(&settings, "epochs", limit_json(options->epochs));
    pace_json_set(&settings, "steps", limit_json(options->steps));
    pace_json_set(&settings, "patience", limit_json(options->patience));
    if (options->eval_steps && model->parameters)
        pace_json_set(&settings, "eval_steps", json_integer(training->loop.validation_steps));
    if (pace_json_number_at(json_array_get(training->loop.history, 0), "step") == 0)
        pace_json_set(&settings, "probe", json_true());
    record.settings = pace_record_hold(&record, settings);
    return record;
}

static void describe_system(pace_record *record, const pace_training *training) {
    const pace_cluster *cluster = &training->cluster;
    const bool changed_chip = has_changed(training, "chip");
    const bool add_others = changed_chip && !strstr(cluster->chip, PACE_OTHER_CHIPS);
    pace_system *system = &record->system;
    system->chip =
        pace_pool_format(&record->pool, "%s%s", cluster->chip, add_others ? PACE_OTHER_CHIPS : "");
    char name[256];
    snprintf(name, sizeof name, "%s",
             training->options.system ? training->options.system : system->chip);
    system->name = pace_pool_printable(&record->pool, name);
    system->chips = cluster->chips;
    system->hosts = cluster->hosts;
    system->ranks = cluster->count;
    system->isa = pace_isa_name(training->placement.device.isa);
    system->sizes = json_array_size(training->sizes) > 1 ? training->sizes : NULL;
    /* One price cannot stand for parts that ran on different chips or numbers of hosts. */
    if (!changed_chip && !has_changed(training, "hosts"))
        system->dollars_per_hour = pace_positive(training->options.price);

    PACE_AUTO(pace_gpus) gpus = NULL;
    const char *root = pace_machine_root();
    if (pace_gpus_open(&gpus, root, true, NULL) == PACE_OK)
        record->machine = pace_host_describe(&record->pool, &cluster->ranks[0].machine, gpus, root);
    else
        record->pool.exhausted = true;
}

/* `reason` is NULL for a finished run. */
static pace_status make_run(pace_run **out, const pace_training *training, pace_run_status outcome,
                            const char *reason, pace_error *error) {
    const pace_loop *loop = &training->loop;
    const pace_model *model = training->model;
    pace_energy energy;
    pace_training_energy(training, &energy);
    PACE_CLEANUP(pace_record_free) pace_record record = describe_work(training, outcome);
    record.reason = reason;
    record.label_column = model->label_column;
    record.parameters = (double)model->parameter_count;
    record.global_batch = (double)model->batch;
    record.steps = (double)loop->step;
    record.samples = (double)loop->samples;
    record.damaged_samples = (double)model->damaged_samples;
    record.seconds.total = pace_loop_seconds(loop);
    record.seconds.train = loop->train_seconds;
    record.seconds.to_target = loop->to_target;
    record.samples_per_second = record.samples / record.seconds.train;
    record.history = loop->history;
    describe_system(&record, training);
    record.dollars = record.system.dollars_per_hour * record.seconds.total / 3600;
    pace_training_usage(training, &record);
    pace_usage_set_energy(&record, &energy);
    if (energy.rough)
        pace_record_mark_estimate(&record, "joules");
    if (!reason && !pace_ranks_skip_exchange(training->ranks)) {
        record.quality.val = loop->val;
        record.quality.test = json_object_size(training->test) ? training->test : NULL;
        record.quality.baselines = training->baselines;
        record.quality.best_step = (double)loop->best_step;
        record.quality.best_epoch =
            (double)pace_ceil_div(loop->best_step, pace_model_epoch_steps(model));
        const char *warning =
            pace_baseline_warning(&record.pool, pace_record_scores(&record), training->baselines);
        if (*warning)
            pace_list_add(&record.pool, &record.warnings, warning);
    }
    return pace_run_of(out, &record, training->folder.path.text, error);
}

enum { MODEL, CONFIG, SIDECARS, RECORD = SIDECARS + PACE_MAX_SIDECARS, FILE_COUNT };

static pace_status stage_sidecars(const pace_training *training, pace_writer *files,
                                  pace_error *error) {
    for (const pace_sidecar *file = training->model->sidecars; file && file->name;
         file++, files++) {
        if (!file->bytes && !file->write)
            continue;
        PACE_TRY(pace_run_file_open(files, training->folder.path.text, file->name,
                                    (pace_cell){file->bytes, (int64_t)file->size}, error));
        if (file->write)
            PACE_TRY(file->write(training->model, files, error));
        PACE_TRY(pace_writer_flush(files, error));
    }
    return PACE_OK;
}

static json_t *model_metadata(const pace_model *model) {
    json_t *checksums = json_object();
    for (const pace_sidecar *file = model->sidecars; file && file->name; file++)
        if (file->bytes)
            pace_json_set(&checksums, file->name, pace_sidecar_checksum(file->bytes, file->size));
    const bool has_sidecars = json_object_size(checksums) > 0;
    json_auto_t *sidecars = json_pack("{si so}", "format", 1, "crc32", checksums);
    PACE_AUTO_FREE char *text = pace_json_dump(sidecars, JSON_COMPACT);
    /* "pt" tells readers that the tensors are laid out as PyTorch's. */
    json_t *metadata = text ? json_pack("{ss ss}", "format", "pt", "paceline_format", "1") : NULL;
    if (has_sidecars)
        pace_json_set(&metadata, PACE_SIDECARS_KEY, json_string(text));
    return metadata;
}

static pace_status stage_model(pace_training *training, pace_writer files[FILE_COUNT],
                               pace_error *error) {
    const char *folder = training->folder.path.text;
    PACE_TRY(pace_run_file_open(&files[MODEL], folder, PACE_MODEL_FILE, (pace_cell){0}, error));
    PACE_TRY(pace_model_write(&files[MODEL], training->model, false,
                              model_metadata(training->model), error));
    PACE_TRY(pace_writer_flush(&files[MODEL], error));

    PACE_AUTO_FREE char *config = pace_json_dump(training->model->config, JSON_INDENT(2));
    if (!config)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(
        pace_run_file_open(&files[CONFIG], folder, PACE_CONFIG_FILE, pace_cell_of(config), error));
    pace_writer_write(&files[CONFIG], "\n", 1);
    return stage_sidecars(training, files + SIDECARS, error);
}

static pace_status stage_all(pace_run **out, pace_training *training, pace_writer files[FILE_COUNT],
                             pace_error *error) {
    if (!pace_ranks_skip_exchange(training->ranks))
        PACE_TRY(stage_model(training, files, error));
    const pace_run_status outcome = training->options.target == 0     ? PACE_RUN_FINISHED
                                    : isnan(training->loop.to_target) ? PACE_RUN_MISSED
                                                                      : PACE_RUN_REACHED;
    PACE_TRY(make_run(out, training, outcome, NULL, error));
    return pace_run_stage(&files[RECORD], *out, error);
}

pace_status pace_results_save(pace_run **out, pace_training *training, pace_error *error) {
    pace_writer files[FILE_COUNT] = {{0}};
    const char *names[PACE_MAX_SIDECARS + 1] = {0};
    for (int i = 0; training->model->sidecars && training->model->sidecars[i].name; i++)
        names[i] = training->model->sidecars[i].name;
    PACE_AUTO(pace_run) run = NULL;
    PACE_TRY(
        pace_run_files_end((pace_run_files){training->folder.path.text, files, FILE_COUNT, names},
                           stage_all(&run, training, files, error), error));
    *out = PACE_STEAL(run);
    return PACE_OK;
}

pace_run *pace_results_save_unfinished(const pace_training *training, pace_status status,
                                       const char *reason) {
    const pace_run_status outcome =
        status == PACE_INTERRUPTED ? PACE_RUN_INTERRUPTED : PACE_RUN_FAILED;
    pace_run *run = NULL;
    /* A failure to write this must not hide the failure that it reports. */
    if (make_run(&run, training, outcome, reason, NULL) == PACE_OK &&
        !training->folder.holds_results)
        pace_record_save(run->record, run->folder.text, NULL);
    return run;
}

/* The earlier part went on past its last checkpoint, to validate and test. */
static void take_costs(pace_training *training, const pace_record *earlier) {
    pace_loop *loop = &training->loop;
    /* Older checkpoints do not say where their schedule ended, but their records do. */
    const int64_t steps = json_integer_value(json_object_get(earlier->settings, "steps"));
    const int64_t epochs = json_integer_value(json_object_get(earlier->settings, "epochs"));
    if (loop->schedule.total == 0)
        loop->schedule.total = pace_step_limit(training->model, pace_max(epochs, 0), steps);
    if (!(earlier->seconds.total > loop->earlier_seconds))
        return;
    const json_t *last = json_array_get(earlier->history, json_array_size(earlier->history) - 1);
    if (pace_json_number_at(last, "step") == (double)loop->step)
        loop->validated_at = pace_json_number_at(last, "seconds");
    loop->earlier_seconds = earlier->seconds.total;
    training->earlier_joules = earlier->joules;
}

pace_status pace_results_resume(pace_training *training, pace_error *error) {
    PACE_AUTO(pace_run) run = NULL;
    if (!pace_replacement_is_under_way(training->folder.path.text))
        PACE_TRY(pace_only_memory(pace_run_read(&run, training->folder.path.text, NULL), error));
    if (!run)
        return PACE_OK;
    take_costs(training, run->record);
    bool same =
        pace_record_is_finished(run->record) && run->record->steps == (double)training->loop.step;
    PACE_CLEANUP(pace_record_free) pace_record wanted = describe_work(training, PACE_RUN_FINISHED);
    if (same)
        PACE_TRY(pace_run_is_of_work(&same, run, &wanted, error));
    training->finished = same ? PACE_STEAL(run) : NULL;
    return PACE_OK;
}

#include "train/results.h"

#include "base/memory.h"
#include "io/json.h"
#include "meter/description.h"
#include "train/checkpoint.h"
#include "train/usage.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *workload_json(const pace_training *training) {
    const double target = training->options.target > 0 ? training->options.target : NAN;
    return json_pack("{ss ss ss so ss}", "name", training->workload, "data_sha256",
                     training->model->data_sha256, "metric", training->model->metric, "target",
                     pace_json_measured(target), "unit", training->model->unit);
}

static json_t *settings_json(const pace_training *training) {
    json_t *settings = pace_training_settings(training);
    const int64_t rank_batch = training->model->batch / pace_training_first_ranks(training);
    if (json_object_set_new(settings, "batch", json_integer(rank_batch)) == 0 &&
        json_object_set_new(settings, "precision",
                            json_string(pace_training_precision(training))) == 0 &&
        json_object_set_new(settings, "epochs", pace_json_count(training->options.epochs)) == 0 &&
        json_object_set_new(settings, "steps", pace_json_count(training->options.steps)) == 0 &&
        json_object_set_new(settings, "patience", pace_json_count(training->options.patience)) == 0)
        return settings;
    json_decref(settings);
    return NULL;
}

/* One price cannot stand for parts that ran on different chips or numbers of hosts. */
static double dollars_per_hour(const pace_training *training) {
    const bool moved =
        pace_training_has_changed(training, "hosts") || pace_training_has_changed(training, "chip");
    return training->options.price > 0 && !moved ? training->options.price : NAN;
}

static json_t *system_json(const pace_training *training) {
    const pace_cluster *cluster = &training->cluster;
    char chip[sizeof cluster->chip + sizeof PACE_OTHER_CHIPS], name[256];
    const bool moved =
        pace_training_has_changed(training, "chip") && !strstr(cluster->chip, PACE_OTHER_CHIPS);
    snprintf(chip, sizeof chip, "%s%s", cluster->chip, moved ? PACE_OTHER_CHIPS : "");
    snprintf(name, sizeof name, "%s", training->options.system ? training->options.system : chip);
    pace_text_make_printable(name);
    return json_pack("{ss ss si si si so ss so sO*}", "name", name, "chip", chip, "chips",
                     cluster->chips, "hosts", cluster->hosts, "ranks", cluster->count, "threads",
                     pace_json_count(pace_usage_threads(training)), "isa",
                     pace_isa_name(training->isa), "dollars_per_hour",
                     pace_json_measured(dollars_per_hour(training)), "sizes",
                     json_array_size(training->sizes) > 1 ? training->sizes : NULL);
}

static json_t *quality_json(const pace_training *training, bool finished) {
    if (!finished || pace_ranks_skip_exchange(training->ranks))
        return json_pack("{sn sn}", "val", "test");
    const int64_t best_epoch =
        pace_pieces(training->loop.best_step, pace_model_epoch_steps(training->model));
    return json_pack("{sO sO? sO sI}", "val", training->loop.val, "test",
                     json_object_size(training->test) ? training->test : NULL, "baselines",
                     training->baselines, "best_epoch", (json_int_t)best_epoch);
}

static json_t *machine_json(const pace_training *training) {
    pace_gpus *gpus = NULL;
    const char *root = pace_machine_root();
    json_t *machine = pace_gpus_open(&gpus, root, true, NULL) == PACE_OK
                          ? pace_machine_json(&training->cluster.ranks[0].machine, gpus, root)
                          : NULL;
    pace_gpus_free(gpus);
    return machine;
}

/* `reason` is NULL for a finished run. */
static json_t *record_json(const pace_training *training, const char *status, const char *reason) {
    const pace_loop *loop = &training->loop;
    const double total = pace_loop_seconds(&training->loop);
    const double dollars = dollars_per_hour(training) * total / 3600;
    pace_energy energy;
    pace_usage_energy(training, &energy);
    json_t *record = pace_record_begin(status, reason);
    json_t *rest = json_pack(
        "{so so so so sO sI sI sI sI sI s{sf sf so} so so so so so so so so so sO}", //
        "workload", workload_json(training),                                         //
        "settings", settings_json(training),                                         //
        "system", system_json(training),                                             //
        "machine", machine_json(training),                                           //
        "data", training->model->data,                                               //
        "parameters", (json_int_t)training->model->parameter_count,                  //
        "global_batch", (json_int_t)training->model->batch,                          //
        "steps", (json_int_t)loop->step,                                             //
        "samples", (json_int_t)loop->samples,                                        //
        "damaged_samples", (json_int_t)training->model->damaged_samples,             //
        "seconds", "total", total, "train", loop->train_seconds, "to_target",
        pace_json_measured(training->loop.to_target),                                          //
        "samples_per_second", pace_json_measured((double)loop->samples / loop->train_seconds), //
        "step_seconds", pace_usage_step_json(training),                                        //
        "slowest_rank", pace_usage_slowest_json(training),                                     //
        "peak_bytes", pace_json_count(pace_usage_peak_bytes(training)),                        //
        "joules", pace_json_measured(energy.joules),                                           //
        "energy", pace_energy_json(&energy),                                                   //
        "dollars", pace_json_measured(dollars),                                                //
        "estimated", energy.rough ? json_pack("[s]", "joules") : json_array(),                 //
        "quality", quality_json(training, reason == NULL),                                     //
        "history", loop->history);
    if (json_object_update_new(record, rest) == 0)
        return record;
    json_decref(record);
    return NULL;
}

enum { MODEL, CONFIG, SIDECARS, RECORD = SIDECARS + PACE_MOST_SIDECARS, FILE_COUNT };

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
    int failed = !checksums;
    for (const pace_sidecar *file = model->sidecars; file && file->name; file++)
        if (file->bytes)
            failed |= json_object_set_new(checksums, file->name,
                                          pace_copy_checksum(file->bytes, file->size));
    const bool has_copies = json_object_size(checksums) > 0;
    json_t *copies = json_pack("{si so}", "format", 1, "crc32", checksums);
    char *text = copies && !failed ? pace_json_dump(copies, JSON_COMPACT) : NULL;
    /* "pt" tells readers that the tensors are laid out as PyTorch's. */
    json_t *metadata = text ? json_pack("{ss ss}", "format", "pt", "paceline_format", "1") : NULL;
    if (has_copies && json_object_set_new(metadata, PACE_COPIES_KEY, json_string(text)) != 0) {
        json_decref(metadata);
        metadata = NULL;
    }
    free(text);
    json_decref(copies);
    return metadata;
}

static pace_status stage_model(pace_training *training, pace_writer files[FILE_COUNT],
                               pace_error *error) {
    const char *folder = training->folder.path.text;
    PACE_TRY(pace_run_file_open(&files[MODEL], folder, PACE_MODEL_FILE, (pace_cell){0}, error));
    PACE_TRY(pace_model_write(&files[MODEL], training->model, false,
                              model_metadata(training->model), error));
    PACE_TRY(pace_writer_flush(&files[MODEL], error));

    char *config = pace_json_dump(training->model->config, JSON_INDENT(2));
    const pace_status status = config ? pace_run_file_open(&files[CONFIG], folder, PACE_CONFIG_FILE,
                                                           pace_cell_of(config), error)
                                      : PACE_OUT_OF_MEMORY(error);
    free(config);
    PACE_TRY(status);
    pace_writer_write(&files[CONFIG], "\n", 1);
    return stage_sidecars(training, files + SIDECARS, error);
}

static pace_status stage_all(pace_run **out, pace_training *training, pace_writer files[FILE_COUNT],
                             pace_error *error) {
    if (!pace_ranks_skip_exchange(training->ranks))
        PACE_TRY(stage_model(training, files, error));
    const char *outcome = training->options.target == 0     ? "finished"
                          : isnan(training->loop.to_target) ? "missed"
                                                            : "reached";
    PACE_TRY(pace_run_make(out, record_json(training, outcome, NULL), training->folder.path.text,
                           error));
    return pace_run_stage(&files[RECORD], *out, error);
}

pace_status pace_results_save(pace_run **out, pace_training *training, pace_error *error) {
    pace_writer files[FILE_COUNT] = {{0}};
    const char *names[PACE_MOST_SIDECARS + 1] = {0};
    for (int i = 0; training->model->sidecars && training->model->sidecars[i].name; i++)
        names[i] = training->model->sidecars[i].name;
    const pace_status status =
        pace_run_files_end((pace_run_files){training->folder.path.text, files, FILE_COUNT, names},
                           stage_all(out, training, files, error), error);
    if (status != PACE_OK) {
        pace_run_free(*out);
        *out = NULL;
    }
    return status;
}

pace_run *pace_results_save_unfinished(const pace_training *training, pace_status status,
                                       const char *reason) {
    json_t *record =
        record_json(training, status == PACE_INTERRUPTED ? "interrupted" : "failed", reason);
    pace_run *run = NULL;
    /* A failure to write this must not hide the failure that it reports. */
    if (pace_run_make(&run, record, training->folder.path.text, NULL) == PACE_OK &&
        !training->folder.holds_results)
        pace_run_write(run, NULL);
    return run;
}

/* The record that an earlier part of this run left; NULL if there is none. */
static pace_status earlier_record(pace_run **out, const pace_training *training,
                                  pace_error *error) {
    *out = NULL;
    if (pace_replacement_is_under_way(training->folder.path.text))
        return PACE_OK;
    return pace_only_memory(pace_run_read(out, training->folder.path.text, NULL), error);
}

/* Older checkpoints do not say where their schedule ended, but their records do. */
static int64_t last_step_of(const pace_run *run, const pace_training *training) {
    const int64_t steps = json_integer_value(pace_run_field(run, "settings.steps"));
    const int64_t epochs = json_integer_value(pace_run_field(run, "settings.epochs"));
    return pace_step_limit(training->model, pace_max(epochs, 0), steps);
}

pace_status pace_results_take_earlier_costs(pace_training *training, pace_error *error) {
    pace_loop *loop = &training->loop;
    pace_run *run = NULL;
    PACE_TRY(earlier_record(&run, training, error));
    if (run && loop->schedule.total == 0)
        loop->schedule.total = last_step_of(run, training);
    if (run && pace_run_number(run, "seconds.total") > loop->earlier_seconds) {
        const json_t *history = pace_run_field(run, "history");
        const json_t *last = json_array_get(history, json_array_size(history) - 1);
        if (pace_json_number_at(last, "step") == (double)loop->step)
            training->loop.validated_at = pace_json_number_at(last, "seconds");
        loop->earlier_seconds = pace_run_number(run, "seconds.total");
        training->earlier_joules = pace_run_number(run, "joules");
    }
    pace_run_free(run);
    return PACE_OK;
}

pace_status pace_results_find_finished(pace_run **out, const pace_training *training,
                                       pace_error *error) {
    pace_run *run = *out = NULL;
    PACE_TRY(earlier_record(&run, training, error));
    if (!run)
        return PACE_OK;
    errno = 0;
    json_t *workload = workload_json(training), *settings = settings_json(training);
    const bool same = pace_run_is_finished(run) &&
                      json_integer_value(pace_run_field(run, "steps")) == training->loop.step &&
                      pace_run_field_equals(run, "workload", workload) &&
                      pace_run_field_equals(run, "settings", settings) &&
                      pace_run_field_equals(run, "data", training->model->data);
    const bool is_unknown = !same && errno == ENOMEM;
    json_decref(workload);
    json_decref(settings);
    if (same)
        *out = run;
    else
        pace_run_free(run);
    return is_unknown ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

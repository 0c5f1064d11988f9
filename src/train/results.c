#include "train/results.h"

#include "base/memory.h"
#include "train/checkpoint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static json_t *count_or_null(int64_t count) {
    return count > 0 ? json_integer(count) : json_null();
}

static json_t *workload_json(const pace_job *job) {
    const double target = job->options.target > 0 ? job->options.target : NAN;
    return json_pack("{ss ss ss so ss}", "name", job->workload, "data_sha256",
                     job->model->data_sha256, "metric", job->model->metric, "target",
                     pace_json_measured(target), "unit", job->model->unit);
}

static json_t *settings_json(const pace_job *job) {
    json_t *settings = pace_job_settings(job);
    if (json_object_set_new(settings, "epochs", count_or_null(job->options.epochs)) == 0 &&
        json_object_set_new(settings, "steps", count_or_null(job->options.steps)) == 0 &&
        json_object_set_new(settings, "patience", count_or_null(job->options.patience)) == 0)
        return settings;
    json_decref(settings);
    return NULL;
}

static json_t *system_json(const pace_job *job) {
    const pace_train_options *options = &job->options;
    char name[256];
    snprintf(name, sizeof name, "%s", options->system ? options->system : job->machine.chip);
    pace_text_make_printable(name);
    return json_pack("{ss ss si si si si ss so}", "name", name, "chip", job->machine.chip, "chips",
                     job->machine.chips, "hosts", 1, "ranks", 1, "threads", job->model->threads,
                     "isa", pace_isa_name(job->isa), "dollars_per_hour",
                     pace_json_measured(options->price > 0 ? options->price : NAN));
}

static json_t *quality_json(const pace_job *job, bool finished) {
    if (!finished)
        return json_pack("{sn sn}", "val", "test");
    const int64_t best_epoch = pace_pieces(job->at.best_step, pace_job_epoch_steps(job));
    return json_pack("{sO sO sO sI}", "val", job->val, "test", job->test, "baselines",
                     job->baselines, "best_epoch", (json_int_t)best_epoch);
}

static json_t *now_json(void) {
    char text[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return json_string(text);
}

/* `reason` is NULL for a finished run. */
static json_t *record_json(const pace_job *job, const char *status, const char *reason) {
    const pace_position *at = &job->at;
    const double total = pace_job_seconds(job);
    const double dollars = job->options.price > 0 ? job->options.price * total / 3600 : NAN;
    return json_pack(
        "{si ss ss* ss so so so so sO sI sI sI s{sf sf so} so so sn so so sO}", //
        "format", PACE_RECORD_FORMAT,                                           //
        "status", status,                                                       //
        "reason", reason,                                                       //
        "paceline", pace_version(),                                             //
        "ended", now_json(),                                                    //
        "workload", workload_json(job),                                         //
        "settings", settings_json(job),                                         //
        "system", system_json(job),                                             //
        "data", job->model->data,                                               //
        "parameters", (json_int_t)job->model->parameter_count,                  //
        "steps", (json_int_t)at->step,                                          //
        "samples", (json_int_t)at->samples,                                     //
        "seconds", "total", total, "train", at->train_seconds, "to_target",
        pace_json_measured(job->to_target),                                                //
        "samples_per_second", pace_json_measured((double)at->samples / at->train_seconds), //
        "peak_bytes", count_or_null(pace_max(at->earlier_peak_bytes, pace_peak_bytes())),  //
        "joules",                                                                          //
        "dollars", pace_json_measured(dollars),                                            //
        "quality", quality_json(job, reason == NULL),                                      //
        "history", at->history);
}

static pace_status open_in_folder(pace_writer *file, const pace_job *job, const char *name,
                                  pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", job->folder.path.text, name));
    return pace_writer_open(file, path.text, error);
}

static pace_status stage_text(pace_writer *file, const pace_job *job, const char *name,
                              const char *text, pace_error *error) {
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(open_in_folder(file, job, name, error));
    pace_writer_write(file, text, strlen(text));
    pace_writer_write(file, "\n", 1);
    return pace_writer_flush(file, error);
}

enum { MODEL, CONFIG, RECORD, FILE_COUNT };

static pace_status stage_all(pace_run **out, pace_job *job, pace_writer files[FILE_COUNT],
                             pace_error *error) {
    PACE_TRY(open_in_folder(&files[MODEL], job, PACE_MODEL_FILE, error));
    /* "pt" tells readers that the tensors are laid out as PyTorch's. */
    json_t *metadata = json_pack("{ss ss}", "format", "pt", "paceline_format", "1");
    PACE_TRY(pace_model_write(&files[MODEL], job->model, false, metadata, error));
    PACE_TRY(pace_writer_flush(&files[MODEL], error));

    char *config = json_dumps(job->model->config, JSON_INDENT(2));
    const pace_status status = stage_text(&files[CONFIG], job, PACE_CONFIG_FILE, config, error);
    free(config);
    PACE_TRY(status);

    const char *outcome = job->options.target == 0 ? "finished"
                          : isnan(job->to_target)  ? "missed"
                                                   : "reached";
    PACE_TRY(pace_run_make(out, record_json(job, outcome, NULL), job->folder.path.text, error));
    return stage_text(&files[RECORD], job, PACE_RECORD_FILE, (*out)->text, error);
}

pace_status pace_results_save(pace_run **out, pace_job *job, pace_error *error) {
    pace_writer files[FILE_COUNT] = {{0}};
    pace_status status = stage_all(out, job, files, error);
    for (int i = 0; i < FILE_COUNT; i++) {
        if (status == PACE_OK)
            status = pace_writer_commit(&files[i], error);
        else
            pace_writer_discard(&files[i]);
    }
    if (status != PACE_OK) {
        pace_run_free(*out);
        *out = NULL;
    }
    return status;
}

pace_run *pace_results_save_unfinished(const pace_job *job, pace_status status,
                                       const char *reason) {
    json_t *record =
        record_json(job, status == PACE_INTERRUPTED ? "interrupted" : "failed", reason);
    pace_run *run = NULL;
    pace_writer file;
    /* A failure to write this must not hide the failure that it reports. */
    if (pace_run_make(&run, record, job->folder.path.text, NULL) == PACE_OK &&
        !job->folder.holds_results &&
        stage_text(&file, job, PACE_RECORD_FILE, run->text, NULL) == PACE_OK)
        pace_writer_commit(&file, NULL);
    return run;
}

pace_run *pace_results_find_finished(const pace_job *job) {
    pace_run *run = NULL;
    if (pace_run_read(&run, job->folder.path.text, NULL) != PACE_OK)
        return NULL;
    json_t *workload = workload_json(job), *settings = settings_json(job);
    const bool same = pace_run_is_finished(run) &&
                      json_integer_value(pace_run_field(run, "steps")) == job->at.step &&
                      pace_run_field_equals(run, "workload", workload) &&
                      pace_run_field_equals(run, "settings", settings) &&
                      pace_run_field_equals(run, "data", job->model->data);
    json_decref(workload);
    json_decref(settings);
    if (same)
        return run;
    pace_run_free(run);
    return NULL;
}

/* The public calls that train: options in, a record out. */
#include "base/monitor.h"
#include "models/bert/bert.h"
#include "models/options.h"
#include "models/tgn/tgn.h"
#include "ops/team.h"
#include "train/checkpoint.h"
#include "train/results.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { CHECKPOINT_SECONDS = 600 };

typedef struct model_kind {
    const char *name;
    pace_status (*open)(pace_model **out, const pace_model_setup *setup, const void *options,
                        pace_error *error);
    const void *options;
} model_kind;

static pace_status check_options(const pace_train_options *o, pace_isa isa, pace_error *error) {
    const struct {
        bool holds;
        const char *rule;
    } rules[] = {
        {o->epochs >= 0, "--epochs must be positive"},
        {o->steps >= 0, "--steps must be positive"},
        {o->patience >= PACE_OFF, "--patience must not be negative"},
        {o->target >= 0 && o->target <= 1, "--target is a score from 0 to 1, such as 0.95"},
        {o->learning_rate >= 0 && isfinite(o->learning_rate), "--lr must be a positive number"},
        {o->seed <= INT64_MAX, "--seed must be below 2^63"},
        {o->checkpoint_seconds >= 0, "--checkpoint-seconds must be positive"},
        {o->price >= 0 && isfinite(o->price), "--price must be a positive number"},
    };
    for (size_t i = 0; i < PACE_COUNT(rules); i++)
        if (!rules[i].holds)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s", rules[i].rule);
    return pace_check_hardware(o->threads, o->precision, isa, error);
}

/* "logs/CollegeMsg.txt.gz" gives "CollegeMsg". */
static void name_data(char *name, size_t size, const char *path) {
    static const char *const endings[] = {".gz", ".zst", ".zip", ".csv", ".tsv", ".txt"};
    snprintf(name, size, "%s", strcmp(path, "-") == 0 ? "stdin" : pace_path_name(path));
    for (size_t i = 0; i < PACE_COUNT(endings); i++) {
        char *dot = strrchr(name, '.');
        if (dot && dot != name && strcasecmp(dot, endings[i]) == 0)
            *dot = '\0';
    }
    pace_text_make_printable(name);
}

static pace_status open_model(pace_job *job, const model_kind *kind, const char *data,
                              pace_error *error) {
    pace_train_options *options = &job->options;
    job->machine = pace_machine_describe();
    const pace_model_setup setup = {.data = data,
                                    .batch = options->batch,
                                    .learning_rate = options->learning_rate,
                                    .seed = options->seed,
                                    .precision = options->precision,
                                    .isa = job->isa,
                                    .threads = (int)options->threads,
                                    .cores = (int)pace_min(job->machine.cores, PACE_MOST_THREADS),
                                    .monitor = options->monitor};
    PACE_TRY(kind->open(&job->model, &setup, kind->options, error));
    if (options->epochs == 0)
        options->epochs =
            pace_max(job->model->epochs, options->steps / pace_job_epoch_steps(job) + 1);
    if (options->patience == 0)
        options->patience = job->model->patience;
    if (options->checkpoint_seconds == 0)
        options->checkpoint_seconds = CHECKPOINT_SECONDS;
    return PACE_OK;
}

static pace_status start_meter(pace_job *job, pace_error *error) {
    const char *root = pace_machine_root();
    PACE_TRY(pace_gpus_open(&job->gpus, root, false, error));
    return pace_meter_start(&job->meter, &(pace_meter_setup){root, job->gpus}, error);
}

/* Two files of one name share a name under runs/, and must not take each other's folders. */
static bool holds_no_other_data(const char *folder, const void *context) {
    const char *sha256 = ((const pace_job *)context)->model->data_sha256;
    const int64_t step = pace_checkpoint_latest(folder);
    if (step >= 0)
        return pace_checkpoint_is_of_data(folder, step, sha256);
    pace_run *run = NULL;
    pace_run_read(&run, folder, NULL);
    const char *theirs = run ? pace_run_text(run, "workload.data_sha256") : sha256;
    const bool same = theirs && strcmp(theirs, sha256) == 0;
    pace_run_free(run);
    return same;
}

static pace_status resume(pace_job *job, int64_t step, pace_error *error) {
    PACE_TRY(pace_checkpoint_resume(job, step, error));
    if (step > pace_job_last_step(job))
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "cannot resume %s: it is at step %s, beyond what --epochs and --steps allow",
            job->folder.path.text, pace_grouped(step).text);
    pace_results_take_earlier_costs(job);
    return PACE_OK;
}

static pace_status start_afresh(pace_job *job, pace_error *error) {
    if (job->folder.holds_results)
        PACE_TRY(pace_replacement_begin(&job->folder, error));
    else
        unlinkat(job->folder.lock, PACE_RECORD_FILE, 0);
    pace_checkpoint_prune(&job->folder, -1, -1);
    return PACE_OK;
}

/* Nothing is made or removed on the disk until the data has been read and the model built. */
static pace_status prepare(pace_job *job, const model_kind *kind, const char *data,
                           pace_error *error) {
    const pace_train_options *options = &job->options;
    char data_name[200], folder_name[sizeof job->workload];
    name_data(data_name, sizeof data_name, data);
    snprintf(job->workload, sizeof job->workload, "%s/%s", kind->name, data_name);
    snprintf(folder_name, sizeof folder_name, "%s-%s", kind->name, data_name);
    const pace_folder_request request = {options->out,       folder_name,         options->resume,
                                         options->overwrite, holds_no_other_data, job};
    PACE_TRY(pace_isa_choose(&job->isa, error));
    PACE_TRY(check_options(options, job->isa, error));
    PACE_TRY(pace_folder_check(&request, error));
    PACE_TRY(start_meter(job, error));
    PACE_TRY(open_model(job, kind, data, error));
    PACE_TRY(pace_folder_claim(&job->folder, &request, error));

    const int64_t latest = pace_checkpoint_latest(job->folder.path.text);
    if (options->resume && latest >= 0)
        return resume(job, latest, error);
    if (options->resume)
        pace_note(options->monitor, "%s has no checkpoint yet; starting from the first step",
                  job->folder.path.text);
    return start_afresh(job, error);
}

static pace_status outcome_of(const pace_run *run, pace_error *error) {
    if (strcmp(json_string_value(pace_run_field(run, "status")), "missed") != 0)
        return PACE_OK;
    const char *metric = json_string_value(pace_run_field(run, "workload.metric"));
    return PACE_FAIL(
        error, PACE_MISSED, "missed the target of %g: the best validation %s was %.4f",
        json_number_value(pace_run_field(run, "workload.target")), metric,
        json_number_value(json_object_get(pace_run_field(run, "quality.val"), metric)));
}

static void announce(const pace_job *job) {
    const pace_model *model = job->model;
    pace_note(job->options.monitor, "training %s weights: batch %lld, %s, %s, %d thread%s",
              pace_grouped(model->parameter_count).text, (long long)model->batch,
              model->bf16 ? "bf16" : "fp32", pace_isa_name(job->isa), model->threads,
              model->threads == 1 ? "" : "s");
    if (job->at.step > 0)
        pace_note(job->options.monitor, "resuming %s after step %s", job->folder.path.text,
                  pace_grouped(job->at.step).text);
}

static pace_status run_job(pace_run **out, pace_job *job, pace_error *error) {
    const char *folder = job->folder.path.text;
    if (job->options.resume && (*out = pace_results_find_finished(job))) {
        pace_note(job->options.monitor,
                  "%s has finished already, and keeps its record; raise --epochs, --patience or "
                  "--target to go further",
                  folder);
        return outcome_of(*out, error);
    }
    announce(job);
    pace_status status = pace_job_train(job, error);
    if (status == PACE_OK)
        status = pace_results_save(out, job, error);
    if (status == PACE_OK)
        return outcome_of(*out, error);
    if (status == PACE_INTERRUPTED)
        pace_error_set(error, "interrupted; step %s is saved in %s",
                       pace_grouped(job->at.step).text, folder);
    if (status == PACE_ERROR_DIVERGED || pace_checkpoint_latest(folder) < 0)
        pace_replacement_end(&job->folder, false); /* there is nothing to go on from */
    *out = pace_results_save_unfinished(job, status, error->message);
    return status;
}

static pace_status train(pace_run **out, const char *data, const pace_train_options *options,
                         const model_kind *kind, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (out)
        *out = NULL;
    if (!out || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `data` must not be NULL");
    pace_job job = {.started = pace_clock(),
                    .to_target = NAN,
                    .folder = {.lock = -1},
                    .at = {.best_step = -1, .history = json_array()},
                    .val = json_object(),
                    .test = json_object(),
                    .baselines = json_object()};
    pace_status status = job.at.history && job.val && job.test && job.baselines
                             ? pace_options_copy(&job.options, sizeof job.options, options, error)
                             : PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK)
        status = prepare(&job, kind, data, error);
    if (status == PACE_OK)
        status = run_job(out, &job, error);

    pace_folder_release(&job.folder);
    pace_meter_free(job.meter);
    pace_gpus_free(job.gpus);
    if (job.model)
        job.model->calls->free(job.model);
    json_decref(job.at.history);
    json_decref(job.val);
    json_decref(job.test);
    json_decref(job.baselines);
    return status;
}

pace_status pace_train_tgn(pace_run **out, const char *data, const pace_train_options *options,
                           const pace_tgn_options *tgn, pace_error *error) {
    return train(out, data, options, &(model_kind){"tgn", pace_tgn_open, tgn}, error);
}

pace_status pace_train_bert(pace_run **out, const char *data, const pace_train_options *options,
                            const pace_bert_options *bert, pace_error *error) {
    return train(out, data, options, &(model_kind){"bert", pace_bert_open, bert}, error);
}

/* The public calls that train: options in, a record out. */
#include "base/monitor.h"
#include "models/bert/bert.h"
#include "models/resnet/resnet.h"
#include "models/tgn/tgn.h"
#include "train/prepare.h"
#include "train/replacing.h"
#include "train/results.h"
#include "train/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    const pace_roster *roster = &job->roster;
    char ranks[64] = "";
    if (roster->count > 1)
        snprintf(ranks, sizeof ranks, " a rank, %d ranks on %d host%s", roster->count,
                 roster->hosts, roster->hosts == 1 ? "" : "s");
    pace_note(job->options.monitor, "training %s weights: %sbatch %lld, %s, %s, %d thread%s%s",
              pace_grouped(model->parameter_count).text, *ranks ? "global " : "",
              (long long)model->batch, model->bf16 ? "bf16" : "fp32", pace_isa_name(job->isa),
              model->threads, model->threads == 1 ? "" : "s", ranks);
    if (job->at.step > 0)
        pace_note(job->options.monitor, "resuming %s after step %s", job->folder.path.text,
                  pace_grouped(job->at.step).text);
}

/* Rank 0's part once training has ended with `status`. */
static pace_status conclude(pace_run **out, pace_job *job, pace_status status, pace_error *error) {
    const char *folder = job->folder.path.text;
    const bool resumable = pace_checkpoint_latest(folder) >= 0;
    if (status == PACE_OK)
        status = pace_results_save(out, job, error);
    if (status == PACE_OK)
        return outcome_of(*out, error);
    if (status == PACE_INTERRUPTED && resumable)
        pace_error_set(error, "interrupted; step %s is saved in %s",
                       pace_grouped(job->at.step).text, folder);
    if (status == PACE_ERROR_DIVERGED || !resumable)
        pace_replacement_undo(&job->folder); /* there is nothing to go on from */
    *out = pace_results_save_unfinished(job, status, error->message);
    return status;
}

static pace_status run_job(pace_run **out, pace_job *job, pace_error *error) {
    const bool leads = pace_job_leads(job);
    if (job->options.resume)
        PACE_TRY(pace_ranks_agree(
            job->ranks, leads ? pace_results_find_finished(out, job, error) : PACE_OK, error));
    bool finished = *out != NULL;
    pace_ranks_broadcast(job->ranks, &finished, sizeof finished);
    if (finished) {
        pace_note(job->options.monitor,
                  "%s has finished already, and keeps its record; raise --epochs, --patience or "
                  "--target to go further",
                  job->folder.path.text);
        return leads ? outcome_of(*out, error) : PACE_OK;
    }
    if (job->options.resume) { /* a run that starts afresh was checked before it cleared the way */
        const bool goes_on = leads && pace_checkpoint_latest(job->folder.path.text) >= 0;
        PACE_TRY(pace_ranks_agree(
            job->ranks, goes_on ? pace_job_check_saved_events(job, error) : PACE_OK, error));
    }
    announce(job);
    const pace_status status = pace_job_train(job, error);
    pace_usage_gather(job);
    return leads ? conclude(out, job, status, error) : status;
}

static void free_job(pace_job *job) {
    pace_folder_release(&job->folder);
    pace_meter_free(job->meter);
    pace_gpus_free(job->gpus);
    if (job->model)
        job->model->calls->free(job->model);
    free(job->roster.seats);
    free(job->usages);
    json_decref(job->at.history);
    json_decref(job->at.sizes);
    json_decref(job->val);
    json_decref(job->test);
    json_decref(job->baselines);
}

static pace_status train(pace_run **out, const char *data, const pace_train_options *options,
                         const pace_model_kind *kind, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (out)
        *out = NULL;
    if (!out || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `data` must not be NULL");
    pace_job job = {.started = pace_clock(),
                    .to_target = NAN,
                    .folder = {.lock = -1},
                    .at = {.best_step = -1, .history = json_array(), .sizes = json_array()},
                    .val = json_object(),
                    .test = json_object(),
                    .baselines = json_object()};
    pace_status status = job.at.history && job.at.sizes && job.val && job.test && job.baselines
                             ? pace_options_copy(&job.options, sizeof job.options, options, error)
                             : PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK && !job.options.alone)
        status = pace_ranks_meet(&job.ranks, &job.options.monitor, &job.monitor, job.options.rank,
                                 error);
    if (status == PACE_OK)
        status = pace_job_prepare(&job, kind, data, error);
    if (status == PACE_OK)
        status = pace_ranks_agree(job.ranks, run_job(out, &job, error), error);
    pace_ranks_close(job.ranks, status);
    free_job(&job);
    return status;
}

pace_status pace_train_tgn(pace_run **out, const char *data, const pace_train_options *options,
                           const pace_tgn_options *tgn, pace_error *error) {
    const pace_model_kind kind = {
        "tgn", pace_tgn_open, tgn,
        "each step of a TGN reads the node memory that the step before it wrote"};
    return train(out, data, options, &kind, error);
}

pace_status pace_train_bert(pace_run **out, const char *data, const pace_train_options *options,
                            const pace_bert_options *bert, pace_error *error) {
    return train(
        out, data, options,
        &(pace_model_kind){"bert", pace_bert_open, bert,
                           .pretrained = bert && bert->size > offsetof(pace_bert_options, model)
                                             ? bert->model
                                             : NULL},
        error);
}

pace_status pace_train_resnet(pace_run **out, const char *data, const pace_train_options *options,
                              const pace_resnet_options *resnet, pace_error *error) {
    return train(out, data, options,
                 &(pace_model_kind){"resnet", pace_resnet_open, resnet,
                                    .pretrained = resnet && resnet->size >
                                                                offsetof(pace_resnet_options, model)
                                                      ? resnet->model
                                                      : NULL},
                 error);
}

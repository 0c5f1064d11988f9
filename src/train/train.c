/* The public calls that train: options in, a record out. */
#include "base/monitor.h"
#include "train/placement.h"
#include "train/results.h"
#include "train/usage.h"

#include <stdlib.h>

static pace_status outcome_of(const pace_run *run, pace_error *error) {
    const pace_record *record = run->record;
    if (record->status != PACE_RUN_MISSED)
        return PACE_OK;
    const char *metric = record->workload.metric;
    return PACE_FAIL(error, PACE_MISSED, "missed the target of %g: the best validation %s was %.4f",
                     record->workload.target, metric,
                     json_number_value(json_object_get(record->quality.val, metric)));
}

static void note_start(const pace_training *training) {
    const pace_model *model = training->model;
    const pace_cluster *cluster = &training->cluster;
    const pace_device_spec device = training->placement.device;
    char ranks[64] = "";
    if (cluster->count > 1)
        snprintf(ranks, sizeof ranks, " a rank, %d ranks on %d host%s", cluster->count,
                 cluster->hosts, cluster->hosts == 1 ? "" : "s");
    pace_note(training->options.monitor, "training %s weights: %sbatch %lld, %s, %s, %d thread%s%s",
              pace_format_integer(model->parameter_count).text, *ranks ? "global " : "",
              (long long)model->batch, pace_training_precision(training),
              device.cuda ? cluster->chip : pace_isa_name(device.isa), model->threads,
              model->threads == 1 ? "" : "s", ranks);
    if (training->loop.step > 0)
        pace_note(training->options.monitor, "resuming %s after step %s",
                  training->folder.path.text, pace_format_integer(training->loop.step).text);
    pace_training_note_idle_gpu(training);
}

/* Rank 0's part once training has ended with `status`. */
static pace_status conclude(pace_run **out, pace_training *training, pace_status status,
                            pace_error *error) {
    const char *folder = training->folder.path.text;
    const bool resumable = pace_checkpoint_latest(folder) >= 0;
    if (status == PACE_OK)
        status = pace_results_save(out, training, error);
    if (status == PACE_OK)
        return outcome_of(*out, error);
    if (status == PACE_INTERRUPTED && resumable)
        pace_error_set(error, "interrupted; step %s is saved in %s",
                       pace_format_integer(training->loop.step).text, folder);
    if (status == PACE_ERROR_DIVERGED || !resumable)
        pace_replacement_undo(&training->folder); /* there is nothing to go on from */
    *out = pace_results_save_unfinished(training, status, error->message);
    return status;
}

static pace_status run_training(pace_run **out, pace_training *training, pace_error *error) {
    *out = PACE_STEAL(training->finished);
    bool finished = *out != NULL;
    pace_ranks_broadcast(training->ranks, &finished, sizeof finished);
    if (finished) {
        pace_note(training->options.monitor,
                  "%s has finished already, and keeps its record; raise --epochs, --patience or "
                  "--target to go further",
                  training->folder.path.text);
        return *out ? outcome_of(*out, error) : PACE_OK;
    }
    note_start(training);
    const pace_status status = pace_training_fit(training, error);
    pace_training_gather_usage(training);
    return pace_ranks_is_main(training->ranks) ? conclude(out, training, status, error) : status;
}

static void free_training(pace_training *training) {
    pace_folder_release(&training->folder);
    pace_meter_free(training->meter);
    pace_gpus_free(training->gpus);
    if (training->model)
        training->model->calls->free(training->model);
    free(training->cluster.ranks);
    free(training->usages);
    free(training->held_weights);
    pace_loop_free(&training->loop);
    pace_run_free(training->finished);
    json_decref(training->sizes);
    json_decref(training->test);
    json_decref(training->baselines);
}

static pace_status train(pace_run **out, const char *data, const pace_train_options *options,
                         pace_model_choice kind, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (out)
        *out = NULL;
    if (!out || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `data` must not be NULL");
    PACE_CLEANUP(free_training)
    pace_training training = {.kind = kind,
                              .data = data,
                              .folder = {.lock = -1},
                              .sizes = json_array(),
                              .test = json_object(),
                              .baselines = json_object()};
    if (!training.sizes || !training.test || !training.baselines)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(pace_loop_init(&training.loop, &pace_training_callbacks, error));
    PACE_TRY(pace_options_copy(&training.options, sizeof training.options, options, error));
    if (!training.options.alone)
        PACE_TRY(pace_ranks_meet(&training.ranks, &training.options.monitor, &training.monitor,
                                 training.options.rank, error));
    pace_status status = pace_training_prepare(&training, error);
    if (status == PACE_OK)
        status = pace_ranks_agree(training.ranks, run_training(out, &training, error), error);
    pace_ranks_close(training.ranks, status);
    return status;
}

pace_status pace_train_tgn(pace_run **out, const char *data, const pace_train_options *options,
                           const pace_tgn_options *tgn, pace_error *error) {
    const pace_model_choice kind = {
        "tgn",
        &pace_tgn_calls,
        tgn,
        .why_alone = "each step of a TGN reads the node memory that the step before it wrote",
        .why_by_epochs = "its validation events follow all of its training events in time",
        .needs_cpu = true};
    return train(out, data, options, kind, error);
}

pace_status pace_train_bert(pace_run **out, const char *data, const pace_train_options *options,
                            const pace_bert_options *bert, pace_error *error) {
    const bool has_model = bert && bert->size > offsetof(pace_bert_options, model);
    const pace_model_choice kind = {"bert", &pace_bert_calls, bert, has_model ? bert->model : NULL};
    return train(out, data, options, kind, error);
}

pace_status pace_train_resnet(pace_run **out, const char *data, const pace_train_options *options,
                              const pace_resnet_options *resnet, pace_error *error) {
    const bool has_model = resnet && resnet->size > offsetof(pace_resnet_options, model);
    const pace_model_choice kind = {"resnet", &pace_resnet_calls, resnet,
                                    has_model ? resnet->model : NULL};
    return train(out, data, options, kind, error);
}

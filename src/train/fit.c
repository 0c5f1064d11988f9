/* What `train` adds to the loop: divergence checks, progress, checkpoints, and the final scores. */
#include "base/monitor.h"
#include "train/checkpoint.h"
#include "train/consistency.h"
#include "train/usage.h"

#include <math.h>

/* Losses that count as divergence, in multiples of a random guess's loss. A few steps may spike and
 * recover; a whole epoch may not. */
static const double diverged_chunk = 1000, diverged_epoch = 20;

static const double short_chunk_seconds = 0.125, longest_chunk_seconds = 2;
enum { MOST_CHUNK_STEPS = 64 };

/* There may be no samples, if all were damaged. */
static pace_status check_loss(const pace_loop *loop, pace_losses losses, double limit,
                              pace_error *error) {
    const double loss = pace_mean_loss(losses);
    if (losses.samples == 0 || loss < limit * loop->model->chance_loss)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_DIVERGED,
                     "training diverged: the loss is %.3g by step %s; try an --lr below %g",
                     fabs(loss), pace_format_integer(loop->step).text, loop->model->learning_rate);
}

/* A run can stop only between chunks, and a scheduler allows it seconds. So slow steps on a GPU
 * make for shorter chunks, by rank 0's clock. Quick ones make for longer chunks, since the GPU
 * idles for about a millisecond between two. No result depends on their length. */
static void resize_chunks(pace_loop *loop, pace_chunk chunk) {
    const double steps = longest_chunk_seconds * (double)chunk.steps / chunk.seconds;
    int64_t most = pace_max(loop->chunk_steps, loop->model->chunk_steps);
    if (chunk.seconds < short_chunk_seconds && most < MOST_CHUNK_STEPS &&
        loop->step % (2 * most) == 0)
        most *= 2;
    loop->chunk_steps = (int64_t)fmax(1, fmin(steps, (double)most));
    pace_ranks_broadcast(loop->ranks, &loop->chunk_steps, sizeof loop->chunk_steps);
}

static pace_status on_chunk(pace_loop *loop, pace_chunk chunk, pace_error *error) {
    const pace_model *model = loop->model;
    const int64_t epoch_steps = pace_model_epoch_steps(model);
    const int64_t epoch = pace_ceil_div(loop->step, epoch_steps);
    const int64_t end = pace_min(epoch * epoch_steps, loop->last_step);
    if (model->setup.device.cuda)
        resize_chunks(loop, chunk);
    PACE_TRY(check_loss(loop, chunk.losses, diverged_chunk, error));
    /* Dropout can make a probe's loss high with no fault of the rate, and the probe is not lost. */
    if (loop->step == end && loop->best_step != 0)
        PACE_TRY(check_loss(loop, loop->losses, diverged_epoch, error));
    char stage[32];
    snprintf(stage, sizeof stage, "epoch %lld", (long long)epoch);
    const int64_t total =
        pace_min(model->epoch_samples, (end - (epoch - 1) * epoch_steps) * model->batch);
    const pace_progress progress = {stage, model->unit, loop->losses.samples, total,
                                    pace_mean_loss(loop->losses)};
    return pace_report_progress(((pace_training *)loop)->options.monitor, progress, error);
}

static pace_status on_checkpoint(pace_loop *loop, pace_error *error) {
    pace_training *training = (pace_training *)loop;
    pace_training_gather_usage(training);
    return pace_ranks_is_main(loop->ranks) ? pace_checkpoint_save(training, error) : PACE_OK;
}

static void on_validation(pace_loop *loop, double score, double seconds) {
    char step[32] = "";
    if (loop->step == 0) {
        pace_note(((pace_training *)loop)->options.monitor,
                  "linear probe           validation %s %.4f  %6.1f s", loop->model->metric, score,
                  seconds);
        return;
    }
    if (loop->model->lacks_validation) {
        pace_note(((pace_training *)loop)->options.monitor, "epoch %-3lld loss %.4f  %6.1f s",
                  (long long)pace_ceil_div(loop->step, pace_model_epoch_steps(loop->model)),
                  pace_mean_loss(loop->losses), seconds);
        return;
    }
    if (loop->validation_steps || loop->validations > 1)
        snprintf(step, sizeof step, "step %-6lld ", (long long)loop->step);
    pace_note(((pace_training *)loop)->options.monitor,
              "epoch %-3lld %sloss %.4f  validation %s %.4f  %6.1f s%s",
              (long long)pace_ceil_div(loop->step, pace_model_epoch_steps(loop->model)), step,
              pace_mean_loss(loop->losses), loop->model->metric, score, seconds,
              loop->best_step == loop->step ? "  best" : "");
}

static pace_status on_unsaved_best(pace_loop *loop, pace_error *error) {
    return pace_ranks_is_main(loop->ranks) ? pace_checkpoint_hold_best((pace_training *)loop, error)
                                           : PACE_OK;
}

const pace_loop_callbacks pace_training_callbacks = {on_chunk, on_checkpoint, on_validation,
                                                     on_unsaved_best};

/* A run of less than an epoch is there to time its steps, and the probe would take longer. */
static pace_status start_from_probe(pace_loop *loop, pace_error *error) {
    pace_model *model = loop->model;
    const bool has_begun = loop->step > 0 || loop->best_step >= 0;
    if (!model->probes || has_begun || loop->last_step < pace_model_epoch_steps(model))
        return PACE_OK;
    PACE_TRY(pace_ranks_agree(loop->ranks, model->calls->probe(model, false, error), error));
    return pace_ranks_agree(loop->ranks, pace_loop_validate(loop, error), error);
}

/* As after a cross-validation, the probe is then fitted to the held-out samples too. */
static pace_status keep_probe(const pace_training *training, pace_error *error) {
    pace_model *model = training->model;
    const char *reason = training->loop.step > 0     ? ", which fine-tuning did not clearly beat"
                         : training->loop.target > 0 ? ""
                                                     : ", which leaves fine-tuning no clear gain";
    pace_note(training->options.monitor, "keeping the linear probe%s%s", reason,
              model->holds_out ? "; refitting it with the held-out samples" : "");
    return model->holds_out ? model->calls->probe(model, true, error) : PACE_OK;
}

static pace_status score_best(pace_training *training, pace_error *error) {
    pace_model *model = training->model;
    const pace_loop *loop = &training->loop;
    if (loop->best_step != loop->step)
        PACE_TRY(pace_checkpoint_load(training, loop->best_step, false, error));
    if (loop->best_step != loop->step || json_object_size(loop->val) == 0)
        PACE_TRY(model->calls->evaluate(model, PACE_VALIDATION, loop->val, error));
    if (loop->best_step == 0)
        PACE_TRY(keep_probe(training, error));
    PACE_TRY(model->calls->evaluate(model, PACE_TEST, training->test, error));
    return model->calls->score_baselines(model, training->baselines, error);
}

pace_status pace_training_fit(pace_training *training, pace_error *error) {
    pace_loop *loop = &training->loop;
    pace_loop_set_schedule(loop);
    if (pace_ranks_skip_exchange(loop->ranks)) /* their models differ, so none is validated */
        return pace_loop_run_until(loop, loop->last_step, error);
    if (training->cluster.hosts > 2) /* fewer hosts have only one topology */
        PACE_TRY(pace_ranks_restore_topology(loop->ranks, error));
    PACE_TRY(pace_ranks_connect_gpus(loop->ranks, training->model->device,
                                     training->options.monitor, error));
    training->first_step = loop->step;
    PACE_TRY(start_from_probe(loop, error));
    PACE_TRY(pace_loop_fit(loop, error));
    PACE_TRY(pace_ranks_agree(loop->ranks, pace_check_weights_match(training, error), error));
    return pace_ranks_agree(loop->ranks, score_best(training, error), error);
}

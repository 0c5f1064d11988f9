/* The training loop that all models share.
 *
 * A checkpoint is saved just before each validation. It serves both to resume, which repeats that
 * validation, and to bring the best epoch back at the end.
 *
 * Whatever may fail on one rank alone is followed by an agreement, so all ranks take one path. */
#include "base/memory.h"
#include "base/monitor.h"
#include "train/alike.h"
#include "train/checkpoint.h"
#include "train/usage.h"

#include <math.h>

/* Losses that count as divergence, in multiples of what a model that knows nothing loses. A few
 * steps may spike and recover; a whole epoch may not. */
static const double diverged_turn = 1000, diverged_epoch = 20;

int64_t pace_job_epoch_steps(const pace_job *job) {
    return pace_pieces(job->model->epoch_samples, job->model->batch);
}

double pace_job_seconds(const pace_job *job) {
    return job->at.earlier_seconds + pace_clock() - job->started;
}

int64_t pace_job_step_limit(const pace_job *job, int64_t epochs, int64_t steps) {
    const int64_t by_epochs = pace_times(epochs, pace_job_epoch_steps(job));
    return steps ? pace_min(steps, by_epochs) : by_epochs;
}

int64_t pace_job_last_step(const pace_job *job) {
    return pace_job_step_limit(job, job->options.epochs, job->options.steps);
}

static double mean_loss(pace_losses losses) {
    return losses.sum / (double)losses.samples;
}

/* There may be no samples, if all were damaged. */
static pace_status check_loss(const pace_job *job, pace_losses losses, double limit,
                              pace_error *error) {
    const double loss = mean_loss(losses);
    if (losses.samples == 0 || loss < limit * job->model->chance_loss)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_DIVERGED,
                     "training diverged: the loss is %.3g by step %s; try an --lr below %g",
                     fabs(loss), pace_grouped(job->at.step).text, job->model->learning_rate);
}

static double learning_rate(const pace_job *job) {
    return job->model->learning_rate *
           pace_schedule_share(job->at.schedule, job->at.step, job->at.schedule_steps);
}

/* Lays the schedule over this call's total of steps, which need not be the last call's. */
static void lay_schedule(pace_job *job) {
    pace_position *at = &job->at;
    at->schedule.shape = job->model->schedule.shape;
    at->schedule.warm_up = job->model->schedule.warm_up;
    /* Rank 0 may have it from the record. */
    pace_ranks_broadcast(job->ranks, &at->schedule_steps, sizeof at->schedule_steps);
    if (at->step > 0 && at->schedule_steps >= at->step &&
        at->schedule_steps != pace_job_last_step(job)) {
        at->schedule.start_share =
            pace_schedule_share(at->schedule, at->step - 1, at->schedule_steps);
        at->schedule.start = at->step;
    }
    at->schedule_steps = pace_job_last_step(job);
}

/* Rank 0 carries the epoch's sums, and the others bring only this turn's. */
static pace_status advance_all(pace_job *job, pace_steps steps, pace_error *error) {
    pace_losses *losses = &job->at.losses;
    pace_losses own = pace_job_leads(job) ? *losses : (pace_losses){0};
    PACE_TRY(job->model->calls->advance(job->model, steps, &own, error));
    double sums[] = {(double)own.samples, own.sum,
                     pace_clock() - job->saved_at >= job->options.checkpoint_seconds};
    pace_ranks_sum(job->ranks, sums, PACE_COUNT(sums));
    PACE_TRY(pace_ranks_status(job->ranks, error));
    *losses = (pace_losses){(int64_t)sums[0], sums[1]};
    job->checkpoint_is_due = sums[2] > 0;
    job->split.data += own.waited;
    job->split.compute -= own.waited;
    return PACE_OK;
}

static void count_time(pace_job *job, double seconds, double exchange) {
    job->at.train_seconds += seconds;
    job->split.exchange += exchange;
    job->split.compute += seconds - exchange;
}

static pace_status take_turn(pace_job *job, int64_t end, pace_error *error) {
    pace_model *model = job->model;
    pace_position *at = &job->at;
    const int64_t epoch_steps = pace_job_epoch_steps(job);
    const pace_steps steps = {.epoch = at->step / epoch_steps,
                              .first = at->step % epoch_steps,
                              .count = pace_min(model->steps_per_turn, end - at->step),
                              .learning_rate = learning_rate(job)};
    if (steps.first == 0)
        at->losses = (pace_losses){0};
    const pace_losses before = at->losses;
    const double start = pace_clock(), waited = pace_ranks_waited(job->ranks);
    PACE_TRY(advance_all(job, steps, error));
    count_time(job, pace_clock() - start, pace_ranks_waited(job->ranks) - waited);
    at->step += steps.count;
    at->samples += at->losses.samples - before.samples;

    const pace_losses turn = {at->losses.samples - before.samples, at->losses.sum - before.sum};
    PACE_TRY(check_loss(job, turn, diverged_turn, error));
    if (at->step == end)
        PACE_TRY(check_loss(job, at->losses, diverged_epoch, error));
    char stage[32];
    snprintf(stage, sizeof stage, "epoch %lld", (long long)steps.epoch + 1);
    const int64_t total =
        pace_min(model->epoch_samples, (end - steps.epoch * epoch_steps) * model->batch);
    return pace_report_progress(
        job->options.monitor,
        (pace_progress){stage, model->unit, at->losses.samples, total, mean_loss(at->losses)},
        error);
}

static pace_status agree_on_turn(pace_job *job, pace_status own, pace_error *error) {
    const double before = pace_ranks_waited(job->ranks);
    const pace_status status = pace_ranks_agree(job->ranks, own, error);
    const double waited = pace_ranks_waited(job->ranks) - before;
    count_time(job, waited, waited);
    return status;
}

static pace_status save_checkpoint(pace_job *job, pace_error *error) {
    if (pace_ranks_skip_exchange(job->ranks))
        return PACE_OK;
    pace_usage_gather(job);
    const pace_status own = pace_job_leads(job) ? pace_checkpoint_save(job, error) : PACE_OK;
    PACE_TRY(pace_ranks_agree(job->ranks, own, error));
    job->saved_at = pace_clock();
    return PACE_OK;
}

/* Trains to the end of the epoch, or to the last step, and saves a checkpoint there. */
static pace_status train_epoch(pace_job *job, pace_error *error) {
    const int64_t end = pace_min(pace_round_up(job->at.step + 1, pace_job_epoch_steps(job)),
                                 pace_job_last_step(job));
    job->saved_at = pace_clock();
    while (job->at.step < end) {
        const pace_status status = agree_on_turn(job, take_turn(job, end, error), error);
        if (status != PACE_OK && status != PACE_INTERRUPTED)
            return status;
        if (status == PACE_INTERRUPTED || job->at.step == end || job->checkpoint_is_due)
            PACE_TRY(save_checkpoint(job, error));
        PACE_TRY(status);
    }
    return PACE_OK;
}

static pace_status validate(pace_job *job, pace_error *error) {
    pace_model *model = job->model;
    pace_position *at = &job->at;
    PACE_TRY(model->calls->evaluate(model, PACE_VALIDATION, job->val, error));
    PACE_TRY(pace_ranks_status(job->ranks, error));
    const double score = json_number_value(json_object_get(job->val, model->metric));
    const double seconds = job->validated_at > 0 ? job->validated_at : pace_job_seconds(job);
    const double loss = mean_loss(at->losses);
    job->validated_at = 0;
    const int64_t epoch = pace_pieces(at->step, pace_job_epoch_steps(job));

    const bool better = at->best_step < 0 || score > at->best_score;
    const bool best = better || (score == at->best_score && model->later_wins_ties);
    at->stale = better ? 0 : at->stale + 1;
    if (best) {
        at->best_step = at->step;
        at->best_score = score;
    }
    pace_note(job->options.monitor, "epoch %-3lld loss %.4f  validation %s %.4f  %6.1f s%s",
              (long long)epoch, loss, model->metric, score, seconds, best ? "  best" : "");
    json_t *entry =
        json_pack("{sI sI sf sI so sf}", "epoch", (json_int_t)epoch, "step", (json_int_t)at->step,
                  "seconds", seconds, "samples", (json_int_t)at->samples, "loss",
                  isnan(loss) ? json_null() : json_real(loss), "val", score);
    return json_array_append_new(at->history, entry) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

/* The whole history is searched, since a resumed run may have been given a lower target. */
static double seconds_to_target(const pace_job *job) {
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach(job->at.history, index, entry) {
        if (json_number_value(json_object_get(entry, "val")) >= job->options.target)
            return json_number_value(json_object_get(entry, "seconds"));
    }
    return NAN;
}

static bool is_done(pace_job *job) {
    if (job->options.target > 0)
        job->to_target = seconds_to_target(job);
    return !isnan(job->to_target) || job->at.step >= pace_job_last_step(job) ||
           (job->options.patience > 0 && job->at.stale >= job->options.patience);
}

static pace_status score_best(pace_job *job, pace_error *error) {
    pace_model *model = job->model;
    if (job->at.best_step != job->at.step) {
        PACE_TRY(pace_checkpoint_load_model(job, job->at.best_step, error));
        PACE_TRY(model->calls->evaluate(model, PACE_VALIDATION, job->val, error));
    }
    PACE_TRY(model->calls->evaluate(model, PACE_TEST, job->test, error));
    return model->calls->score_baselines(model, job->baselines, error);
}

/* Ranks that exchange nothing have no one model to validate. */
static pace_status take_steps_only(pace_job *job, pace_error *error) {
    while (job->at.step < pace_job_last_step(job))
        PACE_TRY(train_epoch(job, error));
    return PACE_OK;
}

pace_status pace_job_train(pace_job *job, pace_error *error) {
    lay_schedule(job);
    if (pace_ranks_skip_exchange(job->ranks))
        return take_steps_only(job, error);
    if (job->roster.hosts > 2) /* fewer have only one shape */
        PACE_TRY(pace_ranks_restore_topology(job->ranks, error));
    const int64_t step = job->first_step = job->at.step;
    bool validation_is_due =
        step > 0 && (step % pace_job_epoch_steps(job) == 0 || step >= pace_job_last_step(job));
    do {
        if (!validation_is_due)
            PACE_TRY(train_epoch(job, error));
        validation_is_due = false;
        PACE_TRY(pace_ranks_agree(job->ranks, validate(job, error), error));
    } while (!is_done(job));
    PACE_TRY(pace_ranks_agree(job->ranks, pace_job_check_weights(job, error), error));
    return pace_ranks_agree(job->ranks, score_best(job, error), error);
}

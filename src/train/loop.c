/* Whatever may fail on one rank alone is followed by an agreement, so all ranks take one path. */
#include "train/loop.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "io/json.h"
#include "models/ranks_state.h"

#include <math.h>

pace_status pace_loop_init(pace_loop *loop, const pace_loop_callbacks *callbacks,
                           pace_error *error) {
    *loop = (pace_loop){.callbacks = callbacks,
                        .validations = 1,
                        .best_step = -1,
                        .saved_step = -1,
                        .history = json_array(),
                        .started = pace_clock(),
                        .to_target = NAN,
                        .val = json_object()};
    return loop->history && loop->val ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

void pace_loop_free(pace_loop *loop) {
    json_decref(loop->history);
    json_decref(loop->val);
}

int64_t pace_step_limit(const pace_model *model, int64_t epochs, int64_t steps) {
    const int64_t by_epochs = pace_times(epochs, pace_model_epoch_steps(model));
    return steps ? pace_min(steps, by_epochs) : by_epochs;
}

double pace_loop_seconds(const pace_loop *loop) {
    return loop->earlier_seconds + pace_clock() - loop->started;
}

void pace_loop_set_schedule(pace_loop *loop) {
    pace_schedule *schedule = &loop->schedule;
    schedule->shape = loop->model->schedule.shape;
    schedule->warm_up = loop->model->schedule.warm_up;
    /* After a resume, only rank 0 may know the earlier total, from the record. */
    pace_ranks_broadcast(loop->ranks, &schedule->total, sizeof schedule->total);
    if (loop->step > 0 && schedule->total >= loop->step && schedule->total != loop->last_step) {
        schedule->start_share = pace_schedule_share(schedule, loop->step - 1);
        schedule->start = loop->step;
    }
    schedule->total = loop->last_step;
}

/* Rank 0 carries the epoch's sums, and the others bring only this chunk's. The same allreduce
 * settles whether a checkpoint is due, since the ranks' clocks differ. */
static pace_status advance_all(pace_loop *loop, pace_steps steps, pace_error *error) {
    pace_losses own = pace_ranks_is_main(loop->ranks) ? loop->losses : (pace_losses){0};
    PACE_TRY(loop->model->calls->advance(loop->model, steps, &own, error));
    double sums[] = {(double)own.samples, own.sum, pace_clock() >= loop->checkpoint_at};
    pace_ranks_sum(loop->ranks, sums, PACE_COUNT(sums));
    PACE_TRY(pace_ranks_status(loop->ranks, error));
    loop->losses = (pace_losses){(int64_t)sums[0], sums[1]};
    loop->checkpoint_is_due = sums[2] > 0;
    loop->split.data += own.waited;
    loop->split.compute -= own.waited;
    return PACE_OK;
}

static void count_time(pace_loop *loop, double seconds, double exchange) {
    loop->train_seconds += seconds;
    loop->split.exchange += exchange;
    loop->split.compute += seconds - exchange;
}

static pace_status run_own_chunk(pace_loop *loop, int64_t end, pace_error *error) {
    const pace_model *model = loop->model;
    const int64_t epoch_steps = pace_model_epoch_steps(model), first = loop->step % epoch_steps;
    const pace_steps steps = {
        .epoch = loop->step / epoch_steps,
        .first = first,
        .count = pace_min(loop->chunk_steps, pace_min(end - loop->step, epoch_steps - first)),
        .learning_rate = model->learning_rate * pace_schedule_share(&loop->schedule, loop->step),
        .schedule = &loop->schedule};
    if (first == 0)
        loop->losses = (pace_losses){0};
    const pace_losses before = loop->losses;
    const double start = pace_clock(), waited = pace_ranks_waited(loop->ranks);
    PACE_TRY(advance_all(loop, steps, error));
    const pace_chunk chunk = {
        steps.count,
        {loop->losses.samples - before.samples, loop->losses.sum - before.sum},
        pace_clock() - start};
    count_time(loop, chunk.seconds, pace_ranks_waited(loop->ranks) - waited);
    loop->step += steps.count;
    loop->samples += chunk.losses.samples;
    return loop->callbacks->on_chunk(loop, chunk, error);
}

pace_status pace_loop_run_chunk(pace_loop *loop, int64_t end, pace_error *error) {
    const pace_status own = run_own_chunk(loop, end, error);
    const double before = pace_ranks_waited(loop->ranks);
    const pace_status status = pace_ranks_agree(loop->ranks, own, error);
    const double waited = pace_ranks_waited(loop->ranks) - before;
    count_time(loop, waited, waited);
    return status;
}

static pace_status save_checkpoint(pace_loop *loop, pace_error *error) {
    if (!loop->callbacks->on_checkpoint || pace_ranks_skip_exchange(loop->ranks) ||
        loop->saved_step == loop->step)
        return PACE_OK;
    PACE_TRY(pace_ranks_agree(loop->ranks, loop->callbacks->on_checkpoint(loop, error), error));
    loop->saved_step = loop->step;
    loop->checkpoint_at = pace_clock() + loop->checkpoint_seconds;
    return PACE_OK;
}

/* Gives `status`, which all ranks share, once the work before an interruption is saved. */
static pace_status save_if_interrupted(pace_loop *loop, pace_status status, pace_error *error) {
    if (status == PACE_INTERRUPTED)
        PACE_TRY(save_checkpoint(loop, error));
    return status;
}

pace_status pace_loop_run_until(pace_loop *loop, int64_t end, pace_error *error) {
    while (loop->step < end) {
        PACE_TRY(save_if_interrupted(loop, pace_loop_run_chunk(loop, end, error), error));
        if (loop->checkpoint_is_due)
            PACE_TRY(save_checkpoint(loop, error));
    }
    return PACE_OK;
}

pace_status pace_loop_validate(pace_loop *loop, pace_error *error) {
    pace_model *model = loop->model;
    PACE_TRY(model->calls->evaluate(model, PACE_VALIDATION, loop->val, error));
    PACE_TRY(pace_ranks_status(loop->ranks, error));
    const double score = json_number_value(json_object_get(loop->val, model->metric));
    const double shown = model->lacks_validation ? NAN : score;
    const double seconds = loop->validated_at > 0 ? loop->validated_at : pace_loop_seconds(loop);
    loop->validated_at = 0;

    const bool on_target = loop->target > 0 && score >= loop->target;
    const double bar =
        loop->best_score + (loop->best_step == 0 && !on_target ? model->probe_margin : 0);
    const bool better = loop->best_step < 0 || model->lacks_validation || score > bar;
    loop->stale = better ? 0 : loop->stale + 1;
    if (better || (score == bar && model->later_wins_ties)) {
        loop->best_step = loop->step;
        loop->best_score = score;
    }
    if (loop->callbacks->on_validation)
        loop->callbacks->on_validation(loop, shown, seconds);
    json_t *entry = json_pack(
        "{sI sI sf sI so so}", "epoch",
        (json_int_t)pace_ceil_div(loop->step, pace_model_epoch_steps(model)), "step",
        (json_int_t)loop->step, "seconds", seconds, "samples", (json_int_t)loop->samples, "loss",
        pace_json_measured(pace_mean_loss(loop->losses)), "val", pace_json_measured(shown));
    return json_array_append_new(loop->history, entry) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

/* The whole history is searched, since a resumed run may have been given a lower target. */
static double seconds_to_target(const pace_loop *loop) {
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach(loop->history, index, entry) {
        if (json_number_value(json_object_get(entry, "val")) >= loop->target)
            return json_number_value(json_object_get(entry, "seconds"));
    }
    return NAN;
}

static int64_t period_of(const pace_loop *loop) {
    return loop->validation_steps ? loop->validation_steps : pace_model_epoch_steps(loop->model);
}

/* The step of the validation that came `back` before the last one; -1 if there was none. */
static int64_t validated_step(const pace_loop *loop, int64_t back) {
    const size_t index = json_array_size(loop->history) - 1 - (size_t)back;
    const json_t *step = json_object_get(json_array_get(loop->history, index), "step");
    return step ? json_integer_value(step) : -1;
}

static bool is_done(pace_loop *loop) {
    if (loop->target > 0)
        loop->to_target = seconds_to_target(loop);
    if (loop->may_stop_at_probe && loop->best_step == 0 &&
        loop->best_score + loop->model->probe_margin > 1)
        return true;
    return !isnan(loop->to_target) || loop->step >= loop->last_step ||
           (loop->patience > 0 && loop->step - validated_step(loop, loop->stale) >=
                                      pace_times(loop->patience, period_of(loop)));
}

/* That is the present step, if a checkpoint was saved just before its validation. */
static int64_t next_validation(const pace_loop *loop) {
    const int64_t period = period_of(loop), count = loop->validations;
    const int64_t passed =
        loop->step == 0 || validated_step(loop, 0) == loop->step ? loop->step : loop->step - 1;
    const int64_t number = passed * count / period + 1;
    return pace_min((number * period - 1) / count + 1, loop->last_step);
}

static pace_status train_and_validate(pace_loop *loop, pace_error *error) {
    const int64_t end = next_validation(loop);
    if (end > loop->step)
        loop->validated_at = 0;
    PACE_TRY(pace_loop_run_until(loop, end, error));
    /* Within an epoch, a checkpoint could take longer than the steps since the last validation. */
    if (end % pace_model_epoch_steps(loop->model) == 0 || end == loop->last_step)
        PACE_TRY(save_checkpoint(loop, error));
    const pace_status status = pace_loop_validate(loop, error);
    return save_if_interrupted(loop, pace_ranks_agree(loop->ranks, status, error), error);
}

pace_status pace_loop_fit(pace_loop *loop, pace_error *error) {
    const pace_loop_callbacks *callbacks = loop->callbacks;
    loop->checkpoint_at = pace_clock() + loop->checkpoint_seconds;
    while (validated_step(loop, 0) != loop->step || !is_done(loop)) {
        if (loop->best_step == loop->step && loop->saved_step != loop->step &&
            callbacks->on_unsaved_best)
            PACE_TRY(pace_ranks_agree(loop->ranks, callbacks->on_unsaved_best(loop, error), error));
        PACE_TRY(train_and_validate(loop, error));
    }
    return save_checkpoint(loop, error);
}

/* Whether a lane has computed rightly. */
#include "base/label.h"
#include "io/json.h"
#include "runs/run.h"
#include "suite/crew.h"

#include <math.h>
#include <string.h>

#define WRONG(error, ...) PACE_FAIL(error, PACE_ERROR_SYSTEM, "wrong result: " __VA_ARGS__)

static double tolerance_of(const pace_lane *lane) {
    const pace_benchmark *benchmark = lane->crew->benchmark;
    return lane->facts.bf16 ? benchmark->bf16_tolerance : benchmark->tolerance;
}

static double loss_of(const pace_lane *lane, int stretch) {
    return lane->stretches[stretch].loss / lane->stretches[stretch].samples;
}

/* The first loss tests the forward pass, and the later ones the gradients and the optimiser. */
static pace_status check_losses(const pace_lane *lane, pace_error *error) {
    const pace_benchmark *benchmark = lane->crew->benchmark;
    const pace_reference *reference = benchmark->reference;
    if (strcmp(lane->crew->inputs.sha256, reference->data_sha256) != 0)
        return WRONG(error, "the generated data has SHA-256 %s, not %s", lane->crew->inputs.sha256,
                     reference->data_sha256);
    if (lane->facts.parameters != reference->parameters)
        return WRONG(error, "the model has %s weights, not %s",
                     pace_grouped(lane->facts.parameters).text,
                     pace_grouped(reference->parameters).text);
    for (int i = 0; i < PACE_STRETCHES; i++)
        if (!(fabs(loss_of(lane, i) - reference->losses[i]) <= tolerance_of(lane)))
            return WRONG(error, "the loss at step %lld is %.5f, and should be within %g of %.5f",
                         (long long)((i + 1) * benchmark->stretch), loss_of(lane, i),
                         tolerance_of(lane), reference->losses[i]);
    return PACE_OK;
}

pace_status pace_lane_check(pace_lane *lane, pace_error *error) {
    const pace_benchmark *benchmark = lane->crew->benchmark;
    const int64_t end =
        benchmark->reference ? PACE_STRETCHES * benchmark->stretch : benchmark->steps;
    while (benchmark->job && lane->step < end)
        PACE_TRY(pace_lane_turn(lane, end, NULL, error));
    if (benchmark->reference)
        return check_losses(lane, error);
    if (benchmark->job)
        PACE_TRY(pace_lane_validate(lane, error));
    if (!pace_benchmark_trains(benchmark))
        return lane->timing.score == 1 ? PACE_OK
                                       : WRONG(error, "a sum of whole numbers is not exact");
    if (lane->timing.score < benchmark->floor)
        return WRONG(error, "the validation %s is %.4f, and any sound run has %g by now",
                     pace_benchmark_metric(benchmark), lane->timing.score, benchmark->floor);
    return PACE_OK;
}

json_t *pace_lane_check_json(const pace_lane *lane) {
    const pace_benchmark *benchmark = lane->crew->benchmark;
    if (!pace_benchmark_trains(benchmark))
        return json_pack("{ss}", "by", "exact sums");
    if (benchmark->target > 0)
        return json_pack("{ss}", "by", "target");
    if (!benchmark->reference)
        return json_pack("{ss sf so}", "by", "floor", "floor", benchmark->floor, "score",
                         pace_json_measured(lane->timing.score));
    json_t *losses = json_array(), *expected = json_array();
    for (int i = 0; i < PACE_STRETCHES; i++) {
        losses = pace_json_append(losses, pace_json_measured(loss_of(lane, i)));
        expected = pace_json_append(expected, json_real(benchmark->reference->losses[i]));
    }
    return json_pack("{ss sf so so}", "by", "losses", "tolerance", tolerance_of(lane), "losses",
                     losses, "expected", expected);
}

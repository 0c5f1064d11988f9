/* What would overturn a choice, in words. levers.c finds it. */
#include "base/label.h"
#include "cost/plan/plan.h"

#include <math.h>

#define SAY(...) pace_pool_format(pool, __VA_ARGS__)

static const char *value_text(pace_pool *pool, pace_input input, double value) {
    switch (input) {
    case PACE_INPUT_USE:
        return pace_percent_text(pool, value);
    case PACE_INPUT_LIFE:
        return SAY("%.3g years", value);
    case PACE_INPUT_PUE:
        return SAY("%.3g", value);
    case PACE_INPUT_ELECTRICITY:
    case PACE_INPUT_HOURLY_COST:
    case PACE_INPUT_BUDGET:
        return SAY("%s", pace_dollars_label(value).text);
    default:
        return SAY("%s", pace_seconds_label(value).text);
    }
}

static const char *lever_text(pace_pool *pool, const pace_lever *lever) {
    static const char *const names[PACE_INPUTS] = {
        [PACE_INPUT_USE] = "the use of an owned machine",
        [PACE_INPUT_LIFE] = "the life of an owned machine",
        [PACE_INPUT_ELECTRICITY] = "the price of electricity",
        [PACE_INPUT_PUE] = "the PUE",
        [PACE_INPUT_UPKEEP] = "the upkeep",
        [PACE_INPUT_HOURLY_COST] = "the cost of a person's hour",
        [PACE_INPUT_INTERRUPT_EVERY] = "the time between interruptions",
        [PACE_INPUT_CHECKPOINT] = "the time to save a checkpoint",
        [PACE_INPUT_RESTORE] = "the time to restore",
        [PACE_INPUT_DEADLINE] = "the deadline",
        [PACE_INPUT_BUDGET] = "the budget",
        [PACE_INPUT_PRICE] = "the hourly price of ",
        [PACE_INPUT_SPOT_PRICE] = "the spot price of ",
        [PACE_INPUT_PURCHASE_PRICE] = "the purchase price of ",
        [PACE_INPUT_WATTS] = "the power of ",
        [PACE_INPUT_TIME] = "the time of ",
    };
    const pace_nudge *nudge = &lever->nudge;
    const double change = fabs(nudge->factor - 1);
    const char *values = isnan(lever->value)
                             ? ""
                             : SAY(" (%s in place of %s)",
                                   value_text(pool, nudge->input, lever->value * nudge->factor),
                                   value_text(pool, nudge->input, lever->value));
    return SAY("%s%s were %s %s%s, %s", names[nudge->input], nudge->subject,
               change < 1e-3 ? "at all" : pace_percent_text(pool, change),
               nudge->factor > 1 ? "higher" : "lower", change < 1e-3 ? "" : values,
               lever->choice.contender ? SAY("%s would win", pace_deed_text(pool, &lever->choice))
                                       : "nothing with a price would be within the limits");
}

static bool lacks_a_price(const pace_job_plan *job) {
    for (int64_t i = 0; i < job->contender_count; i++)
        if (pace_contender_best(&job->contenders[i])->standing == PACE_UNPRICED)
            return true;
    return false;
}

/* A time was measured, so the weakest of what was not is named beside it. */
const char *pace_overturn_text(pace_pool *pool, const pace_job_plan *job) {
    if (job->lever_count == 0)
        return SAY("%s, even if it is wrong by a factor of %d.",
                   lacks_a_price(job) ? "An unknown price could overturn this. No other input does"
                                      : "No one assumption overturns this",
                   PACE_LEVER_REACH);
    const char *text =
        SAY("What would most easily overturn this: if %s.", lever_text(pool, job->levers));
    if (job->levers->nudge.input == PACE_INPUT_TIME && job->assumption.nudge.factor > 0)
        text = SAY("%s Apart from times: if %s.", text, lever_text(pool, &job->assumption));
    return job->too_close ? SAY("%s It is too close to call: a time within its 95%% interval "
                                "would change the choice.",
                                text)
                          : text;
}

/* Phrases that the recommendation is made of, including the result of the sensitivity analysis. */
#include "base/format.h"
#include "cost/plan/plan.h"

#include <math.h>

#define SAY(...) pace_pool_format(pool, __VA_ARGS__)

const char *pace_percent_text(pace_pool *pool, double share) {
    const double percent = 100 * share;
    if (percent >= 0.1 && percent < 1000 && fabs(percent - round(percent)) > 1e-6)
        return SAY("%.1f%%", percent);
    return SAY("%s%%", pace_format_count(percent < 0.1 ? percent : round(percent)).text);
}

const char *pace_action_text(pace_pool *pool, const pace_option *option) {
    static const char *const ends[] = {" on demand", " on spot", ""};
    return SAY("%s %s%s", option->way == PACE_OWNED ? "buying" : "renting",
               option->contender->shown->label, ends[option->way]);
}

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
        return SAY("%s", pace_format_dollars(value).text);
    default:
        return SAY("%s", pace_format_seconds(value).text);
    }
}

/* A system's own life in the price table takes the place of --life. */
static double shared_life(const pace_decision *decision, const pace_terms *terms) {
    for (int64_t i = 0; i < decision->contender_count; i++)
        if (decision->contenders[i].parts[0]->life_stated)
            return 0;
    return terms->life_years;
}

static const char *describe(pace_plan *plan, const pace_decision *decision,
                            const pace_sensitivity *sensitivity) {
    pace_pool *pool = &plan->pool;
    const pace_terms *terms = &plan->terms;
    const struct {
        const char *name;
        double value; /* 0 if it differs among systems */
    } inputs[PACE_INPUTS] = {
        [PACE_INPUT_USE] = {"the use of an owned machine", terms->use},
        [PACE_INPUT_LIFE] = {"the life of an owned machine", shared_life(decision, terms)},
        [PACE_INPUT_ELECTRICITY] = {"the price of electricity", terms->electricity},
        [PACE_INPUT_PUE] = {"the PUE", terms->pue},
        [PACE_INPUT_UPKEEP] = {"the upkeep"},
        [PACE_INPUT_HOURLY_COST] = {"the cost of a person's hour", terms->hourly_cost},
        [PACE_INPUT_INTERRUPT_EVERY] = {"the time between interruptions", terms->interrupt_every},
        [PACE_INPUT_CHECKPOINT] = {"the time to save a checkpoint", terms->checkpoint},
        [PACE_INPUT_RESTORE] = {"the time to restore", terms->restore},
        [PACE_INPUT_DEADLINE] = {"the deadline", terms->deadline},
        [PACE_INPUT_BUDGET] = {"the budget", terms->budget},
        [PACE_INPUT_PRICE] = {"the hourly price of "},
        [PACE_INPUT_SPOT_PRICE] = {"the spot price of "},
        [PACE_INPUT_PURCHASE_PRICE] = {"the purchase price of "},
        [PACE_INPUT_WATTS] = {"the power of "},
        [PACE_INPUT_TIME] = {"the time of "},
    };
    const pace_perturbation *perturbation = &sensitivity->perturbation;
    const double change = fabs(perturbation->factor - 1), value = inputs[perturbation->input].value;
    const char *values =
        value > 0 ? SAY(" (%s in place of %s)",
                        value_text(pool, perturbation->input, value * perturbation->factor),
                        value_text(pool, perturbation->input, value))
                  : "";
    return SAY("%s%s were %s %s%s, %s", inputs[perturbation->input].name, perturbation->subject,
               change < 1e-3 ? "at all" : pace_percent_text(pool, change),
               perturbation->factor > 1 ? "higher" : "lower", change < 1e-3 ? "" : values,
               sensitivity->choice.contender
                   ? SAY("%s would win", pace_action_text(pool, &sensitivity->choice))
                   : "nothing with a price would be within the limits");
}

static bool lacks_a_price(const pace_decision *decision) {
    for (int64_t i = 0; i < decision->contender_count; i++)
        if (pace_contender_best(&decision->contenders[i])->status == PACE_UNPRICED)
            return true;
    return false;
}

/* Times are measurements, so if a time ranks first, the most sensitive assumption is named too. */
const char *pace_sensitivity_text(pace_plan *plan, const pace_decision *decision) {
    pace_pool *pool = &plan->pool;
    if (!decision->choice.contender)
        return "";
    if (decision->sensitivity_count == 0)
        return SAY("%s, even if it is wrong by a factor of %d.",
                   lacks_a_price(decision)
                       ? "An unknown price could overturn this. No other input does"
                       : "No one assumption overturns this",
                   PACE_MAX_PERTURBATION);
    const char *text = SAY("What would most easily overturn this: if %s.",
                           describe(plan, decision, decision->sensitivities));
    if (decision->sensitivities->perturbation.input == PACE_INPUT_TIME &&
        decision->assumption.perturbation.factor > 0)
        text = SAY("%s Apart from times: if %s.", text,
                   describe(plan, decision, &decision->assumption));
    return decision->too_close ? SAY("%s It is too close to call: a time within its 95%% interval "
                                     "would change the choice.",
                                     text)
                               : text;
}

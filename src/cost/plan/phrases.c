#include "cost/plan/phrases.h"

#include "base/format.h"

#include <math.h>

#define SAY(...) pace_pool_format(pool, __VA_ARGS__)

static void add_line(pace_decision *decision, pace_answer_line line) {
    if (*line.text && decision->answer_count < PACE_MAX_ANSWER_LINES)
        decision->answer[decision->answer_count++] = line;
}

void pace_answer(const pace_adviser *by, const char *label, const char *text) {
    add_line(by->decision, (pace_answer_line){label, text});
}

void pace_answer_command(const pace_adviser *by, const char *command) {
    add_line(by->decision, (pace_answer_line){"", command, .is_command = true});
}

void pace_caveat(const pace_adviser *by, const char *label, const char *text) {
    const pace_answer_line line = {label, text};
    const pace_answer_line *copy = *text ? pace_pool_copy(by->pool, &line, sizeof line) : NULL;
    if (copy)
        pace_list_add(by->pool, &by->decision->notes, copy);
}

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

static const char *with_range(pace_pool *pool, const char *text, pace_interval range,
                              pace_short_text (*format)(double)) {
    return range.most > range.least
               ? SAY("%s (%s to %s)", text, format(range.least).text, format(range.most).text)
               : text;
}

const char *pace_time_text(pace_pool *pool, const pace_option *option) {
    const char *text = SAY("%s%s", option->contender->estimated ? "~" : "",
                           pace_format_seconds(option->seconds.value).text);
    return with_range(pool, text, option->seconds, pace_format_seconds);
}

const char *pace_dollars_text(pace_pool *pool, const pace_option *option, double dollars) {
    const pace_contender *contender = option->contender;
    const bool omits_power = option->way == PACE_OWNED && contender->omits_power;
    return SAY("%s%s%s", contender->estimated ? "~" : "", pace_format_dollars(dollars).text,
               contender->omits_startup || omits_power ? "+" : "");
}

const char *pace_cost_text(pace_pool *pool, const pace_option *option) {
    return with_range(pool, pace_dollars_text(pool, option, option->dollars.value), option->dollars,
                      pace_format_dollars);
}

const char *pace_waiting_text(pace_pool *pool, const pace_option *option) {
    return option->waiting > 0
               ? SAY(", with %s of waiting", pace_format_dollars(option->waiting).text)
               : "";
}

const char *pace_time_and_cost_text(pace_pool *pool, const pace_option *option) {
    return SAY("%s and %s%s", pace_time_text(pool, option), pace_cost_text(pool, option),
               pace_waiting_text(pool, option));
}

const char *pace_clouds_text(pace_pool *pool, const pace_option *option, const pace_terms *terms) {
    pace_index seen = {0};
    const char *text = "";
    for (int64_t i = 0; i < option->contender->part_count; i++) {
        const char *cloud = pace_rate_on(option->contender->parts[i], option->way, terms)->cloud;
        if (*cloud && pace_index_add(pool, &seen, cloud, cloud).count == 1)
            text = SAY("%s %s %s", text, *text ? "or" : "from", cloud);
    }
    return text;
}

const char *pace_alternative_text(pace_pool *pool, const pace_option *option,
                                  const pace_terms *terms) {
    return pace_pool_join(
        pool,
        SAY("%s%s: %s", pace_action_text(pool, option), pace_clouds_text(pool, option, terms),
            pace_time_and_cost_text(pool, option)),
        "; ",
        isnan(option->yearly) ? ""
                              : SAY("%s a year", pace_dollars_text(pool, option, option->yearly)));
}

const char *pace_instances_text(pace_pool *pool, const pace_option *option) {
    pace_index seen = {0};
    pace_list names = {0};
    for (int64_t i = 0; i < option->contender->part_count; i++) {
        const char *name = option->contender->parts[i]->rates[option->way].instance;
        if (pace_index_add(pool, &seen, name, name).count == 1)
            pace_list_add(pool, &names, name);
    }
    return pace_list_join(pool, names, " or ");
}

static const char *value_text(pace_pool *pool, pace_input input, double value) {
    switch (input) {
    case PACE_INPUT_RUNS:
        return SAY("%s",
                   (value == floor(value) ? pace_format_count : pace_format_figure)(value).text);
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

const char *pace_sensitivity_text(const pace_adviser *by, const pace_sensitivity *sensitivity) {
    pace_pool *pool = by->pool;
    const pace_terms *terms = by->terms;
    const struct {
        const char *name;
        double value; /* 0 if it differs among systems */
    } inputs[PACE_INPUTS] = {
        [PACE_INPUT_RUNS] = {"the runs per month", terms->runs_per_month},
        [PACE_INPUT_USE] = {"the utilisation of an owned machine", terms->use},
        [PACE_INPUT_LIFE] = {"the life of an owned machine", shared_life(by->decision, terms)},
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
    return SAY("if %s%s were %s %s%s, %s", inputs[perturbation->input].name, perturbation->subject,
               change < 1e-3 ? "at all" : pace_percent_text(pool, change),
               perturbation->factor > 1 ? "higher" : "lower", change < 1e-3 ? "" : values,
               sensitivity->choice.contender
                   ? SAY("%s would win", pace_action_text(pool, &sensitivity->choice))
                   : "nothing with a price would be within the limits");
}

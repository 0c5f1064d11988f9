/* Writes a plan's recommendation. */
#include "base/format.h"
#include "cost/plan/plan.h"

#include <math.h>

enum { LISTED = 4 };

typedef struct adviser {
    pace_pool *pool;
    const pace_terms *terms;
    const pace_decision *decision;
} adviser;

#define SAY(...) pace_pool_format(by->pool, __VA_ARGS__)

static const char *label_of(const pace_option *option) {
    return option->contender->shown->label;
}

static const char *time_of(const adviser *by, const pace_option *option) {
    const pace_interval seconds = option->seconds;
    if (option->contender->forecast)
        return SAY("~%s (%s to %s)", pace_format_seconds(seconds.value).text,
                   pace_format_seconds(seconds.least).text, pace_format_seconds(seconds.most).text);
    return SAY("%s%s", option->contender->estimated ? "~" : "",
               pace_format_seconds(seconds.value).text);
}

static const char *time_and_cost_of(const adviser *by, const pace_option *option) {
    const pace_interval dollars = option->dollars;
    const char *text =
        SAY("%s and %s%s%s", time_of(by, option), option->contender->estimated ? "~" : "",
            pace_format_dollars(dollars.value).text, option->contender->omits_startup ? "+" : "");
    if (option->contender->forecast && dollars.most > dollars.least)
        text = SAY("%s (%s to %s)", text, pace_format_dollars(dollars.least).text,
                   pace_format_dollars(dollars.most).text);
    return option->waiting > 0
               ? SAY("%s, with %s of waiting", text, pace_format_dollars(option->waiting).text)
               : text;
}

/* Each workload gets the cheapest instance that holds it. */
static const char *instances_of(const adviser *by, const pace_option *option) {
    const pace_candidate **parts = option->contender->parts;
    pace_index seen = {0};
    pace_list names = {0};
    for (int64_t i = 0; i < option->contender->part_count; i++) {
        const char *name = parts[i]->rates[option->way].instance;
        if (pace_index_add(by->pool, &seen, name, name).count == 1)
            pace_list_add(by->pool, &names, name);
    }
    return pace_list_join(by->pool, names, " or ");
}

static const char *rental_of(const adviser *by, const pace_option *option) {
    const pace_contender *contender = option->contender;
    const pace_rate *rental = &contender->parts[0]->rates[option->way];
    const char *names = instances_of(by, option);
    if (strcmp(names, rental->instance) != 0)
        return SAY(", as %s by workload", names);
    const char *count =
        rental->machines > 1 ? SAY("%s × ", pace_format_count(rental->machines).text) : "";
    return SAY("%s%s%s", *rental->instance ? SAY(", as %s%s", count, rental->instance) : "",
               *rental->origin.region ? " in " : "", rental->origin.region);
}

static const char *verdict_of(const adviser *by, const pace_option *choice) {
    const pace_row *shown = choice->contender->shown;
    const char *name =
        *shown->size && !choice->contender->forecast && !strstr(shown->label, shown->size)
            ? SAY("%s (%s)", shown->label, shown->size)
            : shown->label;
    const char *action =
        choice->way == PACE_OWNED
            ? SAY("Buy %s for %s", name,
                  pace_format_dollars(choice->contender->parts[0]->owned.price).text)
            : SAY("Rent %s on %s%s", name, choice->way == PACE_ON_SPOT ? "spot" : "demand",
                  rental_of(by, choice));
    return SAY("%s: %s %s.", action,
               by->decision->workload ? "a run takes" : "one run of each takes",
               time_and_cost_of(by, choice));
}

static const char *limits_of(const adviser *by) {
    const pace_terms *terms = by->terms;
    return pace_pool_join(
        by->pool,
        terms->deadline > 0 ? SAY("the deadline of %s", pace_format_seconds(terms->deadline).text)
                            : "",
        " and ",
        terms->budget > 0 ? SAY("the budget of %s", pace_format_dollars(terms->budget).text) : "");
}

/* What options of one status are ranked by. */
static double figure_of(const pace_option *option) {
    return option->status == PACE_FEASIBLE      ? option->total
           : option->status == PACE_OVER_BUDGET ? option->dearest
                                                : option->longest;
}

/* The option with this status that comes nearest to being chosen; NULL if there is none. */
static const pace_option *runner_up(const pace_decision *decision, pace_option_status status) {
    const pace_option *least = NULL;
    for (int64_t i = 0; i < decision->contender_count; i++) {
        for (pace_way way = 0; way < PACE_WAYS; way++) {
            const pace_option *option = &decision->contenders[i].options[way];
            const bool offered =
                isfinite(option->total) || option == pace_contender_best(option->contender);
            if (offered && option->status == status && !pace_option_is(option, &decision->choice) &&
                (!least || figure_of(option) < figure_of(least)))
                least = option;
        }
    }
    return least;
}

static const char *reason_of(const adviser *by) {
    const pace_decision *decision = by->decision;
    const char *limits = limits_of(by),
               *within =
                   *limits ? SAY(" within %s%s", limits, decision->workload ? "" : " for each run")
                           : "";
    const pace_option *next = runner_up(decision, PACE_FEASIBLE);
    if (!next)
        return SAY("It is the only choice with a known price%s.", within);
    if (pace_terms_want_speed(by->terms))
        return pace_option_is(&decision->cheapest, &decision->choice)
                   ? SAY("It is the fastest%s, and also the cheapest.", within)
                   : SAY("It is the fastest%s. The cheapest is %s, at %s.", within,
                         pace_action_text(by->pool, &decision->cheapest),
                         time_and_cost_of(by, &decision->cheapest));
    const char *text = SAY("It is the cheapest%s%s; next comes %s, at %s.", within,
                           decision->choice.waiting > 0 ? ", counting the waiting" : "",
                           pace_action_text(by->pool, next), time_and_cost_of(by, next));
    if (decision->fastest.seconds.value < decision->choice.seconds.value &&
        !pace_option_is(&decision->fastest, next) &&
        decision->fastest.contender != decision->choice.contender)
        text = SAY("%s The fastest%s is %s, at %s.", text,
                   by->terms->budget > 0 ? " within the budget" : "",
                   pace_action_text(by->pool, &decision->fastest),
                   time_and_cost_of(by, &decision->fastest));
    return text;
}

/* Utilisation is also given as runs per year, since it means far more work on a fast machine. */
static const char *use_of(const adviser *by, const pace_contender *bought, double use) {
    const double runs =
        use * PACE_HOURS_A_YEAR * 3600 / by->terms->day * bought->options[PACE_OWNED].runs_per_day;
    return SAY("%s of the time (%s runs%s a year)", pace_percent_text(by->pool, use),
               pace_format_figure(runs).text, by->decision->workload ? "" : " of each");
}

static const char *rent_or_buy(const adviser *by) {
    const pace_decision *decision = by->decision;
    const pace_contender *bought =
        decision->choice.way == PACE_OWNED ? decision->choice.contender : NULL;
    for (int64_t i = 0; decision->choice.way != PACE_OWNED && i < decision->contender_count; i++) {
        const pace_contender *other = &decision->contenders[i];
        if (!isnan(other->break_even_use) &&
            (!bought || other->break_even_use < bought->break_even_use))
            bought = other;
    }
    if (!bought)
        return "";
    const char *use = use_of(by, bought, by->terms->use);
    if (isnan(bought->break_even_use))
        return SAY("That cost holds if it is busy %s.", use);
    if (bought->break_even_use > 1)
        return decision->choice.way == PACE_OWNED
                   ? SAY("That cost holds if it is busy %s. Renting costs less at any use.", use)
                   : "Buying does not pay off, even for a machine that is always busy.";
    return SAY("Buying %s beats %s if it is busy over %s; this plan takes %s.",
               bought->shown->label, pace_action_text(by->pool, &decision->best_rental),
               pace_percent_text(by->pool, bought->break_even_use), use);
}

/* Spot is not ranked without its interruptions, but its prices may show that it could win. */
static const char *unranked_spot(const adviser *by) {
    if (by->terms->interrupt_every > 0)
        return "";
    pace_terms undisturbed = *by->terms;
    undisturbed.interrupt_every = 1e30;
    const pace_option best = pace_decision_choice(by->decision, &undisturbed, NULL);
    return best.contender && best.way == PACE_ON_SPOT
               ? SAY("Spot is ranked only with --interrupt-every; with no interruptions, %s would "
                     "win, at %s.",
                     pace_action_text(by->pool, &best), time_and_cost_of(by, &best))
               : "";
}

static const char *systems_with(const adviser *by, pace_option_status status, const char *fault) {
    const char *list = "";
    int count = 0;
    for (int64_t i = 0; i < by->decision->contender_count; i++)
        if (pace_contender_best(&by->decision->contenders[i])->status == status && count++ < LISTED)
            list = pace_pool_join(by->pool, list, "; ", by->decision->contenders[i].shown->label);
    return count == 0 ? ""
                      : SAY("%s: %s%s.", fault, list,
                            count > LISTED ? SAY(" and %d more", count - LISTED) : "");
}

/* Without a target, other settings may have been slower only because they learnt more. */
static const char *lesser_quality(const adviser *by, const pace_row *row) {
    const pace_workload *workload = row->workload;
    if (workload->direction == PACE_DIRECTION_AUTO)
        return ""; /* nothing says which score is the better */
    const double sign = workload->direction == PACE_DIRECTION_FALLING ? -1 : 1;
    const pace_row *best = row;
    for (const pace_row *other = workload->rows; other < workload->rows + workload->timed_count;
         other++)
        if (!json_equal(other->settings, row->settings) &&
            sign * (other->quality - best->quality) > 1e-4)
            best = other;
    return best == row || workload->to_target
               ? ""
               : SAY("Quality is not ranked: %s reached %s %.4f, and %s only %.4f.", best->label,
                     workload->metric, best->quality, row->label, row->quality);
}

/* The verdict, with its reasons and caveats. */
static const char *recommendation_of(const adviser *by) {
    const pace_option *choice = &by->decision->choice;
    const pace_candidate *part = choice->contender->parts[0];
    const pace_rate *rate = &part->rates[choice->way];
    const bool buys = choice->way == PACE_OWNED;
    pace_list qualities = {0};
    for (int64_t i = 0; i < choice->contender->part_count; i++)
        pace_list_add(by->pool, &qualities, lesser_quality(by, choice->contender->parts[i]->row));
    const char *sentences[] = {
        by->decision->verdict,
        reason_of(by),
        rent_or_buy(by),
        choice->contender->forecast
            ? "This rests on a forecast, not on a measurement: time a short run at that size first."
            : "",
        pace_rate_is_assumed(rate)
            ? SAY("It assumes that %s is as fast as what was measured, though only the %s.",
                  instances_of(by, choice),
                  rate->basis == PACE_BY_CHIP ? "chips match" : "number of cores matches")
            : "",
        pace_list_join(by->pool, qualities, " "),
        choice->way == PACE_ON_SPOT ? "A time on spot is a mean, and one run may take longer." : "",
        buys && by->terms->budget > 0
            ? "The budget covers a run's share of the price, not the purchase."
            : "",
        buys && part->owned.watts == 0 ? "Its watts are unknown, so electricity is left out." : "",
        systems_with(by, PACE_SHORT_OF_MEMORY, "Ruled out by memory"),
        systems_with(by, PACE_UNPRICED, "Not ranked, for want of a price"),
    };
    return pace_list_join(by->pool, (pace_list){(void **)sentences, PACE_COUNT(sentences)}, " ");
}

/* Explains why nothing is chosen, by naming the option that came closest. */
static const char *why_none_is_chosen(const adviser *by, bool *missed) {
    const pace_decision *decision = by->decision;
    const char *run = decision->workload ? "" : " for its longest run";
    const char *with_memory =
        runner_up(decision, PACE_SHORT_OF_MEMORY) ? " with enough memory" : "";
    const pace_option *nearest = runner_up(decision, PACE_OVER_BUDGET);
    *missed = true;
    if (nearest)
        return SAY("Nothing with a price is within %s: the cheapest%s, %s, costs %s%s%s.",
                   limits_of(by), by->terms->deadline > 0 ? " that is in time" : "",
                   pace_action_text(by->pool, nearest),
                   nearest->contender->forecast ? "up to " : "",
                   pace_format_dollars(nearest->dearest).text, run);
    if ((nearest = runner_up(decision, PACE_UNPRICED))) {
        *missed = by->terms->budget > 0;
        return SAY(
            "No price is known for any system%s, so none is recommended; --prices gives them. "
            "The fastest%s is %s, at %s.",
            by->terms->deadline > 0 ? " that meets the deadline" : "", with_memory,
            label_of(nearest), time_of(by, nearest));
    }
    if ((nearest = runner_up(decision, PACE_LATE)))
        return SAY("Nothing meets the deadline of %s: the fastest%s, %s, takes %s%s%s.",
                   pace_format_seconds(by->terms->deadline).text, with_memory, label_of(nearest),
                   nearest->contender->forecast ? "up to " : "",
                   pace_format_seconds(nearest->longest).text, run);
    if (*with_memory)
        return "Every system is ruled out, for too little memory.";
    *missed = by->terms->deadline > 0 || by->terms->budget > 0;
    return SAY("No system has a time: %s %s.", decision->contenders->shown->label,
               decision->contenders->untimed);
}

static void advise(pace_plan *plan, pace_decision *decision) {
    const adviser *by = &(adviser){&plan->pool, &plan->terms, decision};
    const bool chosen = decision->choice.contender != NULL;
    decision->verdict =
        chosen ? verdict_of(by, &decision->choice) : why_none_is_chosen(by, &decision->missed);
    decision->recommendation = pace_pool_join(
        by->pool, chosen ? recommendation_of(by) : decision->verdict, " ", unranked_spot(by));
}

static bool is_same_action(const pace_option *a, const pace_option *b) {
    return a->way == b->way && a->contender->forecast == b->contender->forecast &&
           a->contender->parts[0]->row->competitor == b->contender->parts[0]->row->competitor &&
           strcmp(a->contender->parts[0]->shown.size, b->contender->parts[0]->shown.size) == 0;
}

/* Lists the workloads whose own choice differs from the joint one. */
static const char *exceptions_of(pace_plan *plan) {
    const adviser *by = &(adviser){&plan->pool, &plan->terms, plan->main_decision};
    const char *list = "";
    int count = 0;
    for (const pace_decision *decision = plan->decisions;
         decision < plan->decisions + plan->decision_count; decision++)
        if (decision->choice.contender && by->decision->choice.contender &&
            !is_same_action(&decision->choice, &by->decision->choice) && count++ < LISTED)
            list = pace_pool_join(
                by->pool, list, "; ",
                SAY("for %s, %s", decision->name, pace_action_text(by->pool, &decision->choice)));
    return count == 0 ? ""
                      : SAY("Taken alone, some workloads call for another choice: %s%s.", list,
                            count > LISTED ? SAY("; and %d more", count - LISTED) : "");
}

static void add_paragraph(pace_plan *plan, const char *text) {
    if (*text)
        pace_list_add(&plan->pool, &plan->closing, text);
}

void pace_plan_advise(pace_plan *plan) {
    pace_pool *pool = &plan->pool;
    for (int64_t i = 0; i < plan->decision_count; i++) {
        pace_decision *decision = &plan->decisions[i];
        advise(plan, decision);
        if (plan->main_decision)
            continue;
        const char *text =
            pace_pool_format(pool, "%s: %s", decision->name, decision->recommendation);
        add_paragraph(plan, pace_pool_join(pool, text, " ", pace_sensitivity_text(plan, decision)));
    }
    const pace_decision *decision = plan->main_decision;
    if (!decision)
        return;
    add_paragraph(plan, pace_pool_join(pool, plan->decision_count > 1 ? decision->name : "", ". ",
                                       decision->recommendation));
    add_paragraph(plan, exceptions_of(plan));
    add_paragraph(plan, pace_sensitivity_text(plan, decision));
}

/* What could make a decision's answer wrong, and what it leaves out. */
#include "cost/plan/phrases.h"

#include <math.h>

#define SAY(...) pace_pool_format(by->pool, __VA_ARGS__)

enum { LISTED = 4 };

/* The first few of some texts, and how many more there are. */
static const char *some_of(const pace_adviser *by, pace_list texts, const char *separator) {
    const int64_t more = texts.count - LISTED;
    if (more <= 1)
        return pace_list_join(by->pool, texts, separator);
    texts.count = LISTED;
    return SAY("%s%sand %lld more", pace_list_join(by->pool, texts, separator), separator,
               (long long)more);
}

/* The first workload on which the option is priced on a chip that its time may not be for. */
static const pace_rate *rate_on_other_chip(const pace_option *option) {
    for (int64_t i = 0; i < option->contender->part_count; i++)
        if (option->contender->parts[i]->rates[option->way].other_chip)
            return &option->contender->parts[i]->rates[option->way];
    return NULL;
}

static const char *marketplace(const pace_adviser *by) {
    const pace_option *choice = &by->decision->choice;
    const char *cloud = NULL;
    for (int64_t i = 0; i < choice->contender->part_count; i++)
        if (choice->contender->parts[i]->rates[choice->way].is_listing)
            cloud = choice->contender->parts[i]->rates[choice->way].cloud;
    if (!cloud)
        return "";
    pace_terms elsewhere = *by->terms;
    elsewhere.no_listings = true;
    const pace_option best = pace_decision_choice(by->decision, &elsewhere, NULL);
    return SAY("%s is a marketplace, and a host's listing may vanish; without it, %s", cloud,
               best.contender
                   ? SAY("the best is %s", pace_alternative_text(by->pool, &best, &elsewhere))
                   : "nothing with a price will do");
}

static const char *other_hardware(const pace_adviser *by) {
    const pace_option *choice = &by->decision->choice;
    const pace_rate *rate = rate_on_other_chip(choice);
    const char *label = choice->contender->shown->label;
    if (rate)
        return SAY(
            "the time of %s may not hold on %s (%s); measure there, or see paceline estimate",
            label, rate->instance, rate->remark);
    return choice->contender->parts[0]->rates[choice->way].basis == PACE_BY_CORES
               ? SAY("it assumes that %s is as fast as %s, though only the number of cores matches",
                     pace_instances_text(by->pool, choice), label)
               : "";
}

static const char *split_host(const pace_adviser *by) {
    const pace_option *choice = &by->decision->choice;
    for (int64_t i = 0; i < choice->contender->part_count; i++)
        if (choice->contender->parts[i]->rates[choice->way].splits_host)
            return SAY("the time is for more chips on a host than %s has; a network is slower",
                       choice->contender->parts[i]->rates[choice->way].instance);
    return "";
}

static const char *uncertain_fit(const pace_adviser *by) {
    const pace_contender *contender = by->decision->choice.contender;
    for (int64_t i = 0; i < contender->part_count; i++)
        if (contender->parts[i]->row->estimate && contender->parts[i]->row->estimate->fits < 0)
            return SAY("the job may not fit in the memory of a %s; --chip-memory states its need",
                       contender->parts[i]->chip);
    return "";
}

static const char *uncertain_time(const pace_adviser *by) {
    const pace_decision *decision = by->decision;
    if (decision->shortlist_count > 0)
        return "the shortlist's 80% ranges overlap; estimates are for ordinary PyTorch";
    if (decision->choice.contender->estimate)
        return "it rests on an estimate for ordinary PyTorch, with an 80% range";
    if (decision->choice.contender->forecast)
        return "it rests on a forecast; time a short run at that size first";
    return decision->too_close
               ? "too close to call: the spread of the times could change the choice"
               : "";
}

static const char *systems_with(const pace_adviser *by, pace_option_status status) {
    pace_list labels = {0};
    for (int64_t i = 0; i < by->decision->contender_count; i++)
        if (pace_contender_best(&by->decision->contenders[i])->status == status)
            pace_list_add(by->pool, &labels, by->decision->contenders[i].shown->label);
    return some_of(by, labels, "; ");
}

static bool has_rental_price(const pace_decision *decision) {
    for (int64_t i = 0; i < decision->contender_count; i++)
        for (pace_way way = 0; way < PACE_OWNED; way++)
            if (decision->contenders[i].options[way].dollars.value > 0)
                return true;
    return false;
}

/* Times are measurements, so if a time ranks first, the weakest assumption is named too. Where the
 * ranges overlap, that says more than either. */
static void tell_main_risks(const pace_adviser *by) {
    const pace_decision *decision = by->decision;
    const pace_sensitivity *first = decision->sensitivities;
    const bool named = decision->sensitivity_count > 0 && decision->shortlist_count == 0;
    const char *const risks[] = {
        marketplace(by),
        other_hardware(by),
        split_host(by),
        decision->choice.way == PACE_OWNED && !has_rental_price(decision)
            ? "no rental has a price, and renting may cost less"
            : "",
        uncertain_fit(by),
        uncertain_time(by),
        named ? pace_sensitivity_text(by, first) : "",
        named && first->perturbation.input == PACE_INPUT_TIME &&
                decision->assumption.perturbation.factor > 0
            ? pace_sensitivity_text(by, &decision->assumption)
            : "",
    };
    const int before = decision->answer_count;
    for (size_t i = 0; i < PACE_COUNT(risks); i++)
        pace_answer(by, decision->answer_count == before ? "Risk" : "", risks[i]);
    if (decision->answer_count == before)
        pace_answer(by, "Risk",
                    *systems_with(by, PACE_UNPRICED)
                        ? "an unknown price could overturn this"
                        : SAY("no one input overturns this, even if it is wrong by a factor of %d",
                              PACE_MAX_PERTURBATION));
}

static void tell_passed_over(const pace_adviser *by) {
    const pace_passed_over *passed = &by->plan->passed_over;
    const pace_decision *first =
        by->plan->main_decision ? by->plan->main_decision : by->plan->decisions;
    if (passed->chips.count == 0 || by->decision != first)
        return;
    pace_answer(
        by, "Not tried",
        SAY("the catalogs also rent %s; %s", some_of(by, passed->chips, ", "), passed->advice));
    pace_answer_command(by, passed->command);
}

/* Spot is not ranked without its interruptions, but its prices may show that it could win. */
static const char *unranked_spot(const pace_adviser *by) {
    if (by->terms->interrupt_every > 0)
        return "";
    pace_terms undisturbed = *by->terms;
    undisturbed.interrupt_every = 1e30;
    const pace_option best = pace_decision_choice(by->decision, &undisturbed, NULL);
    return best.contender && best.way == PACE_ON_SPOT
               ? SAY("ranked only with --interrupt-every; with no interruptions, %s would win, at "
                     "%s",
                     pace_action_text(by->pool, &best), pace_time_and_cost_text(by->pool, &best))
               : "";
}

/* Without a target, other settings may have been slower only because they learnt more. */
static const char *lesser_quality(const pace_adviser *by, const pace_row *row) {
    const pace_workload *workload = row->workload;
    if (workload->direction == PACE_DIRECTION_AUTO || workload->to_target)
        return "";
    const double sign = workload->direction == PACE_DIRECTION_FALLING ? -1 : 1;
    const pace_row *best = row;
    for (const pace_row *other = workload->rows; other < workload->rows + workload->timed_count;
         other++)
        if (!json_equal(other->settings, row->settings) &&
            sign * (other->quality - best->quality) > 1e-4)
            best = other;
    return best == row ? ""
                       : SAY("not ranked: %s reached %s %.4f, and %s only %.4f", best->label,
                             workload->metric, best->quality, row->label, row->quality);
}

/* The workloads that alone would call for another choice than all of them do together. */
static const char *exceptions_of(const pace_adviser *by) {
    const pace_option *choice = &by->decision->choice;
    pace_list texts = {0};
    for (int64_t i = 0; by->decision == by->plan->main_decision && i < by->plan->decision_count;
         i++) {
        const pace_decision *other = &by->plan->decisions[i];
        if (other->choice.contender &&
            (other->choice.way != choice->way || !pace_same_hardware(&other->choice, choice)))
            pace_list_add(
                by->pool, &texts,
                SAY("for %s, %s", other->name, pace_action_text(by->pool, &other->choice)));
    }
    return some_of(by, texts, "; ");
}

static void tell_caveats_of_choice(const pace_adviser *by) {
    const pace_option *choice = &by->decision->choice;
    const pace_contender *contender = choice->contender;
    pace_list qualities = {0};
    for (int64_t i = 0; i < contender->part_count; i++) {
        const char *text = lesser_quality(by, contender->parts[i]->row);
        if (*text)
            pace_list_add(by->pool, &qualities, text);
    }
    pace_caveat(by, "Quality", some_of(by, qualities, "; "));
    pace_caveat(by, "Taken alone", exceptions_of(by));
    if (contender->omits_startup)
        pace_caveat(by, "Start-up", "unknown, and left out of costs marked +");
    if (choice->way == PACE_OWNED && contender->omits_power)
        pace_caveat(
            by, "Electricity",
            contender->parts[0]->owned.watts == 0
                ? "left out, since the watts are unknown"
                : "only the chips' is counted; give the machine's watts in the price table");
    if (choice->way == PACE_OWNED && by->terms->budget > 0)
        pace_caveat(by, "Budget", "it covers a run's share of the price, not the purchase");
    pace_caveat(by, "No price", systems_with(by, PACE_UNPRICED));
    pace_caveat(by, "Does not fit", systems_with(by, PACE_SHORT_OF_MEMORY));
}

/* The other contenders whose figures are not to be trusted, or that have none. */
static void tell_doubtful(const pace_adviser *by) {
    pace_list moved = {0}, uncalibrated = {0};
    pace_index seen = {0};
    for (int64_t i = 0; i < by->decision->contender_count; i++) {
        const pace_contender *contender = &by->decision->contenders[i];
        const pace_candidate *part = contender->parts[0];
        const pace_rate *rate = rate_on_other_chip(pace_contender_best(contender));
        if (rate && contender != by->decision->choice.contender && !contender->estimate)
            pace_list_add(by->pool, &moved,
                          SAY("%s is priced on %s", contender->shown->label, rate->instance));
        if (part->row->outcome == PACE_ROW_UNCALIBRATED &&
            pace_index_add(by->pool, &seen, part->chip, part).count == 1)
            pace_list_add(by->pool, &uncalibrated, part->chip);
    }
    pace_caveat(by, "Other chip", some_of(by, moved, "; "));
    pace_caveat(by, "Uncalibrated", some_of(by, uncalibrated, ", "));
}

/* A progress bar does not show the samples in a step, but the run's own time is the whole job's. */
static const char *counted_in_steps(const pace_adviser *by) {
    pace_list labels = {0};
    for (int64_t i = 0; i < by->decision->contender_count; i++) {
        const pace_contender *contender = &by->decision->contenders[i];
        const pace_row *row = contender->parts[0]->row;
        if (*contender->parts[0]->untimed && row->outcome == PACE_TIMED &&
            row->runs[0]->kind == PACE_KIND_MEASURE && !isnan(row->runs[0]->steps))
            pace_list_add(by->pool, &labels, contender->shown->label);
    }
    return labels.count == 0 ? ""
                             : SAY("%s counted steps, not samples; leave out --samples to plan "
                                   "for the job as it was measured",
                                   some_of(by, labels, "; "));
}

static bool has_estimates(const pace_decision *decision) {
    for (int64_t i = 0; i < decision->contender_count; i++)
        if (decision->contenders[i].estimate)
            return true;
    return false;
}

void pace_tell_risks(const pace_adviser *by) {
    if (by->decision->choice.contender) {
        tell_main_risks(by);
        tell_caveats_of_choice(by);
    }
    tell_passed_over(by);
    pace_caveat(by, "Old prices", by->plan->prices.outdated);
    pace_caveat(by, "Not used", counted_in_steps(by));
    tell_doubtful(by);
    pace_caveat(by, "Spot", unranked_spot(by));
    pace_caveat(by, has_estimates(by->decision) ? "Left out" : "No estimate",
                some_of(by, by->plan->estimate_notes, " "));
}

/* What each option costs, and which is the best. */
#include "cost/plan/plan.h"

#include <math.h>

const char *pace_subject_of(const pace_candidate *candidate, pace_input input) {
    switch (input) {
    case PACE_INPUT_PRICE:
        return candidate->rates[PACE_ON_DEMAND].subject;
    case PACE_INPUT_SPOT_PRICE:
        return candidate->rates[PACE_ON_SPOT].subject;
    case PACE_INPUT_PURCHASE_PRICE:
    case PACE_INPUT_WATTS:
        return candidate->rates[PACE_OWNED].subject;
    case PACE_INPUT_TIME:
        return candidate->forecast ? candidate->shown.label : candidate->row->label;
    default:
        return "";
    }
}

typedef struct costing {
    const pace_candidate *candidate;
    const pace_terms *terms;
    const pace_perturbation *perturbation;
} costing;

static double perturbed(const costing *of, pace_input input, double value) {
    const bool applies =
        of->perturbation && of->perturbation->input == input &&
        strcmp(of->perturbation->subject, pace_subject_of(of->candidate, input)) == 0;
    return applies ? value * of->perturbation->factor : value;
}

static pace_ownership ownership_of(const costing *of) {
    pace_ownership owned = of->candidate->owned;
    owned.price = perturbed(of, PACE_INPUT_PURCHASE_PRICE, owned.price);
    owned.years = perturbed(of, PACE_INPUT_LIFE, owned.years);
    owned.upkeep = perturbed(of, PACE_INPUT_UPKEEP, owned.upkeep);
    if (!of->candidate->upkeep_stated) /* it is a share of the price */
        owned.upkeep = perturbed(of, PACE_INPUT_PURCHASE_PRICE, owned.upkeep);
    owned.watts = perturbed(of, PACE_INPUT_WATTS, owned.watts);
    owned.pue = perturbed(of, PACE_INPUT_PUE, owned.pue);
    owned.electricity = perturbed(of, PACE_INPUT_ELECTRICITY, owned.electricity);
    return owned;
}

static double seconds_for(const costing *of, pace_way way, double work) {
    work = perturbed(of, PACE_INPUT_TIME, work);
    if (way != PACE_ON_SPOT)
        return work;
    const pace_rate *rental = &of->candidate->rates[way];
    const pace_spot spot = {perturbed(of, PACE_INPUT_INTERRUPT_EVERY, of->terms->interrupt_every) /
                                rental->machines,
                            perturbed(of, PACE_INPUT_CHECKPOINT, of->terms->checkpoint),
                            perturbed(of, PACE_INPUT_RESTORE, of->terms->restore)};
    const double seconds = rental->dollars > 0 ? pace_spot_seconds(spot, work) : NAN;
    return seconds < 1e15 ? seconds : NAN;
}

static double dollars_for(const costing *of, pace_way way, double seconds) {
    const pace_rate *rate = &of->candidate->rates[way];
    const double hourly =
        way == PACE_OWNED
            ? pace_owned_rate(ownership_of(of), perturbed(of, PACE_INPUT_USE, of->terms->use))
            : perturbed(of, way == PACE_ON_SPOT ? PACE_INPUT_SPOT_PRICE : PACE_INPUT_PRICE,
                        rate->dollars);
    return hourly * pace_billed_seconds(rate->billing, seconds) / 3600 / of->candidate->copies;
}

static void add_to(pace_interval *sum, pace_interval part) {
    *sum = (pace_interval){sum->value + part.value, sum->least + part.least, sum->most + part.most};
}

/* A forecast is within a limit only if all of its range is. */
static pace_option_status status_of(const pace_option *option, const costing *of,
                                    bool lacks_memory) {
    const double slack = 1 + 1e-12; /* for rounding, where a limit is met exactly */
    if (isnan(option->seconds.value))
        return PACE_UNTIMED;
    if (lacks_memory)
        return PACE_SHORT_OF_MEMORY;
    if (option->longest > slack * perturbed(of, PACE_INPUT_DEADLINE, of->terms->deadline))
        return PACE_LATE;
    if (!isfinite(option->total))
        return PACE_UNPRICED;
    return option->dearest > slack * perturbed(of, PACE_INPUT_BUDGET, of->terms->budget)
               ? PACE_OVER_BUDGET
               : PACE_FEASIBLE;
}

pace_option pace_option_of(const pace_contender *contender, pace_way way, const pace_terms *terms,
                           const pace_perturbation *perturbation) {
    pace_option option = {.contender = contender, .way = way};
    costing of = {.candidate = contender->parts[0], .terms = terms, .perturbation = perturbation};
    double seconds_a_run = 0;
    bool lacks_memory = false;
    for (int64_t i = 0; i < contender->part_count; i++) {
        const pace_candidate *part = of.candidate = contender->parts[i];
        const pace_interval work =
            *contender->untimed ? (pace_interval){NAN, NAN, NAN} : part->seconds;
        const pace_interval seconds = {seconds_for(&of, way, work.value),
                                       seconds_for(&of, way, work.least),
                                       seconds_for(&of, way, work.most)};
        const pace_interval dollars = {dollars_for(&of, way, seconds.value),
                                       dollars_for(&of, way, seconds.least),
                                       dollars_for(&of, way, seconds.most)};
        add_to(&option.seconds, seconds);
        add_to(&option.dollars, dollars);
        option.longest = fmax(option.longest, isnan(seconds.most) ? INFINITY : seconds.most);
        option.dearest = fmax(option.dearest, isnan(dollars.most) ? INFINITY : dollars.most);
        seconds_a_run += seconds.value / part->copies;
        lacks_memory |= *part->rates[way].shortage != '\0';
    }
    option.runs_per_day = terms->day / seconds_a_run;
    option.waiting = terms->people * perturbed(&of, PACE_INPUT_HOURLY_COST, terms->hourly_cost) *
                     option.seconds.value / 3600;
    option.total = option.dollars.value + option.waiting;
    option.status = status_of(&option, &of, lacks_memory);
    return option;
}

static void replace_in(pace_interval *sum, pace_interval old, pace_interval new) {
    add_to(sum, (pace_interval){new.value - old.value, new.least - old.least, new.most - old.most});
}

pace_option pace_option_perturbed(const pace_contender *contender, const pace_contender *touched,
                                  pace_way way, const pace_terms *terms,
                                  const pace_perturbation *perturbation) {
    pace_option option = contender->options[way];
    const pace_option *old = &touched->options[way];
    if (touched->part_count == contender->part_count)
        return pace_option_of(contender, way, terms, perturbation);
    if (!isfinite(option.total) || option.status >= PACE_SHORT_OF_MEMORY)
        return option; /* no factor gives it a price, a time or memory */
    /* If the worst violation of a limit is in an affected run, the other runs may still violate
     * it. */
    if ((option.longest > terms->deadline && old->longest == option.longest) ||
        (option.dearest > terms->budget && old->dearest == option.dearest))
        return pace_option_of(contender, way, terms, perturbation);
    const pace_option new = pace_option_of(touched, way, terms, perturbation);
    replace_in(&option.seconds, old->seconds, new.seconds);
    replace_in(&option.dollars, old->dollars, new.dollars);
    option.waiting += new.waiting - old->waiting;
    option.total = option.dollars.value + option.waiting;
    option.status = new.status > option.status ? new.status : option.status;
    return option;
}

/* Ties go to the faster contender, and then to the earlier pace_way. */
bool pace_option_beats(const pace_option *option, const pace_option *other, bool by_speed) {
    if (option->status != PACE_FEASIBLE || !other->contender)
        return option->status == PACE_FEASIBLE;
    const double cheaper = other->total - option->total;
    const double faster = other->seconds.value - option->seconds.value;
    const double first = by_speed ? faster : cheaper, second = by_speed ? cheaper : faster;
    if (first != 0 || second != 0)
        return first > 0 || (first == 0 && second > 0);
    return option->contender != other->contender ? option->contender < other->contender
                                                 : option->way < other->way;
}

static void keep_better(pace_option *best, const pace_option *option, bool by_speed) {
    if (pace_option_beats(option, best, by_speed))
        *best = *option;
}

const pace_option *pace_contender_best(const pace_contender *contender) {
    const pace_option *best = contender->options;
    for (const pace_option *option = best + 1; option < contender->options + PACE_WAYS; option++)
        if (isfinite(option->total) &&
            (isnan(best->total) || option->status < best->status ||
             (option->status == best->status && option->total < best->total)))
            best = option;
    return best;
}

pace_option pace_decision_choice(const pace_decision *decision, const pace_terms *terms,
                                 const pace_perturbation *perturbation) {
    pace_option best = {0};
    for (int64_t i = 0; i < decision->contender_count; i++) {
        for (pace_way way = 0; way < PACE_WAYS; way++) {
            const pace_option option =
                pace_option_of(&decision->contenders[i], way, terms, perturbation);
            keep_better(&best, &option, pace_terms_want_speed(terms));
        }
    }
    return best;
}

/* The cost of an owned run is a fixed part divided by the utilisation, plus the electricity. */
static double break_even_use(const pace_contender *contender, const pace_option *rental) {
    const pace_option *owned = &contender->options[PACE_OWNED];
    if (!rental->contender || owned->status > PACE_OVER_BUDGET)
        return NAN;
    double fixed = 0, saved = rental->total - owned->waiting;
    for (int64_t i = 0; i < contender->part_count; i++) {
        const pace_candidate *part = contender->parts[i];
        const double hours = part->seconds.value / 3600 / part->copies;
        fixed += hours * pace_owned_fixed_rate(part->owned);
        saved -= hours * pace_owned_power_rate(part->owned);
    }
    return saved > 0 ? fixed / saved : INFINITY;
}

void pace_decide(pace_decision *decision, const pace_terms *terms) {
    for (int64_t i = 0; i < decision->contender_count; i++) {
        for (pace_way way = 0; way < PACE_WAYS; way++) {
            pace_option *option = &decision->contenders[i].options[way];
            *option = pace_option_of(&decision->contenders[i], way, terms, NULL);
            keep_better(&decision->cheapest, option, false);
            keep_better(&decision->fastest, option, true);
            if (way != PACE_OWNED)
                keep_better(&decision->best_rental, option, false);
        }
    }
    decision->choice = pace_terms_want_speed(terms) ? decision->fastest : decision->cheapest;
    for (int64_t i = 0; i < decision->contender_count; i++)
        decision->contenders[i].break_even_use =
            break_even_use(&decision->contenders[i], &decision->best_rental);
}

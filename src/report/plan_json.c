/* A plan as one JSON document. docs/plan.md lists its fields. */
#include "report/json.h"

#include <math.h>

enum { PLAN_FORMAT = 1 };

static const char *const way_names[] = {"on_demand", "spot", "owned"};

static json_t *range_json(pace_interval range, bool forecast) {
    return forecast && isfinite(range.least + range.most)
               ? json_pack("[ff]", range.least, range.most)
               : json_null();
}

/* Where the option's price comes from, as a rental would say it. Several workloads have no one. */
static pace_rental price_of(const pace_option *option, const pace_terms *terms) {
    const pace_candidate *part = option->contender->parts[0];
    pace_rental price = pace_rental_unknown("");
    if (option->contender->part_count > 1)
        return price;
    if (option->way != PACE_OWNED)
        return part->rentals[option->way];
    price.basis = part->purchase.owned.price > 0 ? PACE_BY_TABLE : PACE_BY_NOTHING;
    price.dollars = pace_owned_rate(part->purchase.owned, terms->use);
    price.origin = part->purchase.origin;
    price.shortage = part->purchase.shortage;
    return price;
}

static json_t *option_json(const pace_decision *decision, const pace_option *option,
                           const pace_terms *terms) {
    static const char *const standings[] = {"open", "over_budget",     "unpriced",
                                            "late", "short_of_memory", "untimed"};
    static const char *const bases[] = {"", "table", "result", "instance", "chip", "cores"};
    const pace_contender *contender = option->contender;
    const pace_row *shown = contender->shown;
    const pace_rental price = price_of(option, terms);
    const pace_spot spot = {terms->interrupt_every / price.machines, terms->checkpoint};
    bool assumed = false;
    for (int64_t i = 0; i < contender->part_count && option->way != PACE_OWNED; i++)
        assumed |= pace_rental_is_assumed(&contender->parts[i]->rentals[option->way]);
    const pace_json_field fields[] = {
        {"workload", json_string(decision->name)},
        {"system", json_string(shown->system)},
        {"label", json_string(shown->label)},
        {"submitter", pace_json_text(shown->submitter)},
        {"chip", pace_json_text(shown->chip)},
        {"chips", pace_json_number(shown->chips)},
        {"hosts", pace_json_number(shown->hosts)},
        {"way", json_string(way_names[option->way])},
        {"status", json_string(standings[option->status])},
        {"chosen", json_boolean(pace_option_is(option, &decision->choice))},
        {"forecast", json_boolean(contender->forecast)},
        {"estimated", json_boolean(contender->estimated)},
        {"seconds", pace_json_number(option->seconds.value)},
        {"seconds_interval", range_json(option->seconds, contender->forecast)},
        {"runs_a_day", pace_json_number(option->runs_per_day)},
        {"dollars", pace_json_number(option->dollars.value)},
        {"dollars_interval", range_json(option->dollars, contender->forecast)},
        {"dollars_omit_startup", json_boolean(contender->omits_startup)},
        {"waiting_dollars", pace_json_number(option->waiting)},
        {"total_dollars", pace_json_number(option->total)},
        {"break_even_use",
         pace_json_number(option->way == PACE_OWNED ? contender->break_even_use : NAN)},
        {"checkpoint_every_seconds",
         pace_json_number(option->way == PACE_ON_SPOT ? pace_spot_interval(spot) : NAN)},
        {"dollars_per_hour", pace_json_number(price.dollars)},
        {"priced_by", pace_json_text(bases[price.basis])},
        {"assumed", json_boolean(assumed)},
        {"instance", pace_json_text(price.instance)},
        {"instances", pace_json_number(price.machines)},
        {"source", pace_json_text(price.origin.source)},
        {"date", pace_json_text(price.origin.date)},
        {"region", pace_json_text(price.origin.region)},
        {"remark", pace_json_text(*contender->untimed ? contender->untimed
                                  : *price.shortage   ? price.shortage
                                                      : price.remark)},
    };
    return PACE_JSON_OBJECT(fields);
}

static bool is_on_offer(const pace_contender *contender, pace_way way) {
    const pace_candidate *part = contender->parts[0];
    return way == PACE_ON_DEMAND ||
           (way == PACE_OWNED ? part->purchase.owned.price : part->rentals[way].dollars) > 0;
}

json_t *pace_plan_rows_json(const pace_plan *plan) {
    json_t *rows = json_array();
    for (const pace_decision *decision = plan->decisions;
         decision < plan->decisions + plan->decision_count; decision++)
        for (int64_t i = 0; i < decision->contender_count; i++)
            for (pace_way way = 0; way < PACE_WAYS; way++)
                if (is_on_offer(&decision->contenders[i], way))
                    rows = pace_json_appended(
                        rows,
                        option_json(decision, &decision->contenders[i].options[way], &plan->terms));
    return rows;
}

static json_t *pick_json(const pace_option *option) {
    if (!option->contender)
        return json_null();
    const pace_json_field fields[] = {
        {"system", json_string(option->contender->shown->system)},
        {"label", json_string(option->contender->shown->label)},
        {"way", json_string(way_names[option->way])},
        {"forecast", json_boolean(option->contender->forecast)},
        {"seconds", pace_json_number(option->seconds.value)},
        {"dollars", pace_json_number(option->dollars.value)},
        {"total_dollars", pace_json_number(option->total)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *sensitivity_json(const pace_sensitivity *sensitivity) {
    static const char *const inputs[PACE_INPUTS] = {
        "use",        "life",           "electricity",     "pue",
        "upkeep",     "hourly_cost",    "interrupt_every", "checkpoint",
        "restore",    "deadline",       "budget",          "price",
        "spot_price", "purchase_price", "watts",           "time"};
    const pace_json_field fields[] = {
        {"input", json_string(inputs[sensitivity->perturbation.input])},
        {"of", pace_json_text(sensitivity->perturbation.subject)},
        {"factor", pace_json_number(sensitivity->perturbation.factor)},
        {"choice", pick_json(&sensitivity->choice)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *decision_json(const pace_decision *decision) {
    json_t *sensitivities = json_array();
    for (int i = 0; i < decision->sensitivity_count; i++)
        sensitivities =
            pace_json_appended(sensitivities, sensitivity_json(&decision->sensitivities[i]));
    const pace_json_field fields[] = {
        {"name", json_string(decision->name)},
        {"workloads", json_integer(decision->workload_count)},
        {"choice", pick_json(&decision->choice)},
        {"cheapest", pick_json(&decision->cheapest)},
        {"fastest", pick_json(&decision->fastest)},
        {"overturned_by", sensitivities},
        {"weakest_assumption", decision->assumption.perturbation.factor > 0
                                   ? sensitivity_json(&decision->assumption)
                                   : json_null()},
        {"too_close", json_boolean(decision->too_close)},
        {"missed", json_boolean(decision->missed)},
        {"verdict", json_string(decision->recommendation)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *purchase_json(const pace_candidate *candidate, const pace_terms *terms) {
    const pace_ownership owned = candidate->purchase.owned;
    const double watts = owned.watts > 0 ? owned.watts : NAN;
    const double yearly = pace_owned_yearly_power(owned, terms->use);
    const double rent = candidate->rentals[PACE_ON_DEMAND].dollars;
    const pace_json_field fields[] = {
        {"workload", json_string(candidate->row->workload->name)},
        {"system", json_string(candidate->shown.system)},
        {"label", json_string(candidate->shown.label)},
        {"purchase_price", pace_json_number(owned.price)},
        {"life_years", pace_json_number(owned.years)},
        {"watts", pace_json_number(watts)},
        {"upkeep_per_year", pace_json_number(owned.upkeep)},
        {"electricity_per_year", pace_json_number(yearly)},
        {"electricity_in_life", pace_json_number(yearly * owned.years)},
        {"dollars_per_hour", pace_json_number(pace_owned_rate(owned, terms->use))},
        {"rent_per_hour", pace_json_number(rent)},
        {"break_even_use", pace_json_number(pace_break_even_use(owned, rent))},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *forecast_json(const pace_candidate *candidate) {
    const pace_forecast *forecast = candidate->forecast;
    const pace_json_field fields[] = {
        {"workload", json_string(forecast->row->workload->name)},
        {"family", json_string(forecast->family)},
        {"label", json_string(candidate->shown.label)},
        {"from", json_string(forecast->row->label)},
        {"method", json_string(forecast->method)},
        {"basis", json_string(forecast->basis)},
        {"size", pace_json_number(forecast->size)},
        {"unit", json_string(forecast->unit)},
        {"chips", pace_json_number(forecast->chips)},
        {"hosts", pace_json_number(forecast->hosts)},
        {"seconds", pace_json_number(forecast->seconds)},
        {"seconds_interval", range_json((pace_interval){0, forecast->least, forecast->most}, true)},
        {"efficiency", pace_json_number(forecast->efficiency)},
        {"step_seconds", pace_json_number(forecast->step_seconds)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *terms_json(const pace_terms *terms) {
    const pace_json_field fields[] = {
        {"goal", json_string(pace_terms_want_speed(terms) ? "fastest" : "cheapest")},
        {"samples", pace_json_number(terms->samples)},
        {"scale", pace_json_number(terms->scale)},
        {"memory_bytes", pace_json_number(terms->host_bytes)},
        {"chip_memory_bytes", pace_json_number(terms->chip_bytes)},
        {"deadline_seconds", pace_json_number(terms->deadline)},
        {"budget", pace_json_number(terms->budget)},
        {"people", pace_json_number(terms->people)},
        {"hourly_cost", pace_json_number(terms->hourly_cost)},
        {"day_seconds", pace_json_number(terms->day)},
        {"interrupt_every_seconds", pace_json_number(terms->interrupt_every)},
        {"checkpoint_seconds", pace_json_number(terms->checkpoint)},
        {"restore_seconds", pace_json_number(terms->restore)},
        {"use", pace_json_number(terms->use)},
        {"life_years", pace_json_number(terms->life_years)},
        {"pue", pace_json_number(terms->pue)},
        {"electricity", pace_json_number(terms->electricity)},
        {"upkeep", pace_json_number(terms->upkeep)},
    };
    return PACE_JSON_OBJECT(fields);
}

json_t *pace_plan_json(const pace_plan *plan) {
    json_t *decisions = json_array(), *owning = json_array(), *forecasts = json_array();
    for (int64_t i = 0; i < plan->decision_count; i++)
        decisions = pace_json_appended(decisions, decision_json(&plan->decisions[i]));
    for (int64_t i = 0; i < plan->candidate_count; i++) {
        const pace_candidate *candidate = &plan->candidates[i];
        if (candidate->purchase.owned.price > 0)
            owning = pace_json_appended(owning, purchase_json(candidate, &plan->terms));
        if (candidate->forecast)
            forecasts = pace_json_appended(forecasts, forecast_json(candidate));
    }
    const pace_json_field fields[] = {
        {"format", json_integer(PLAN_FORMAT)},
        {"rows", pace_plan_rows_json(plan)},
        {"owning", owning},
        {"forecasts", forecasts},
        {"jobs", decisions},
        {"terms", terms_json(&plan->terms)},
        {"assumptions", pace_json_texts(plan->assumptions)},
        {"skipped", json_incref(plan->comparison->collection.skipped)},
        {"decision", plan->main_decision ? decision_json(plan->main_decision) : json_null()},
        {"recommendation", pace_json_texts(plan->closing)},
    };
    return PACE_JSON_OBJECT(fields);
}

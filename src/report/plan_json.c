/* A plan as one JSON document. docs/plan.md lists its fields. */
#include "report/contents.h"

#include <math.h>

enum { PLAN_FORMAT = 1 };

static const char *const way_names[] = {"on_demand", "spot", "owned"};

static json_t *texts_json(pace_list texts) {
    json_t *array = json_array();
    for (int64_t i = 0; i < texts.count; i++)
        pace_json_push(&array, json_string(texts.items[i]));
    return array;
}

static json_t *range_json(pace_interval range, bool exists) {
    return exists && isfinite(range.least + range.most) ? json_pack("[ff]", range.least, range.most)
                                                        : json_null();
}

/* The labels of a group's systems; null for a single system, and for several workloads. */
static json_t *members_json(const pace_contender *contender) {
    const pace_list members = contender->parts[0]->members;
    if (contender->part_count > 1 || members.count == 0)
        return json_null();
    json_t *array = json_array();
    for (int64_t i = 0; i < members.count; i++)
        pace_json_push(&array, json_string(((pace_candidate *)members.items[i])->row->label));
    return array;
}

static bool has_range(const pace_contender *contender) {
    return contender->forecast || contender->estimate;
}

static void add_demand(json_t **object, const pace_option *option) {
    const pace_contender *contender = option->contender;
    const bool owned = option->way == PACE_OWNED;
    pace_json_set(object, "yearly_dollars", pace_json_number(option->yearly));
    pace_json_set(object, "machines", pace_json_number(option->machines));
    pace_json_set(object, "use", pace_json_number(option->use));
    pace_json_set(object, "break_even_runs_per_month",
                  pace_json_number(owned ? contender->break_even_runs : NAN));
    pace_json_set(object, "payback_months",
                  pace_json_number(owned ? contender->payback_months : NAN));
}

/* An option that covers several workloads has no hourly price, since each has its own. */
static json_t *option_json(const pace_decision *decision, const pace_option *option,
                           const pace_terms *terms) {
    static const char *const standings[] = {"open", "over_budget",     "no_demand", "unpriced",
                                            "late", "short_of_memory", "untimed"};
    static const char *const bases[] = {"", "table", "result", "instance", "chip", "cores"};
    const pace_contender *contender = option->contender;
    const pace_row *shown = contender->shown;
    const pace_rate price =
        contender->part_count > 1 ? pace_rate_unknown("") : contender->parts[0]->rates[option->way];
    const pace_spot spot = {terms->interrupt_every / price.machines, terms->checkpoint};
    const pace_interval spread =
        pace_interval_map(contender->spread, contender->systems > 1 ? 1 : NAN, 0);
    bool assumed = false;
    for (int64_t i = 0; i < contender->part_count; i++)
        assumed |= pace_rate_is_assumed(&contender->parts[i]->rates[option->way]);
    json_t *object = json_object();
    pace_json_set(&object, "workload", json_string(decision->name));
    pace_json_set(&object, "system", json_string(shown->system));
    pace_json_set(&object, "label", json_string(shown->label));
    pace_json_set(&object, "submitter", pace_json_text(shown->submitter));
    pace_json_set(&object, "chip", pace_json_text(shown->chip));
    pace_json_set(&object, "chips", pace_json_number(shown->chips));
    pace_json_set(&object, "hosts", pace_json_number(shown->hosts));
    pace_json_set(&object, "way", json_string(way_names[option->way]));
    pace_json_set(&object, "status", json_string(standings[option->status]));
    pace_json_set(&object, "chosen", json_boolean(pace_option_is(option, &decision->choice)));
    pace_json_set(&object, "forecast", json_boolean(contender->forecast));
    pace_json_set(&object, "estimated", json_boolean(contender->estimated));
    pace_json_set(&object, "seconds", pace_json_number(option->seconds.value));
    pace_json_set(&object, "seconds_interval", range_json(option->seconds, has_range(contender)));
    pace_json_set(&object, "runs_a_day", pace_json_number(option->runs_per_day));
    pace_json_set(&object, "dollars", pace_json_number(option->dollars.value));
    pace_json_set(&object, "dollars_interval", range_json(option->dollars, has_range(contender)));
    pace_json_set(&object, "dollars_omit_startup", json_boolean(contender->omits_startup));
    pace_json_set(&object, "dollars_omit_power",
                  json_boolean(option->way == PACE_OWNED && contender->omits_power));
    pace_json_set(&object, "waiting_dollars", pace_json_number(option->waiting));
    pace_json_set(&object, "total_dollars", pace_json_number(option->total));
    pace_json_set(&object, "break_even_use",
                  pace_json_number(option->way == PACE_OWNED ? contender->break_even_use : NAN));
    pace_json_set(&object, "checkpoint_every_seconds",
                  pace_json_number(option->way == PACE_ON_SPOT ? pace_spot_interval(spot) : NAN));
    pace_json_set(&object, "dollars_per_hour", pace_json_number(price.dollars));
    pace_json_set(&object, "priced_by", pace_json_text(bases[price.basis]));
    pace_json_set(&object, "assumed", json_boolean(assumed));
    pace_json_set(&object, "instance", pace_json_text(price.instance));
    pace_json_set(&object, "instances", pace_json_number(price.machines));
    pace_json_set(&object, "source", pace_json_text(price.origin.source));
    pace_json_set(&object, "date", pace_json_text(price.origin.date));
    pace_json_set(&object, "region", pace_json_text(price.origin.region));
    pace_json_set(&object, "remark",
                  pace_json_text(*contender->untimed ? contender->untimed
                                 : *price.shortage   ? price.shortage
                                                     : price.remark));
    pace_json_set(&object, "cloud", pace_json_text(price.cloud));
    pace_json_set(&object, "marketplace", json_boolean(price.is_listing));
    pace_json_set(&object, "other_chip", json_boolean(price.other_chip));
    pace_json_set(&object, "estimate", json_boolean(contender->estimate));
    pace_json_set(&object, "systems", json_integer(contender->systems));
    pace_json_set(&object, "least_seconds", pace_json_number(spread.least));
    pace_json_set(&object, "most_seconds", pace_json_number(spread.most));
    pace_json_set(&object, "members", members_json(contender));
    add_demand(&object, option);
    return object;
}

static bool is_listed(const pace_candidate *candidate, pace_way way) {
    return way == PACE_ON_DEMAND ||
           (way == PACE_OWNED ? candidate->owned.price : candidate->rates[way].dollars) > 0;
}

static json_t *rows_json(const pace_plan *plan) {
    json_t *rows = json_array();
    for (const pace_decision *decision = plan->decisions;
         decision < plan->decisions + plan->decision_count; decision++)
        for (int64_t i = 0; i < decision->contender_count; i++)
            for (pace_way way = 0; way < PACE_WAYS; way++)
                if (is_listed(decision->contenders[i].parts[0], way))
                    pace_json_push(
                        &rows,
                        option_json(decision, &decision->contenders[i].options[way], &plan->terms));
    return rows;
}

static json_t *pick_json(const pace_option *option) {
    if (!option->contender)
        return json_null();
    json_t *object = json_object();
    pace_json_set(&object, "system", json_string(option->contender->shown->system));
    pace_json_set(&object, "label", json_string(option->contender->shown->label));
    pace_json_set(&object, "way", json_string(way_names[option->way]));
    pace_json_set(&object, "forecast", json_boolean(option->contender->forecast));
    pace_json_set(&object, "seconds", pace_json_number(option->seconds.value));
    pace_json_set(&object, "dollars", pace_json_number(option->dollars.value));
    pace_json_set(&object, "total_dollars", pace_json_number(option->total));
    pace_json_set(&object, "estimate", json_boolean(option->contender->estimate));
    add_demand(&object, option);
    return object;
}

static json_t *line_json(const pace_answer_line *line) {
    json_t *object = json_object();
    pace_json_set(&object, "label", pace_json_text(line->label));
    pace_json_set(&object, "text", json_string(line->text));
    pace_json_set(&object, "is_command", json_boolean(line->is_command));
    return object;
}

static void add_answer(json_t **object, const pace_decision *decision) {
    json_t *shortlist = json_array(), *answer = json_array(), *notes = json_array();
    for (int i = 0; i < decision->shortlist_count; i++)
        pace_json_push(&shortlist, pick_json(&decision->shortlist[i]));
    for (int i = 0; i < decision->answer_count; i++)
        pace_json_push(&answer, line_json(&decision->answer[i]));
    for (int64_t i = 0; i < decision->notes.count; i++)
        pace_json_push(&notes, line_json(decision->notes.items[i]));
    pace_json_set(object, "runner_up", pick_json(&decision->runner_up));
    pace_json_set(object, "shortlist", shortlist);
    pace_json_set(object, "answer", answer);
    pace_json_set(object, "notes", notes);
}

static json_t *sensitivity_json(const pace_sensitivity *sensitivity) {
    static const char *const inputs[PACE_INPUTS] = {"runs_per_month",
                                                    "use",
                                                    "life",
                                                    "electricity",
                                                    "pue",
                                                    "upkeep",
                                                    "hourly_cost",
                                                    "interrupt_every",
                                                    "checkpoint",
                                                    "restore",
                                                    "deadline",
                                                    "budget",
                                                    "price",
                                                    "spot_price",
                                                    "purchase_price",
                                                    "watts",
                                                    "time"};
    json_t *object = json_object();
    pace_json_set(&object, "input", json_string(inputs[sensitivity->perturbation.input]));
    pace_json_set(&object, "of", pace_json_text(sensitivity->perturbation.subject));
    pace_json_set(&object, "factor", pace_json_number(sensitivity->perturbation.factor));
    pace_json_set(&object, "choice", pick_json(&sensitivity->choice));
    return object;
}

static json_t *decision_json(const pace_decision *decision) {
    json_t *sensitivities = json_array();
    for (int i = 0; i < decision->sensitivity_count; i++)
        pace_json_push(&sensitivities, sensitivity_json(&decision->sensitivities[i]));
    json_t *object = json_object();
    pace_json_set(&object, "name", json_string(decision->name));
    pace_json_set(&object, "workloads", json_integer(decision->workload_count));
    pace_json_set(&object, "choice", pick_json(&decision->choice));
    pace_json_set(&object, "cheapest", pick_json(&decision->cheapest));
    pace_json_set(&object, "fastest", pick_json(&decision->fastest));
    pace_json_set(&object, "overturned_by", sensitivities);
    pace_json_set(&object, "weakest_assumption",
                  decision->assumption.perturbation.factor > 0
                      ? sensitivity_json(&decision->assumption)
                      : json_null());
    pace_json_set(&object, "too_close", json_boolean(decision->too_close));
    pace_json_set(&object, "missed", json_boolean(decision->missed));
    pace_json_set(&object, "verdict", json_string(decision->recommendation));
    add_answer(&object, decision);
    return object;
}

static json_t *purchase_json(const pace_candidate *candidate) {
    const pace_ownership owned = candidate->owned;
    const double watts = owned.watts > 0 ? owned.watts : NAN;
    const double yearly = pace_owned_yearly_power(owned, candidate->use);
    const double rent = candidate->rates[PACE_ON_DEMAND].dollars;
    json_t *object = json_object();
    pace_json_set(&object, "workload", json_string(candidate->job->name));
    pace_json_set(&object, "system", json_string(candidate->shown.system));
    pace_json_set(&object, "label", json_string(candidate->shown.label));
    pace_json_set(&object, "purchase_price", pace_json_number(owned.price));
    pace_json_set(&object, "life_years", pace_json_number(owned.years));
    pace_json_set(&object, "watts", pace_json_number(watts));
    pace_json_set(&object, "upkeep_per_year", pace_json_number(owned.upkeep));
    pace_json_set(&object, "electricity_per_year", pace_json_number(yearly));
    pace_json_set(&object, "electricity_in_life", pace_json_number(yearly * owned.years));
    pace_json_set(&object, "dollars_per_hour",
                  pace_json_number(candidate->rates[PACE_OWNED].dollars));
    pace_json_set(&object, "rent_per_hour", pace_json_number(rent));
    pace_json_set(&object, "break_even_use", pace_json_number(pace_break_even_use(owned, rent)));
    return object;
}

static json_t *forecast_json(const pace_candidate *candidate) {
    const pace_forecast *forecast = candidate->forecast;
    json_t *object = json_object();
    pace_json_set(&object, "workload", json_string(forecast->row->workload->name));
    pace_json_set(&object, "family", json_string(forecast->family));
    pace_json_set(&object, "label", json_string(candidate->shown.label));
    pace_json_set(&object, "from", json_string(forecast->row->label));
    pace_json_set(&object, "method", json_string(forecast->method));
    pace_json_set(&object, "basis", json_string(forecast->basis));
    pace_json_set(&object, "size", pace_json_number(forecast->size));
    pace_json_set(&object, "unit", json_string(forecast->unit));
    pace_json_set(&object, "chips", pace_json_number(forecast->chips));
    pace_json_set(&object, "hosts", pace_json_number(forecast->hosts));
    pace_json_set(&object, "seconds", pace_json_number(forecast->seconds.value));
    pace_json_set(&object, "seconds_interval", range_json(forecast->seconds, true));
    pace_json_set(&object, "efficiency", pace_json_number(forecast->efficiency));
    pace_json_set(&object, "step_seconds", pace_json_number(forecast->step_seconds));
    return object;
}

static json_t *terms_json(const pace_terms *terms) {
    json_t *object = json_object();
    pace_json_set(&object, "goal",
                  json_string(pace_terms_want_speed(terms) ? "fastest" : "cheapest"));
    pace_json_set(&object, "samples", pace_json_number(terms->samples));
    pace_json_set(&object, "scale", pace_json_number(terms->scale));
    pace_json_set(&object, "memory_bytes", pace_json_number(terms->host_bytes));
    pace_json_set(&object, "chip_memory_bytes", pace_json_number(terms->chip_bytes));
    pace_json_set(&object, "deadline_seconds", pace_json_number(terms->deadline));
    pace_json_set(&object, "budget", pace_json_number(terms->budget));
    pace_json_set(&object, "people", pace_json_number(terms->people));
    pace_json_set(&object, "hourly_cost", pace_json_number(terms->hourly_cost));
    pace_json_set(&object, "day_seconds", pace_json_number(terms->day));
    pace_json_set(&object, "interrupt_every_seconds", pace_json_number(terms->interrupt_every));
    pace_json_set(&object, "checkpoint_seconds", pace_json_number(terms->checkpoint));
    pace_json_set(&object, "restore_seconds", pace_json_number(terms->restore));
    pace_json_set(&object, "runs_per_month", pace_json_number(terms->runs_per_month));
    pace_json_set(&object, "use", pace_json_number(terms->use));
    pace_json_set(&object, "life_years", pace_json_number(terms->life_years));
    pace_json_set(&object, "pue", pace_json_number(terms->pue));
    pace_json_set(&object, "electricity", pace_json_number(terms->electricity));
    pace_json_set(&object, "upkeep", pace_json_number(terms->upkeep));
    return object;
}

json_t *pace_plan_json(const pace_plan *plan) {
    json_t *decisions = json_array(), *owning = json_array(), *forecasts = json_array();
    for (int64_t i = 0; i < plan->decision_count; i++)
        pace_json_push(&decisions, decision_json(&plan->decisions[i]));
    for (int64_t i = 0; i < plan->candidate_count; i++) {
        const pace_candidate *candidate = &plan->candidates[i];
        if (candidate->owned.price > 0)
            pace_json_push(&owning, purchase_json(candidate));
        if (candidate->forecast)
            pace_json_push(&forecasts, forecast_json(candidate));
    }
    json_t *object = json_object();
    pace_json_set(&object, "format", json_integer(PLAN_FORMAT));
    pace_json_set(&object, "rows", rows_json(plan));
    pace_json_set(&object, "owning", owning);
    pace_json_set(&object, "forecasts", forecasts);
    pace_json_set(&object, "jobs", decisions);
    pace_json_set(&object, "terms", terms_json(&plan->terms));
    pace_json_set(&object, "assumptions", texts_json(plan->assumptions));
    pace_json_set(&object, "passed_over", texts_json(plan->passed_over.chips));
    pace_json_set(&object, "skipped", json_incref(plan->comparison->collection.skipped));
    pace_json_set(&object, "decision",
                  plan->main_decision ? decision_json(plan->main_decision) : json_null());
    pace_json_set(&object, "recommendation", texts_json(plan->closing));
    return object;
}

/* A plan's sheets. */
#include "report/lines.h"

#include <math.h>

#define SAY(...) pace_pool_format(pool, __VA_ARGS__)

static const char *const way_names[] = {"on demand", "spot", "owned"};

/* A system has the same prices on most workloads, and they are shown once. */
static void drop_repeated_line(pace_pool *pool, pace_sheet *sheet, pace_index *shown) {
    const pace_sheet_line *last = &sheet->lines[sheet->line_count - 1];
    pace_list cells = {0};
    for (int column = 0; column < sheet->column_count; column++)
        pace_list_add(pool, &cells, *last->cells[column].text ? last->cells[column].text : " ");
    if (pace_index_add(pool, shown, pace_list_join(pool, cells, "\n"), last).count > 1)
        sheet->line_count--;
}

/* Without the settings, which have no bearing on a price. */
static pace_sheet_writer start_system(pace_pool *pool, pace_sheet *sheet,
                                      const pace_candidate *candidate) {
    const pace_row *shown = &candidate->shown;
    const char *label = shown->entrant->label;
    pace_sheet_writer line = pace_sheet_add_line(pool, sheet, shown);
    pace_sheet_text(&line, "system",
                    candidate->forecast ? shown->label
                    : strstr(label, shown->size) && *shown->size
                        ? pace_pool_join(pool, shown->system, ", ", shown->machine_label)
                        : label);
    pace_sheet_text(&line, "chips", shown->size);
    return line;
}

/* What is unknown sorts as the dearest. */
static void add_cost(pace_sheet_writer *line, const char *title, double dollars, bool expected,
                     const char *before, const char *after) {
    if (isnan(dollars) && expected)
        pace_sheet_figure(line, title, 1e300, "unknown");
    else
        pace_sheet_marked(line, title, dollars, pace_dollars_label, before, after);
}

static void add_origin(pace_sheet_writer *line, pace_origin origin) {
    pace_sheet_text(line, "region", origin.region);
    pace_sheet_text(line, "source", origin.source);
    pace_sheet_text(line, "date", *origin.date || !*origin.source ? origin.date : "undated");
}

static const char *remarks_on_rental(const pace_report *report, const pace_candidate *candidate,
                                     pace_way way) {
    pace_pool *pool = report->pool;
    const pace_terms *terms = &report->plan->terms;
    const pace_rental *rental = &candidate->rentals[way];
    const char *text = !pace_rental_is_assumed(rental) ? ""
                       : rental->basis == PACE_BY_CHIP ? "assumed: matched by chip and count"
                                                       : "assumed: matched by cores";
    text = pace_pool_join(pool, text, "; ", rental->remark);
    if (way == PACE_ON_DEMAND)
        return text;
    if (rental->dollars > candidate->rentals[PACE_ON_DEMAND].dollars)
        text = pace_pool_join(pool, text, "; ", "dearer than on demand");
    const double interval = pace_spot_interval(
        (pace_spot){terms->interrupt_every / rental->machines, terms->checkpoint});
    return isnan(interval)
               ? text
               : pace_pool_join(pool, text, "; ",
                                SAY("checkpoint every %s s", pace_figure_label(interval).text));
}

static void add_rental(const pace_report *report, pace_sheet *sheet, pace_index *shown,
                       const pace_candidate *candidate, pace_way way) {
    pace_pool *pool = report->pool;
    const pace_rental *rental = &candidate->rentals[way];
    pace_sheet_writer line = start_system(pool, sheet, candidate);
    pace_sheet_text(&line, "rented", way_names[way]);
    pace_sheet_text(&line, "as",
                    *rental->instance && rental->machines > 1
                        ? SAY("%s × %s", pace_count_label(rental->machines).text, rental->instance)
                        : rental->instance);
    add_cost(&line, "an hour", rental->dollars, true, "", "");
    add_origin(&line, rental->origin);
    pace_sheet_text(&line, "", remarks_on_rental(report, candidate, way));
    drop_repeated_line(pool, sheet, shown);
}

static void add_prices(pace_report *report) {
    const pace_plan *plan = report->plan;
    bool any = plan->prices.catalogs != NULL;
    for (int64_t i = 0; i < plan->candidate_count; i++)
        any |= plan->candidates[i].rentals[0].dollars > 0 ||
               plan->candidates[i].rentals[1].dollars > 0;
    pace_sheet *sheet =
        any ? pace_sheet_start(report, (pace_sheet){"Prices", "of the whole system", ""},
                               2 * plan->candidate_count)
            : NULL;
    pace_index shown = {0};
    for (int64_t i = 0; sheet && i < plan->candidate_count; i++) {
        const pace_candidate *candidate = &plan->candidates[i];
        add_rental(report, sheet, &shown, candidate, PACE_ON_DEMAND);
        if (candidate->rentals[PACE_ON_SPOT].dollars > 0)
            add_rental(report, sheet, &shown, candidate, PACE_ON_SPOT);
    }
}

static void add_break_even(pace_sheet_writer *line, const char *title, double use) {
    pace_sheet_figure(line, title, use > 1 ? 2 : use,
                      use > 1      ? "never"
                      : isnan(use) ? ""
                                   : pace_percent_text(line->pool, use));
}

static void add_purchase(const pace_report *report, pace_sheet *sheet, pace_index *shown,
                         const pace_candidate *candidate) {
    const pace_purchase *purchase = &candidate->purchase;
    const pace_ownership owned = purchase->owned;
    const double use = report->plan->terms.use, watts = owned.watts > 0 ? owned.watts : NAN;
    const double yearly = pace_owned_yearly_power(owned, use);
    pace_sheet_writer line = start_system(report->pool, sheet, candidate);
    pace_sheet_plain(&line, "price", owned.price, pace_dollars_label);
    pace_sheet_plain(&line, "years", owned.years, pace_count_label);
    pace_sheet_marked(&line, "watts", watts, pace_count_label, purchase->watts_stated ? "" : "~",
                      "");
    pace_sheet_plain(&line, "electricity a year", yearly, pace_dollars_label);
    pace_sheet_plain(&line, "in its life", yearly * owned.years, pace_dollars_label);
    pace_sheet_plain(&line, "upkeep a year", owned.upkeep > 0 ? owned.upkeep : NAN,
                     pace_dollars_label);
    pace_sheet_plain(&line, "a busy hour", pace_owned_rate(owned, use), pace_dollars_label);
    add_break_even(&line, "beats its rent above",
                   pace_break_even_use(owned, candidate->rentals[PACE_ON_DEMAND].dollars));
    add_origin(&line, purchase->origin);
    drop_repeated_line(report->pool, sheet, shown);
}

static void add_owning(pace_report *report) {
    const pace_plan *plan = report->plan;
    pace_pool *pool = report->pool;
    pace_sheet *sheet = NULL;
    pace_index shown = {0};
    for (int64_t i = 0; i < plan->candidate_count && !pool->exhausted; i++) {
        if (!(plan->candidates[i].purchase.owned.price > 0))
            continue;
        if (!sheet)
            sheet = pace_sheet_start(
                report,
                (pace_sheet){"Owning",
                             SAY("busy %s of the time", pace_percent_text(pool, plan->terms.use)),
                             ""},
                plan->candidate_count);
        if (sheet)
            add_purchase(report, sheet, &shown, &plan->candidates[i]);
    }
}

static const char *range_of(pace_pool *pool, double least, double most) {
    return SAY("%s to %s", pace_seconds_label(least).text, pace_seconds_label(most).text);
}

static void add_forecasts(pace_report *report) {
    const pace_plan *plan = report->plan;
    pace_pool *pool = report->pool;
    pace_sheet *sheet = NULL;
    for (int64_t i = 0; i < plan->candidate_count && !pool->exhausted; i++) {
        const pace_forecast *forecast = plan->candidates[i].forecast;
        if (forecast && !sheet)
            sheet = pace_sheet_start(
                report,
                (pace_sheet){"Forecasts", "of the measured work, at sizes that were not measured",
                             ""},
                plan->forecasts.count);
        if (!forecast || !sheet)
            continue;
        pace_sheet_writer line = pace_sheet_add_line(pool, sheet, forecast->row);
        pace_sheet_text(&line, "system", forecast->family);
        pace_sheet_text(&line, "workload",
                        plan->decision_count > 1 ? forecast->row->workload->name : "");
        pace_sheet_figure(&line, "size", forecast->size,
                          SAY("%s %s", pace_count_label(forecast->size).text, forecast->unit));
        pace_sheet_marked(&line, "time", forecast->seconds, pace_seconds_label, "~", "");
        pace_sheet_figure(&line, "range", forecast->least,
                          range_of(pool, forecast->least, forecast->most));
        pace_sheet_marked(&line, "step", forecast->step_seconds, pace_seconds_label, "~", "");
        pace_sheet_figure(&line, "efficiency", forecast->efficiency,
                          SAY("~%.1f%%", 100 * forecast->efficiency));
        pace_sheet_text(&line, "basis", forecast->basis);
    }
}

static const char *shortage_of(const pace_contender *contender, pace_way way) {
    const char *shortage = "";
    for (int64_t i = 0; i < contender->part_count && !*shortage; i++)
        shortage = pace_shortage_of(contender->parts[i], way);
    return shortage;
}

/* Whether the range that takes a forecast past a limit may also reach below it. */
static bool straddles(const pace_option *option, pace_interval range, double limit) {
    return option->contender->forecast &&
           (option->contender->part_count > 1 || range.least <= limit);
}

static const char *fault_of(const pace_report *report, const pace_option *option) {
    const pace_terms *terms = &report->plan->terms;
    switch (option->status) {
    case PACE_SHORT_OF_MEMORY:
        return pace_pool_format(report->pool, "ruled out: %s",
                                shortage_of(option->contender, option->way));
    case PACE_LATE:
        return straddles(option, option->seconds, terms->deadline) ? "may miss the deadline"
                                                                   : "misses the deadline";
    case PACE_OVER_BUDGET:
        return straddles(option, option->dollars, terms->budget) ? "may be over budget"
                                                                 : "over budget";
    default:
        return "";
    }
}

/* A fault is said once if all the ways that are on offer have it. */
static const char *remarks_on(const pace_report *report, const pace_decision *decision,
                              const pace_contender *contender) {
    pace_pool *pool = report->pool;
    const char *text = "", *shared = NULL, *faults = "";
    bool alike = true;
    for (pace_way way = 0; way < PACE_WAYS; way++) {
        const pace_option *option = &contender->options[way];
        if (pace_option_is(option, &decision->choice))
            text = SAY("chosen: %s", way_names[way]);
        if (isnan(option->dollars.value))
            continue;
        const char *fault = fault_of(report, option);
        alike &= !shared || strcmp(shared, fault) == 0;
        shared = fault;
        faults =
            pace_pool_join(pool, faults, "; ", *fault ? SAY("%s %s", way_names[way], fault) : "");
    }
    text = pace_pool_join(pool, text, "; ",
                          !shared ? fault_of(report, contender->options)
                          : alike ? shared
                                  : faults);
    const pace_interval seconds = contender->options[PACE_ON_DEMAND].seconds;
    if (contender->forecast && !*contender->untimed)
        text = pace_pool_join(pool, text, "; ",
                              SAY("range: %s", range_of(pool, seconds.least, seconds.most)));
    return pace_pool_join(pool, text, "; ", contender->untimed);
}

/* Spot's few percent more would be lost in whole minutes. */
static pace_label spot_time_label(double seconds) {
    pace_label label = pace_seconds_label(seconds);
    if (seconds >= 3600 && seconds < 3600000)
        snprintf(label.text, sizeof label.text, "%.2f h", seconds / 3600);
    return label;
}

static void add_contender(const pace_report *report, pace_sheet_writer line,
                          const pace_decision *decision, const pace_contender *contender,
                          const bool *expected) {
    const pace_option *options = contender->options, *best = pace_contender_best(contender);
    const char *about = contender->estimated ? "~" : "",
               *more = contender->omits_startup ? "+" : "";
    const bool timed = !*contender->untimed, waits = best->waiting > 0;
    pace_sheet_text(&line, "system", contender->shown->label);
    pace_sheet_text(&line, "chips", contender->shown->size);
    pace_sheet_marked(&line, "time", options->seconds.value, pace_seconds_label, about, "");
    pace_sheet_marked(&line, "a day", options->runs_per_day, pace_figure_label, about, "");
    for (pace_way way = 0; way < PACE_WAYS; way++) {
        add_cost(&line, way_names[way], options[way].dollars.value, timed && expected[way], about,
                 more);
        if (way == PACE_ON_SPOT)
            pace_sheet_marked(&line, "spot time", options[way].seconds.value, spot_time_label,
                              about, "");
    }
    add_break_even(&line, "buy above", contender->break_even_use);
    pace_sheet_marked(&line, "waiting", waits ? best->waiting : NAN, pace_dollars_label, about, "");
    pace_sheet_marked(&line, "best in all", waits ? best->total : NAN, pace_dollars_label, about,
                      more);
    pace_sheet_text(&line, "", remarks_on(report, decision, contender));
}

/* " of 100,000 rows", where that is known and the same on every system. */
static const char *length_of(const pace_report *report, const pace_decision *decision) {
    const pace_terms *terms = &report->plan->terms;
    const pace_record *run = decision->workload->rows->runs[0];
    const char *unit = run->workload.unit;
    const double measured =
        decision->workload->to_target || decision->workload->mixed ? NAN : run->samples;
    const double samples = terms->scale * (terms->samples > 0 ? terms->samples : measured);
    return samples > 0
               ? pace_pool_format(report->pool, " of %s %s", pace_count_label(samples).text,
                                  pace_pool_printable(report->pool, unit ? unit : "samples"))
               : "";
}

static void add_job(pace_report *report, const pace_decision *decision) {
    pace_pool *pool = report->pool;
    const char *subtitle = decision->workload
                               ? SAY("the cost of a run%s", length_of(report, decision))
                               : "the cost of one run of each";
    if (decision->workload && decision->workload->generated)
        subtitle = SAY("%s; generated data", subtitle);
    pace_sheet *sheet = pace_sheet_start(
        report,
        (pace_sheet){decision->name, subtitle,
                     decision == report->plan->main_decision ? "" : decision->verdict,
                     .decision = decision},
        decision->contender_count);
    bool expected[PACE_WAYS] = {[PACE_ON_DEMAND] = true};
    for (int64_t i = 0; i < decision->contender_count; i++)
        for (pace_way way = 0; way < PACE_WAYS; way++)
            expected[way] |= !isnan(decision->contenders[i].options[way].dollars.value);
    for (int64_t i = 0; sheet && i < decision->contender_count; i++)
        add_contender(report, pace_sheet_add_line(pool, sheet, decision->contenders[i].shown),
                      decision, &decision->contenders[i], expected);
}

void pace_plan_lay_out(pace_report *report) {
    add_forecasts(report);
    add_prices(report);
    add_owning(report);
    for (int64_t i = 0; i < report->plan->decision_count; i++)
        add_job(report, &report->plan->decisions[i]);
}

/* The conclusions of a comparison in words, and the assumptions that they rest on. */
#include "base/format.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stddef.h>

enum { MAX_WARNINGS = 8, LISTED = 4 };

static const char *with_size(pace_pool *pool, const char *label, const char *size) {
    return *size ? pace_pool_format(pool, "%s (%s)", label, size) : label;
}

static double figure_of(const pace_row *row, size_t offset) {
    return *(const double *)((const char *)row + offset);
}

/* "X costs the least.", unless X is the fastest anyway. `among` leads if some rows lack the figure.
 */
static const char *least_of(pace_pool *pool, const pace_workload *workload, size_t offset,
                            const char *among, const char *deed) {
    const pace_row *least = &workload->rows[0];
    int64_t known = 0;
    for (int64_t i = 0; i < workload->timed_count; i++) {
        const pace_row *row = &workload->rows[i];
        if (isnan(figure_of(row, offset)))
            continue;
        least = known++ == 0 || figure_of(row, offset) < figure_of(least, offset) ? row : least;
    }
    for (int64_t i = 0; i < workload->timed_count; i++) {
        const pace_row *row = &workload->rows[i];
        const pace_estimate own = {figure_of(row, offset), row->seconds.margin};
        if (row != least &&
            pace_ratio_of(own, (pace_estimate){figure_of(least, offset), least->seconds.margin})
                .too_close)
            return "";
    }
    if (known < 2 || least == &workload->rows[0])
        return "";
    return pace_pool_format(pool, "%s%s %s.", known < workload->timed_count ? among : "",
                            least->label, deed);
}

/* A run that trained on past its target costs more than the target does. */
static bool passed_target(const pace_row *row) {
    const json_t *last = json_array_get(row->history, json_array_size(row->history) - 1);
    return row->workload->to_target && !isnan(row->dollars) &&
           !pace_record_is_imported(row->runs[0]) &&
           pace_json_number_at(last, "seconds") > 1.05 * row->history_seconds;
}

/* A system that has one hourly price at several sizes or on several machines; else NULL. */
static const char *flat_priced(pace_comparison *comparison) {
    pace_index prices = {0};
    for (const pace_row *a = comparison->rows; a < comparison->rows + comparison->row_count; a++) {
        if (isnan(a->dollars_per_hour))
            continue;
        const pace_list alike = pace_index_add(
            &comparison->pool, &prices,
            pace_pool_format(&comparison->pool, "%s\n%s\n%a %d", a->workload->name, a->system,
                             a->dollars_per_hour, isnan(a->chips_occupied) != 0),
            a);
        const pace_row *b = alike.count > 0 ? alike.items[0] : a;
        if (fabs(a->chips_occupied - b->chips_occupied) > 0 || a->machine != b->machine)
            return a->system;
    }
    return NULL;
}

static const char *workload_verdict(pace_pool *pool, const pace_workload *workload) {
    if (workload->timed_count == 0)
        return workload->to_target ? "No system reached the target." : "No run finished.";
    const pace_row *first = &workload->rows[0], *second = first + 1;
    if (workload->timed_count == 1)
        return workload->row_count == 1
                   ? ""
                   : pace_pool_format(pool, "Only %s has a time.", first->label);
    const pace_ratio lead = pace_ratio_of(second->seconds, first->seconds);
    const bool alike = strcmp(first->size, second->size) == 0;
    const char *one = with_size(pool, first->label, alike ? "" : first->size);
    const char *other = with_size(pool, second->label, alike ? "" : second->size);
    const char *text =
        lead.too_close ? pace_pool_format(pool, "%s and %s are too close to call.", one, other)
                       : pace_pool_format(
                             pool, "%s is the fastest%s, at %s× the speed of %s.", one,
                             first->time_estimated || second->time_estimated ? " by estimate" : "",
                             pace_format_ratio(lead.estimate.value).text, other);
    text = pace_pool_join(pool, text, " ",
                          least_of(pool, workload, offsetof(pace_row, chip_hours),
                                   "Of those with a chip count, ", "takes the fewest chip-hours"));
    for (int64_t i = 0; i < workload->timed_count; i++)
        if (passed_target(&workload->rows[i]))
            return text;
    return pace_pool_join(pool, text, " ",
                          least_of(pool, workload, offsetof(pace_row, dollars),
                                   "Of those with a price, ", "costs the least"));
}

static const char *list_of(pace_pool *pool, const char *const *names) {
    const char *list = "";
    int64_t count = 0;
    for (; names[count]; count++)
        if (count < LISTED)
            list = pace_pool_join(pool, list, ", ", names[count]);
    return count > LISTED ? pace_pool_format(pool, "%s and %d more", list, (int)count - LISTED)
                          : list;
}

static const char *reservation_of(pace_comparison *comparison, const pace_competitor *competitor) {
    pace_pool *pool = &comparison->pool;
    if (*competitor->missed_on)
        return pace_pool_format(pool, "%s has no time on %s, and so cannot win.", competitor->label,
                                list_of(pool, competitor->missed_on));
    if (*competitor->slower_on && competitor->speedup.estimate.value > 1)
        return pace_pool_format(pool, "%s is slower than %s on %s.", competitor->label,
                                comparison->reference_label, list_of(pool, competitor->slower_on));
    return "";
}

static bool is_same_list(pace_list a, pace_list b) {
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, (size_t)a.count * sizeof *a.items) == 0);
}

/* Means over different workloads say nothing about each other, so they name no winner. */
static const char *summary_verdict(pace_comparison *comparison) {
    pace_pool *pool = &comparison->pool;
    if (comparison->summary_count < 2 ||
        comparison->reference->own.count + (*comparison->reference->missed_on != NULL) < 2)
        return "";
    const pace_competitor *first = comparison->summary[0], *second = comparison->summary[1];
    const pace_competitor *reference = comparison->reference;
    const char *text = "";
    const pace_list *shared = NULL;
    bool alike = true;
    for (int64_t i = 0; i < comparison->summary_count; i++) {
        const pace_competitor *competitor = comparison->summary[i];
        if (competitor == reference || *competitor->missed_on)
            continue;
        alike &= !shared || is_same_list(*shared, competitor->shared);
        shared = &competitor->shared;
    }
    if (!alike) {
        text = "These means cover different workloads, so they do not rank the systems.";
    } else if (shared && !*second->missed_on) {
        const pace_competitor *rival = first == reference ? second : first;
        const pace_ratio lead =
            pace_product_ratio(second == reference ? rival->theirs : second->own,
                               first == reference ? rival->theirs : first->own);
        text =
            lead.too_close
                ? pace_pool_format(pool, "%s and %s are too close to call.", first->label,
                                   second->label)
                : pace_pool_format(
                      pool, "%s is the fastest over %d shared workload%s, at %s× the speed of %s.",
                      first->label, (int)rival->own.count, rival->own.count == 1 ? "" : "s",
                      pace_format_ratio(lead.estimate.value).text, second->label);
    }
    pace_list sentences = {0};
    pace_list_add(pool, &sentences, text);
    for (int64_t i = 0; i < comparison->summary_count; i++)
        pace_list_add(pool, &sentences, reservation_of(comparison, comparison->summary[i]));
    return pace_list_join(pool, sentences, " ");
}

typedef struct row_facts {
    bool to_target, total, mlperf, unscored, unknown_round, dawnbench, table, repeats, single,
        sized;
    bool unsized, priced, unpriced, omits_startup, projected, energy_estimated, shares, crashes,
        misses;
    bool generated, mixed, passed_target, ceilings;
    const char *covers;
} row_facts;

static void take_facts(row_facts *facts, const pace_row *row, pace_pool *pool) {
    const bool timed = row->outcome == PACE_TIMED, mlperf = row->runs[0]->kind == PACE_KIND_MLPERF;
    const bool table = row->runs[0]->kind == PACE_KIND_TABLE;
    facts->to_target |= row->workload->to_target;
    facts->total |= !row->workload->to_target && !table;
    facts->mlperf |= mlperf;
    facts->unscored |= mlperf && timed && isnan(row->score_seconds);
    facts->unknown_round |= json_object_get(row->work, "origin") != NULL;
    facts->dawnbench |= row->runs[0]->kind == PACE_KIND_DAWNBENCH;
    facts->table |= table;
    facts->repeats |= !isnan(row->seconds.margin);
    facts->single |= timed && row->run_count == 1;
    facts->sized |= !isnan(row->chip_hours);
    facts->unsized |= timed && isnan(row->chip_hours);
    facts->priced |= !isnan(row->dollars);
    facts->unpriced |= timed && isnan(row->dollars);
    facts->omits_startup |= row->dollars_omit_startup;
    facts->projected |= row->time_estimated;
    facts->energy_estimated |= row->joules_estimated;
    facts->shares |= pace_json_number_at(row->settings, "jobs") > 1;
    facts->crashes |= !mlperf && timed && row->failed > 0;
    facts->misses |= row->outcome == PACE_ROW_MISSED;
    facts->generated |= row->workload->generated;
    facts->ceilings |= row->workload->ceiling;
    facts->passed_target |= passed_target(row);
    facts->mixed |= row->workload->mixed;
    const char *cover =
        pace_pool_format(pool, "\"%s\"", *row->joules_cover ? row->joules_cover : "not stated");
    if (!isnan(row->joules) && !strstr(facts->covers, cover))
        facts->covers = pace_pool_join(pool, facts->covers, ", ", cover);
}

/* For each row, the warnings of the first run that has any. */
static void list_warnings(pace_comparison *comparison, const char **out) {
    pace_pool *pool = &comparison->pool;
    int count = 0;
    for (int64_t i = 0; i < comparison->row_count && count <= MAX_WARNINGS; i++) {
        const pace_row *row = &comparison->rows[i];
        pace_list warnings = {0};
        for (int64_t j = 0; j < row->run_count && warnings.count == 0; j++)
            warnings = row->runs[j]->warnings;
        const char *text = pace_pool_printable(pool, pace_list_join(pool, warnings, "; "));
        if (*text) {
            out[count] = count < MAX_WARNINGS ? pace_pool_format(pool, "%s on %s: %s.", row->label,
                                                                 row->workload->name, text)
                                              : "More runs have warnings in their records.";
            count++;
        }
    }
}

static void list_assumptions(pace_comparison *comparison, const pace_compare_options *options) {
    pace_pool *pool = &comparison->pool;
    row_facts has = {.covers = ""};
    for (int64_t i = 0; i < comparison->row_count; i++)
        take_facts(&has, &comparison->rows[i], pool);
    const char *flat = flat_priced(comparison);
    const char *prices = options->prices ? pace_pool_printable(pool, options->prices) : NULL;
    const pace_statement all[] = {
        {has.mixed,
         "Unlike work is ranked together, as asked: a speed-up may reflect the work, "
         "not the system.",
         true},
        {comparison->has_unlike_work,
         "Workloads of one name that differ in data, split, metric, target, model or samples are "
         "kept apart; --mix ranks them together."},
        {has.unknown_round, "Some MLPerf logs have no round such as v4.0 in their path, so they "
                            "are ranked only within their own tree."},
        {has.generated, "Some runs trained on generated data.", true},
        {has.ceilings, "A machine's ceilings are no training, and count in no summary or plan.",
         true},
        {has.to_target,
         "Where there is a target, time runs to the first validation that meets it."},
        {has.total, "Without a target, time runs from start to exit, and quality is not compared."},
        {has.table,
         "Times from tables are taken as given: one name is taken to be one piece of work.", true},
        {has.mlperf,
         "MLPerf times leave out start-up, and are means without the fastest and the "
         "slowest run. A score adds MLPerf's handicap; speed-ups and costs do not. "
         "These are recomputed from logs, not verified by MLCommons.",
         true},
        {has.unscored,
         "MLPerf results with too few logs for that rule have a plain mean and no score."},
        {has.dawnbench,
         "DAWNBench entries choose their own model, and carry the prices of their day.", true},
        {has.repeats, "Spread is one standard deviation. Intervals are 95% confidence intervals, "
                      "and where they overlap the result is too close to call."},
        {has.single, "A single run has no spread, so a small difference may be noise.", true},
        {has.crashes,
         "Runs that failed or were interrupted are counted, and left out of the means.", true},
        {has.misses, "A row with a run that missed the target has no time and is not ranked."},
        {has.projected || has.energy_estimated,
         "A figure marked ~ is an estimate, such as a time projected from a part of the job, or "
         "energy from stated watts."},
        {has.shares, "Copies that ran at once share the machine's chip-hours, joules and dollars.",
         true},
        {has.sized, "Chip-hours are the chips used times the time. Chips of different kinds differ "
                    "in price and power."},
        {has.unsized,
         "Chip-hours are unknown where the number of accelerators is not stated, or is 0."},
        {*has.covers != '\0',
         pace_pool_format(pool,
                          "Energy covers: %s. Only figures that cover the same can be compared.",
                          has.covers)},
        {has.priced, pace_pool_format(pool,
                                      "Dollars are the time from start to exit at the hourly price "
                                      "of all that a run occupies, from %s%s.",
                                      prices ? prices : "the results themselves",
                                      prices ? " or else from the result itself" : "")},
        {has.passed_target,
         "Some runs trained on past the target; their energy and cost cover the whole run."},
        {flat != NULL, pace_pool_format(pool,
                                        "%s has one hourly price at every size. If that is wrong, "
                                        "give the prices a column for chips, or each machine a "
                                        "name with NAME=PATH.",
                                        pace_text_or_empty(flat))},
        {has.omits_startup,
         "Costs marked + leave out start-up, which MLPerf keeps off the clock and a cloud bills."},
        {has.priced && has.unpriced, "A blank cost is unknown, not free."},
    };
    const char **out = comparison->assumptions =
        pace_pool_take(pool, PACE_COUNT(all) + MAX_WARNINGS + 2, sizeof(char *));
    const char **caveats = comparison->caveats =
        pace_pool_take(pool, PACE_COUNT(all) + MAX_WARNINGS + 2, sizeof(char *));
    if (!out || !caveats)
        return;
    for (size_t i = 0; i < PACE_COUNT(all); i++) {
        if (all[i].holds)
            *out++ = all[i].text;
        if (all[i].holds && all[i].is_caveat)
            *caveats++ = all[i].text;
    }
    list_warnings(comparison, out);
    while (*out)
        *caveats++ = *out++;
}

pace_status pace_comparison_explain(pace_comparison *comparison,
                                    const pace_compare_options *options, pace_error *error) {
    for (int64_t i = 0; i < comparison->workload_count; i++)
        comparison->workloads[i].verdict =
            workload_verdict(&comparison->pool, &comparison->workloads[i]);
    comparison->verdict = summary_verdict(comparison);
    list_assumptions(comparison, options);
    return comparison->pool.exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

/* The conclusions of a comparison in words, and the assumptions that they rest on. */
#include "base/format.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stddef.h>

enum { MAX_ASSUMPTIONS = 40, MAX_WARNINGS = 8, LISTED = 4 };

/* Its size is worth saying only beside a rival of another size. */
static const char *name_beside(pace_pool *pool, const pace_row *row, const pace_row *rival) {
    return strcmp(row->size, rival->size) == 0 ? row->label : pace_row_name(pool, row);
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
                            name_beside(pool, least, workload->rows), deed);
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

static const char *time_finding(pace_pool *pool, const pace_workload *workload) {
    if (workload->timed_count == 0 && workload->rows[0].estimate)
        return "No system has a time.";
    if (workload->timed_count == 0)
        return workload->to_target ? "No system reached the target." : "No run finished.";
    const pace_row *first = &workload->rows[0], *second = first + 1;
    if (workload->timed_count == 1)
        return workload->row_count == 1
                   ? ""
                   : pace_pool_format(pool, "Only %s has a time.", first->label);
    const pace_ratio lead = pace_ratio_of(second->seconds, first->seconds);
    const char *one = name_beside(pool, first, second), *other = name_beside(pool, second, first);
    return lead.too_close
               ? pace_pool_format(pool, "%s and %s are too close to call.", one, other)
               : pace_pool_format(pool, "%s is the fastest%s, at %s× the speed of %s.", one,
                                  first->time_estimated || second->time_estimated ? " by estimate"
                                                                                  : "",
                                  pace_format_ratio(lead.estimate.value).text, other);
}

static void judge(pace_pool *pool, pace_workload *workload) {
    const char **findings = workload->findings;
    findings[0] = time_finding(pool, workload);
    findings[1] = least_of(pool, workload, offsetof(pace_row, chip_hours),
                           "Of those with a chip count, ", "takes the fewest chip-hours");
    findings[2] = least_of(pool, workload, offsetof(pace_row, dollars), "Of those with a price, ",
                           "costs the least");
    for (int64_t i = 0; i < workload->timed_count; i++)
        findings[2] = passed_target(&workload->rows[i]) ? "" : findings[2];
    workload->verdict = pace_list_join(pool, (pace_list){(void **)findings, PACE_FINDINGS}, " ");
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

/* What the assumptions say about all rows together. */
typedef struct overview {
    const char *energy, *dollars, *flat_price; /* sentences; the last is NULL unless it holds */
    bool has_prices;
} overview;

static overview overview_of(pace_comparison *comparison, const char *prices) {
    pace_pool *pool = &comparison->pool;
    overview all = {0};
    const char *covers = "", *flat = flat_priced(comparison);
    for (const pace_row *row = comparison->rows; row < comparison->rows + comparison->row_count;
         row++) {
        all.has_prices |= !isnan(row->dollars);
        if (isnan(row->joules))
            continue;
        const char *cover =
            pace_pool_format(pool, "\"%s\"", *row->joules_cover ? row->joules_cover : "not stated");
        covers = strstr(covers, cover) ? covers : pace_pool_join(pool, covers, ", ", cover);
    }
    all.energy = pace_pool_format(
        pool, "Energy covers: %s. Only figures that cover the same can be compared.", covers);
    all.dollars =
        pace_pool_format(pool,
                         "Dollars are the time from start to exit at the hourly price "
                         "of all that a run occupies, from %s%s.",
                         prices ? pace_pool_printable(pool, prices) : "the results themselves",
                         prices ? " or else from the result itself" : "");
    if (flat)
        all.flat_price =
            pace_pool_format(pool,
                             "%s has one hourly price at every size. If that is wrong, "
                             "give the prices a column for chips, or each machine a "
                             "name with NAME=PATH.",
                             flat);
    return all;
}

/* Fills in those of the assumptions that hold for one row, and leaves the others as they are. */
static void note_assumptions(pace_statement held[MAX_ASSUMPTIONS], const pace_row *row,
                             const overview *all) {
    const pace_workload *workload = row->workload;
    const pace_run_kind kind = row->runs[0]->kind;
    const bool timed = row->outcome == PACE_TIMED;
    const pace_statement statements[MAX_ASSUMPTIONS] = {
        {workload->mixed,
         "Unlike work is ranked together, as asked: a speed-up may reflect the work, "
         "not the system.",
         true},
        {workload->shares_name,
         "Workloads of one name that differ in data, split, metric, target, model or samples are "
         "kept apart; --mix ranks them together."},
        {json_object_get(row->work, "origin") != NULL,
         "Some MLPerf logs have no round such as v4.0 in their path, so they "
         "are ranked only within their own tree."},
        {workload->generated, "Some runs trained on generated data.", true},
        {workload->ceiling,
         "A machine's ceilings are no training, and count in no summary or plan.", true},
        {workload->to_target,
         "Where there is a target, time runs to the first validation that meets it."},
        {!workload->to_target && kind != PACE_KIND_TABLE,
         "Without a target, time runs from start to exit, and quality is not compared."},
        {strcmp(row->source, "trainer") == 0,
         "A Trainer's time is that of train(); loading the model and the data comes on top.", true},
        {kind == PACE_KIND_TABLE,
         "Times from tables are taken as given: one name is taken to be one piece of work.", true},
        {kind == PACE_KIND_MLPERF,
         "MLPerf's clock leaves out start-up; costs and a plan's times add it where a log shows "
         "it. "
         "Times are means without the fastest and the slowest run. A score adds MLPerf's handicap; "
         "speed-ups and costs do not. "
         "These are recomputed from logs, not verified by MLCommons.",
         true},
        {kind == PACE_KIND_MLPERF && timed && isnan(row->score_seconds),
         "MLPerf results with too few logs for that rule have a plain mean and no score."},
        {kind == PACE_KIND_DAWNBENCH,
         "DAWNBench entries choose their own model, and carry the prices of their day.", true},
        {row->estimate != NULL,
         "Rows marked (estimate) were never run. Their intervals are 80% ranges, and where they "
         "overlap the result is too close to call.",
         true},
        {row->estimate && !row->estimate->measured_on,
         "An estimate from a model or a trace is of ordinary eager PyTorch, without start-up, "
         "validation or waiting for data.",
         true},
        {row->estimate && row->estimate->measured_on,
         "An estimate from a measurement assumes the same software and an equally fast host.",
         true},
        {row->estimate && row->estimate->nominal,
         "Some estimates were made without --samples, and are for 1,000,000 samples."},
        {row->outcome == PACE_ROW_UNCALIBRATED,
         "An uncalibrated chip has no measurements behind its estimate, and so no time.", true},
        {!isnan(row->seconds.margin) && !row->estimate,
         "Intervals are 95% confidence intervals, "
         "and where they overlap the result is too close to call."},
        {timed && row->run_count == 1 && !row->estimate,
         "A single run has no spread, so a small difference may be noise.", true},
        {kind != PACE_KIND_MLPERF && timed && row->failed > 0,
         "Runs that failed or were interrupted are counted, and left out of the means.", true},
        {row->outcome == PACE_ROW_MISSED,
         "A row with a run that missed the target has no time and is not ranked."},
        {row->time_estimated || row->joules_estimated,
         "A figure marked ~ is an estimate, such as a time projected from a part of the job, or "
         "energy from stated watts."},
        {pace_json_number_at(row->settings, "jobs") > 1,
         "Copies that ran at once share the machine's chip-hours, joules and dollars.", true},
        {!isnan(row->chip_hours),
         "Chip-hours are the chips used times the time. Chips of different kinds differ "
         "in price and power."},
        {timed && isnan(row->chip_hours),
         "Chip-hours are unknown where the number of accelerators is not stated, or is 0."},
        {!isnan(row->joules), all->energy},
        {all->has_prices, all->dollars},
        {passed_target(row),
         "Some runs trained on past the target; their energy and cost cover the whole run."},
        {all->flat_price != NULL, all->flat_price},
        {row->dollars_omit_startup, "Costs marked + leave out start-up: the result does not show "
                                    "it, though a cloud bills it."},
        {all->has_prices && timed && isnan(row->dollars), "A blank cost is unknown, not free."},
    };
    for (int i = 0; i < MAX_ASSUMPTIONS; i++)
        held[i] = statements[i].holds ? statements[i] : held[i];
}

/* For each row, the warnings of the first run that has any. */
static void note_warnings(pace_statement held[MAX_WARNINGS + 1], pace_comparison *comparison) {
    pace_pool *pool = &comparison->pool;
    for (int64_t i = 0, count = 0; i < comparison->row_count && count <= MAX_WARNINGS; i++) {
        const pace_row *row = &comparison->rows[i];
        pace_list warnings = {0};
        for (int64_t j = 0; j < row->run_count && warnings.count == 0; j++)
            warnings = row->runs[j]->warnings;
        const char *text = pace_list_join(pool, warnings, "; ");
        if (!*text)
            continue;
        text = count < MAX_WARNINGS
                   ? pace_pool_format(pool, "%s on %s: %s.", row->label, row->workload->name,
                                      pace_pool_printable(pool, text))
                   : "More runs have warnings in their records.";
        held[count++] = (pace_statement){true, text, true};
    }
}

pace_status pace_comparison_explain(pace_comparison *comparison,
                                    const pace_compare_options *options, pace_error *error) {
    pace_pool *pool = &comparison->pool;
    for (int64_t i = 0; i < comparison->workload_count; i++)
        judge(pool, &comparison->workloads[i]);
    comparison->verdict = summary_verdict(comparison);

    const overview all = overview_of(comparison, options->prices);
    pace_statement held[MAX_ASSUMPTIONS + MAX_WARNINGS + 1] = {0};
    for (int64_t i = 0; i < comparison->row_count; i++)
        note_assumptions(held, &comparison->rows[i], &all);
    note_warnings(held + MAX_ASSUMPTIONS, comparison);
    const char **out = comparison->assumptions =
        pace_pool_take(pool, PACE_COUNT(held) + 1, sizeof *out);
    const char **caveats = comparison->caveats =
        pace_pool_take(pool, PACE_COUNT(held) + 1, sizeof *out);
    for (size_t i = 0; out && caveats && i < PACE_COUNT(held); i++) {
        if (held[i].holds)
            *out++ = held[i].text;
        if (held[i].is_caveat)
            *caveats++ = held[i].text;
    }
    return pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

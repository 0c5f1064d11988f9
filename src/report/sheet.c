/* A comparison's sheets. */
#include "report/lines.h"

#include <math.h>

static void add_speedup(pace_sheet_writer *writer, pace_estimate speedup, bool estimated) {
    pace_sheet_marked(writer, "speed-up", speedup.value, pace_ratio_label, estimated ? "~" : "",
                      "×");
    const double factor = exp(speedup.margin);
    pace_sheet_figure(writer, "95% interval", speedup.value / factor,
                      pace_pool_format(writer->pool, "%s to %s",
                                       pace_figure_label(speedup.value / factor).text,
                                       pace_figure_label(speedup.value * factor).text));
}

const char *pace_row_time_text(pace_pool *pool, const pace_row *row) {
    return row->outcome != PACE_TIMED
               ? ""
               : pace_pool_format(pool, "%s%s", row->time_estimated ? "~" : "",
                                  pace_seconds_label(row->seconds.value).text);
}

static const char *remarks_of(pace_pool *pool, const pace_row *row) {
    const bool lone = row->workload->row_count == 1;
    const char *text = row == row->workload->reference && !lone ? "reference"
                       : row->speedup.too_close                 ? "too close to call"
                       : row->outcome == PACE_ROW_VOID          ? "void"
                                                                : "";
    const char *counts[2] = {"", ""};
    if (row->run_count > 1) {
        counts[0] = pace_pool_format(pool, "%s ", pace_grouped(row->missed).text);
        counts[1] = pace_pool_format(pool, "%s ", pace_grouped(row->failed - row->missed).text);
    }
    if (row->missed > 0)
        text = pace_pool_join(pool, text, "; ",
                              pace_pool_format(pool, "%smissed the target", counts[0]));
    if (row->failed > row->missed)
        text =
            pace_pool_join(pool, text, "; ", pace_pool_format(pool, "%sdid not finish", counts[1]));
    return text;
}

static pace_label score_label(double score) {
    pace_label label;
    snprintf(label.text, sizeof label.text, "%#.4g", score);
    return label;
}

static void add_row(pace_sheet_writer line, const pace_row *row, bool scored) {
    const pace_row *reference = row->workload->reference;
    const char *about = row->time_estimated ? "~" : "";
    pace_sheet_text(&line, "system", row->label);
    pace_sheet_text(&line, "chips", row->size);
    pace_sheet_plain(&line, "runs", (double)row->run_count, pace_count_label);
    pace_sheet_figure(&line, "time", row->seconds.value, pace_row_time_text(line.pool, row));
    const double spread = 100 * row->deviation / row->seconds.value;
    pace_sheet_figure(&line, "spread", spread, pace_pool_format(line.pool, "±%.1f%%", spread));
    add_speedup(
        &line, row->workload->row_count > 1 ? row->speedup.estimate : (pace_estimate){NAN, NAN},
        row != reference && (row->time_estimated || (reference && reference->time_estimated)));
    pace_sheet_plain(&line, "score", scored ? row->score_seconds : NAN, pace_seconds_label);
    pace_sheet_plain(&line, *row->workload->metric ? row->workload->metric : "quality",
                     row->quality, score_label);
    pace_sheet_marked(&line, "chip-hours", row->chip_hours, pace_figure_label, about, "");
    pace_sheet_marked(&line, "energy", row->joules, pace_joules_label,
                      row->joules_estimated ? "~" : about, "");
    pace_sheet_marked(&line, "cost", row->dollars, pace_dollars_label, about,
                      row->dollars_omit_startup ? "+" : "");
    pace_sheet_text(&line, "", remarks_of(line.pool, row));
}

static const char *subtitle_of(const pace_report *report, const pace_workload *workload) {
    static const char *const signs[] = {[PACE_DIRECTION_AUTO] = "of",
                                        [PACE_DIRECTION_RISING] = "≥",
                                        [PACE_DIRECTION_FALLING] = "≤"};
    pace_pool *pool = report->pool;
    const char *text = "";
    if (workload->mixed)
        text = "unlike work, ranked together as asked";
    else if (!isnan(workload->target))
        text = pace_pool_format(pool, "time to %s %s %g",
                                *workload->metric ? workload->metric : "a score",
                                signs[workload->direction], workload->target);
    else if (workload->to_target)
        text = "time to the benchmark's target";
    else if (strcmp(workload->rows[0].source, "table") != 0)
        text = "time from start to exit";
    if (workload->generated)
        text = pace_pool_join(pool, text, "; ", "generated data");
    if (!workload->reference && workload->timed_count > 0)
        text = pace_pool_join(
            pool, text, "; ",
            pace_pool_format(pool, "%s has no time here", report->comparison->reference_label));
    return text;
}

static void add_workload(pace_report *report, const pace_workload *workload) {
    pace_sheet *sheet = pace_sheet_start(
        report,
        (pace_sheet){workload->name, subtitle_of(report, workload), workload->verdict, workload},
        workload->row_count);
    bool handicapped = false;
    for (int64_t i = 0; i < workload->row_count; i++)
        handicapped |= workload->rows[i].score_seconds > workload->rows[i].seconds.value;
    for (int64_t i = 0; sheet && i < workload->row_count; i++)
        add_row(pace_sheet_add_line(report->pool, sheet, &workload->rows[i]), &workload->rows[i],
                handicapped);
}

static void add_scaling(pace_report *report, const pace_scaling *scaling) {
    pace_pool *pool = report->pool;
    pace_sheet *sheet = pace_sheet_start(
        report,
        (pace_sheet){pace_pool_format(pool, "%s scaling of %s on %s",
                                      scaling->weak ? "Weak" : "Strong", scaling->family,
                                      scaling->workload),
                     scaling->by_rate ? "samples a second, against the smallest size"
                     : scaling->points[0].row->workload->to_target
                         ? "time to the same target, against the smallest size"
                         : "time for the same work, against the smallest size",
                     "", .scaling = scaling},
        scaling->point_count);
    for (int64_t i = 0; sheet && i < scaling->point_count; i++) {
        const pace_scaling_point *point = &scaling->points[i];
        const pace_row *row = point->row;
        const char *about =
            i > 0 && (row->time_estimated || scaling->points[0].row->time_estimated) ? "~" : "";
        pace_sheet_writer line = pace_sheet_add_line(pool, sheet, row);
        pace_sheet_text(&line, "system", row->label);
        pace_sheet_plain(&line, scaling->unit, point->size, pace_count_label);
        pace_sheet_figure(
            &line, "global batch",
            scaling->by_rate ? fmax(0, row->global_batch) : row->global_batch,
            row->global_batch > 0
                ? pace_pool_format(pool, "%s", pace_count_label(row->global_batch).text)
                : "unknown");
        if (scaling->by_rate)
            pace_sheet_plain(&line, "samples/s", row->samples_per_second, pace_figure_label);
        else
            pace_sheet_figure(&line, "time", row->seconds.value, pace_row_time_text(pool, row));
        pace_sheet_marked(&line, "speed-up", point->speedup, pace_ratio_label, about, "×");
        pace_sheet_figure(&line, "efficiency", point->efficiency,
                          pace_pool_format(pool, "%s%.1f%%", about, 100 * point->efficiency));
    }
}

static const char *counted(pace_pool *pool, const char *deed, const char *const *workloads) {
    int count = 0;
    while (workloads[count])
        count++;
    return count == 0   ? ""
           : count == 1 ? pace_pool_format(pool, "%s %s", deed, workloads[0])
                        : pace_pool_format(pool, "%s %d workloads", deed, count);
}

static void add_summary(pace_report *report) {
    const pace_comparison *comparison = report->comparison;
    pace_pool *pool = report->pool;
    pace_sheet *sheet = pace_sheet_start(
        report,
        (pace_sheet){"Summary",
                     pace_pool_format(
                         pool,
                         "geometric mean of the speed-ups over %s, on the workloads shared with it",
                         comparison->reference_label),
                     comparison->verdict},
        comparison->summary_count);
    for (int64_t i = 0; sheet && i < comparison->summary_count; i++) {
        const pace_entrant *entrant = comparison->summary[i];
        const char *remarks = entrant == comparison->reference ? "reference"
                              : entrant->speedup.too_close     ? "too close to call"
                                                               : "";
        remarks =
            pace_pool_join(pool, remarks, "; ", counted(pool, "slower on", entrant->slower_on));
        remarks =
            pace_pool_join(pool, remarks, "; ", counted(pool, "no time on", entrant->missed_on));
        pace_sheet_writer line = pace_sheet_add_line(pool, sheet, entrant->example);
        pace_sheet_text(&line, "system", entrant->label);
        pace_sheet_text(&line, "chips", entrant->size);
        pace_sheet_plain(&line, "workloads", (double)entrant->own.count, pace_count_label);
        add_speedup(&line, entrant->speedup.estimate, entrant->estimated);
        pace_sheet_text(&line, "", remarks);
    }
}

/* Means over one workload each would only repeat the tables. */
static bool summary_adds_anything(const pace_comparison *comparison) {
    for (int64_t i = 0; i < comparison->summary_count; i++) {
        const pace_entrant *entrant = comparison->summary[i];
        if (entrant != comparison->reference &&
            entrant->own.count + (*entrant->missed_on != NULL) > 1)
            return true;
    }
    return false;
}

void pace_comparison_lay_out(pace_report *report) {
    const pace_comparison *comparison = report->comparison;
    for (int64_t i = 0; i < comparison->workload_count; i++)
        add_workload(report, &comparison->workloads[i]);
    for (int64_t i = 0; i < comparison->scaling_count; i++)
        add_scaling(report, &comparison->scalings[i]);
    if (summary_adds_anything(comparison))
        add_summary(report);
}

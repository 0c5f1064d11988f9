/* A row's figures from its runs: plain means, or MLPerf's rule for MLPerf's results. */
#include "base/label.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

/* Infinite for a run that gives no time, which so sorts last. */
static double seconds_of(const json_t *run) {
    if (pace_status_is(run, "reached"))
        return pace_json_number_at(run, "seconds.to_target");
    const bool aimed = !isnan(pace_json_number_at(run, "workload.target"));
    return pace_status_is(run, "finished projected") && !aimed
               ? pace_json_number_at(run, "seconds.total")
               : INFINITY;
}

static int by_seconds(const void *one, const void *other) {
    const double a = seconds_of(*(const json_t *const *)one);
    const double b = seconds_of(*(const json_t *const *)other);
    return (a > b) - (a < b);
}

typedef struct run_span {
    const json_t *const *runs;
    int64_t count;
} run_span;

/* Unknown if it is unknown for any run: a mean over some would not go with the time. */
static double mean_of(run_span span, const char *field) {
    double sum = 0;
    for (int64_t i = 0; i < span.count; i++)
        sum += pace_json_number_at(span.runs[i], field);
    return span.count > 0 && isfinite(sum) ? sum / (double)span.count : NAN;
}

static double positive(double number) {
    return number > 0 ? number : NAN;
}

static bool is_estimated(run_span span, const char *field) {
    for (int64_t i = 0; i < span.count; i++)
        if (pace_record_estimates(span.runs[i], field))
            return true;
    return false;
}

static const char *size_of(const pace_row *row, pace_pool *pool) {
    const char *chip = *row->chip ? row->chip : row->chips == 1 ? "chip" : "chips";
    const char *hosts = "";
    if (row->hosts > 1 && !(row->chips > 0))
        hosts = pace_pool_format(pool, "%s hosts", pace_count_label(row->hosts).text);
    if (!(row->chips > 0))
        return pace_pool_join(pool, hosts, " of ", *row->hardware ? row->hardware : row->chip);
    const char *occupied =
        row->chips_occupied > row->chips
            ? pace_pool_format(pool, " of %s", pace_count_label(row->chips_occupied).text)
            : "";
    return pace_pool_format(pool, "%s%s %s%s", pace_count_label(row->chips).text, occupied,
                            *row->chip ? "× " : "", chip);
}

static double count_at(const json_t *run, const char *field) {
    const double count = pace_json_number_at(run, field);
    return count >= 0 && count < 1e12 ? count : NAN;
}

static void describe(pace_row *row, pace_pool *pool) {
    const json_t *run = row->runs[0];
    row->system = pace_pool_printable(pool, pace_json_text_at(run, "system.name"));
    row->submitter = pace_pool_printable(pool, pace_json_text_at(run, "system.submitter"));
    row->chip = pace_pool_printable(pool, pace_json_text_at(run, "system.chip"));
    row->hardware = pace_pool_printable(pool, pace_json_text_at(run, "system.hardware"));
    row->source = pace_json_text_at(run, "source.kind");
    row->chips = count_at(run, "system.chips");
    row->chips_occupied = fmax(row->chips, count_at(run, "system.chips_occupied"));
    row->hosts = count_at(run, "system.hosts");
    row->ranks = count_at(run, "system.ranks");
    row->threads = count_at(run, "system.threads");
    row->size = size_of(row, pool);
    row->global_batch = fmax(count_at(run, "global_batch"), count_at(run, "settings.global_batch"));
    if (isnan(row->global_batch))
        row->global_batch =
            count_at(run, "settings.batch") * (row->chips > 1 ? row->ranks : fmax(1, row->ranks));
}

pace_direction pace_record_direction(const json_t *record) {
    const char *stated = pace_text_or_empty(pace_json_text_at(record, "workload.direction"));
    const pace_cell metric =
        pace_cell_of(pace_text_or_empty(pace_json_text_at(record, "workload.metric")));
    return strcmp(stated, "falling") == 0  ? PACE_DIRECTION_FALLING
           : strcmp(stated, "rising") == 0 ? PACE_DIRECTION_RISING
                                           : pace_metric_direction(metric);
}

bool pace_has_metric_of(const pace_workload *workload, const json_t *record) {
    return strcmp(workload->metric,
                  pace_text_or_empty(pace_json_text_at(record, "workload.metric"))) == 0 &&
           pace_record_direction(record) == workload->direction;
}

/* Runs without a target may each watch another metric, and a loss is no accuracy. */
static double quality_of(const pace_row *row, run_span span) {
    for (int64_t i = 0; row->workload && i < span.count; i++)
        if (!pace_has_metric_of(row->workload, span.runs[i]))
            return NAN;
    char field[128];
    snprintf(field, sizeof field, "quality.val.%s",
             pace_text_or_empty(pace_json_text_at(row->runs[0], "workload.metric")));
    return mean_of(span, field);
}

static void take_means(pace_row *row, run_span kept, pace_pool *pool) {
    const double copies = fmax(1, pace_json_number_at(row->settings, "jobs"));
    row->time_estimated =
        pace_status_is(row->runs[0], "projected") || is_estimated(kept, "seconds.total");
    row->chip_hours = positive(row->chips * row->seconds.value / 3600 / copies);
    row->joules = positive(mean_of(kept, "joules"));
    row->joules_estimated = !isnan(row->joules) && is_estimated(kept, "joules");
    row->joules_cover = pace_pool_printable(
        pool, isnan(row->joules) ? NULL : pace_json_text_at(row->runs[0], "energy.covers"));
    for (int64_t i = 1; i < kept.count; i++) {
        const json_t *cover = pace_json_at(kept.runs[i], "energy.covers");
        if (cover && !json_equal(cover, pace_json_at(kept.runs[0], "energy.covers")))
            row->joules = NAN; /* a mean of unlike meters would mean nothing */
    }
    row->dollars = positive(mean_of(kept, "dollars"));
    row->dollars_per_hour = positive(mean_of(kept, "system.dollars_per_hour"));
    row->dollars_omit_startup = !isnan(row->dollars) && isnan(mean_of(kept, "seconds.total"));
    row->total_seconds = fmax(mean_of(kept, "seconds.total"), mean_of(kept, "jobs.seconds"));
    row->startup_seconds = positive(mean_of(kept, "seconds.startup"));
    row->samples_per_second = positive(mean_of(kept, "samples_per_second"));
    row->peak_bytes = positive(mean_of(kept, "peak_bytes"));
    row->quality = quality_of(row, kept.count > 0 ? kept : (run_span){row->runs, row->run_count});
    const json_t *middle =
        kept.count > 0 ? kept.runs[(kept.count - 1) / 2] : row->runs[row->run_count - 1];
    row->history = json_object_get(middle, "history");
    row->history_seconds = seconds_of(middle);
}

pace_status pace_row_measure(pace_row *row, pace_pool *pool, pace_error *error) {
    double *seconds = pace_pool_take(pool, row->run_count, sizeof *seconds);
    if (!seconds)
        return PACE_OUT_OF_MEMORY(error);
    qsort(row->runs, (size_t)row->run_count, sizeof(json_t *), by_seconds);
    describe(row, pool);
    int64_t finished = 0;
    for (int64_t i = 0; i < row->run_count; i++) {
        seconds[i] = seconds_of(row->runs[i]);
        finished += isfinite(seconds[i]) != 0;
        row->missed += !isfinite(seconds[i]) && !pace_status_is(row->runs[i], "failed interrupted");
    }
    row->failed = row->run_count - finished;
    row->deviation = pace_deviation(seconds, finished);
    row->least = finished > 0 ? seconds[0] : NAN;
    row->most = finished > 0 ? seconds[finished - 1] : NAN;

    /* MLPerf drops runs at each end, and a run that failed takes one of the slowest places. */
    const double slots = count_at(row->runs[0], "mlperf.dropped");
    const bool by_rule = (double)row->run_count > 2 * slots;
    const int64_t dropped = by_rule ? (int64_t)slots : 0;
    int64_t counted = by_rule ? row->run_count : finished;
    if (by_rule)
        row->outcome = row->failed > dropped ? PACE_ROW_VOID : PACE_TIMED;
    else
        row->outcome = row->missed > 0 ? PACE_ROW_MISSED
                       : finished > 0  ? PACE_TIMED
                                       : PACE_ROW_FAILED;
    counted = row->outcome == PACE_TIMED ? counted : 0;
    row->seconds = pace_trimmed_mean(seconds, counted, dropped);
    take_means(row, (run_span){row->runs + dropped, counted > 0 ? counted - 2 * dropped : 0}, pool);

    const double handicap = by_rule ? pace_json_number_at(row->runs[0], "mlperf.handicap") : NAN;
    row->score_seconds = row->seconds.value * handicap;
    row->score_joules = row->joules * handicap;
    row->speedup = (pace_ratio){{NAN, NAN}, false};
    return PACE_OK;
}

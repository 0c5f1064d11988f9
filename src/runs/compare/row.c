/* A row's figures from its runs: plain means, or MLPerf's rule for MLPerf's results. */
#include "base/format.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#define AT(member) offsetof(pace_record, member)

/* Infinite for a run that gives no time, which therefore sorts last. */
static double seconds_of(const pace_record *run) {
    if (pace_record_is_untimed_estimate(run))
        return INFINITY;
    if (run->status == PACE_RUN_REACHED)
        return run->seconds.to_target;
    return pace_record_has_total(run) && isnan(run->workload.target) ? run->seconds.total
                                                                     : INFINITY;
}

static int by_seconds(const void *one, const void *other) {
    const double a = seconds_of(*(const pace_record *const *)one);
    const double b = seconds_of(*(const pace_record *const *)other);
    return (a > b) - (a < b);
}

typedef struct run_span {
    const pace_record *const *runs;
    int64_t count;
} run_span;

/* Of the number at `offset`. It is unknown if any run lacks it, since a mean over only some runs
 * would not go with the time. */
static double mean_of(run_span span, size_t offset) {
    double sum = 0;
    for (int64_t i = 0; i < span.count; i++)
        sum += *(const double *)((const char *)span.runs[i] + offset);
    return span.count > 0 && isfinite(sum) ? sum / (double)span.count : NAN;
}

/* The harmonic mean, which is the throughput that goes with the mean time. */
static double throughput_of(run_span span) {
    double seconds_per_sample = 0;
    for (int64_t i = 0; i < span.count; i++)
        seconds_per_sample += 1 / pace_positive(span.runs[i]->samples_per_second);
    return span.count == 1 ? span.runs[0]->samples_per_second
                           : (double)span.count / seconds_per_sample;
}

static bool is_estimated(run_span span, const char *field) {
    for (int64_t i = 0; i < span.count; i++)
        if (pace_record_is_estimate(span.runs[i], field))
            return true;
    return false;
}

static const char *size_of(const pace_row *row, pace_pool *pool) {
    const char *chip = *row->chip ? row->chip : row->chips == 1 ? "chip" : "chips";
    const char *hosts = "";
    if (row->hosts > 1 && !(row->chips > 0))
        hosts = pace_pool_format(pool, "%s hosts", pace_format_count(row->hosts).text);
    if (!(row->chips > 0))
        return pace_pool_join(pool, hosts, " of ", *row->hardware ? row->hardware : row->chip);
    const char *occupied =
        row->chips_occupied > row->chips
            ? pace_pool_format(pool, " of %s", pace_format_count(row->chips_occupied).text)
            : "";
    return pace_pool_format(pool, "%s%s %s%s", pace_format_count(row->chips).text, occupied,
                            *row->chip ? "× " : "", chip);
}

static double plausible(double count) {
    return count >= 0 && count < 1e12 ? count : NAN;
}

static void describe(pace_row *row, pace_pool *pool) {
    const pace_record *run = row->runs[0];
    row->system = pace_pool_printable(pool, run->system.name);
    row->submitter = pace_pool_printable(pool, run->system.submitter);
    row->estimate = run->kind == PACE_KIND_ESTIMATE ? &run->estimate : NULL;
    row->system_key = pace_pool_format(pool, "%s\n%s%s", row->submitter, row->system,
                                       row->estimate ? "\nestimate" : "");
    row->chip = pace_pool_printable(pool, run->system.chip);
    row->hardware = pace_pool_printable(pool, run->system.hardware);
    row->source = run->source.importer                            ? run->source.importer
                  : pace_record_is_imported(run) || row->estimate ? pace_run_kind_name(run->kind)
                                                                  : "paceline";
    row->chips = plausible(run->system.chips);
    row->chips_occupied = fmax(row->chips, plausible(run->system.chips_occupied));
    row->hosts = plausible(run->system.hosts);
    row->ranks = plausible(run->system.ranks);
    row->threads = plausible(run->system.threads);
    row->size = size_of(row, pool);
    row->global_batch = fmax(plausible(run->global_batch),
                             plausible(pace_json_number_at(run->settings, "global_batch")));
    if (isnan(row->global_batch))
        row->global_batch = plausible(pace_json_number_at(run->settings, "batch")) *
                            (row->chips > 1 ? row->ranks : fmax(1, row->ranks));
}

pace_direction pace_record_direction(const pace_record *record) {
    return record->workload.direction != PACE_DIRECTION_AUTO
               ? record->workload.direction
               : pace_metric_direction(pace_cell_of(pace_text_or_empty(record->workload.metric)));
}

bool pace_has_metric_of(const pace_workload *workload, const pace_record *record) {
    return strcmp(workload->metric, pace_text_or_empty(record->workload.metric)) == 0 &&
           pace_record_direction(record) == workload->direction;
}

/* Runs without a target may each watch another metric, and a loss is no accuracy. */
static double quality_of(const pace_row *row, run_span span) {
    const char *metric = pace_text_or_empty(row->runs[0]->workload.metric);
    double sum = 0;
    for (int64_t i = 0; i < span.count; i++) {
        const json_t *score = json_object_get(span.runs[i]->quality.val, metric);
        if (!json_is_number(score) ||
            (row->workload && !pace_has_metric_of(row->workload, span.runs[i])))
            return NAN;
        sum += json_number_value(score);
    }
    return isfinite(sum) ? sum / (double)span.count : NAN;
}

static void take_means(pace_row *row, run_span kept, pace_pool *pool) {
    const double copies = fmax(1, pace_json_number_at(row->settings, "jobs"));
    row->time_estimated = row->estimate || row->runs[0]->status == PACE_RUN_PROJECTED ||
                          is_estimated(kept, "seconds.total");
    row->chip_hours = pace_positive(row->chips * row->seconds.value / 3600 / copies);
    row->joules = pace_positive(mean_of(kept, AT(joules)));
    row->joules_estimated = !isnan(row->joules) && is_estimated(kept, "joules");
    row->joules_cover =
        pace_pool_printable(pool, isnan(row->joules) ? NULL : row->runs[0]->energy.covers);
    for (int64_t i = 1; i < kept.count; i++) {
        const char *covers = kept.runs[i]->energy.covers;
        if (covers && strcmp(covers, pace_text_or_empty(kept.runs[0]->energy.covers)) != 0)
            row->joules = NAN; /* a mean of unlike meters would mean nothing */
    }
    row->dollars = pace_positive(mean_of(kept, AT(dollars)));
    row->dollars_per_hour = pace_positive(mean_of(kept, AT(system.dollars_per_hour)));
    row->total_seconds = fmax(mean_of(kept, AT(seconds.total)), mean_of(kept, AT(jobs.seconds)));
    row->startup_seconds = pace_positive(mean_of(kept, AT(seconds.startup)));
    row->omits_startup = isnan(row->total_seconds) && isnan(row->startup_seconds);
    for (int64_t i = 0; i < kept.count; i++)
        row->omits_startup |= kept.runs[i]->seconds.omits_startup;
    row->dollars_omit_startup = row->omits_startup && !isnan(row->dollars);
    row->samples_per_second = pace_positive(throughput_of(kept));
    row->peak_bytes = pace_positive(mean_of(kept, AT(peak_bytes)));
    row->quality = quality_of(row, kept.count > 0 ? kept : (run_span){row->runs, row->run_count});
    const pace_record *middle =
        kept.count > 0 ? kept.runs[(kept.count - 1) / 2] : row->runs[row->run_count - 1];
    row->history = middle->history;
    row->history_seconds = seconds_of(middle);
}

const char *pace_row_outcome_text(pace_row_outcome outcome) {
    static const char *const texts[] = {"",     "missed the target", "did not finish",
                                        "void", "does not fit",      "uncalibrated"};
    return texts[outcome];
}

/* Equal estimates are no repeats, so the range is the record's own. */
static void take_estimate(pace_row *row) {
    const pace_estimate_details *estimate = row->estimate;
    row->run_count = 1;
    row->failed = row->outcome != PACE_TIMED;
    row->missed = 0;
    row->deviation = row->least = row->most = row->low = row->high = row->seconds.margin = NAN;
    if (row->outcome != PACE_TIMED) {
        row->outcome = estimate->fits == 0 ? PACE_ROW_TOO_LARGE : PACE_ROW_UNCALIBRATED;
    } else if (estimate->seconds_low > 0 && estimate->seconds_low <= row->seconds.value &&
               estimate->seconds_high >= row->seconds.value) {
        row->low = estimate->seconds_low;
        row->high = estimate->seconds_high;
        row->seconds.margin = log(row->high / row->low) / 2;
    }
}

pace_status pace_row_measure(pace_row *row, pace_pool *pool, pace_error *error) {
    double *seconds = pace_pool_take(pool, row->run_count, sizeof *seconds);
    if (!seconds)
        return PACE_OUT_OF_MEMORY(error);
    qsort(row->runs, (size_t)row->run_count, sizeof(pace_record *), by_seconds);
    describe(row, pool);
    int64_t finished = 0;
    for (int64_t i = 0; i < row->run_count; i++) {
        seconds[i] = seconds_of(row->runs[i]);
        finished += isfinite(seconds[i]) != 0;
        row->missed += !isfinite(seconds[i]) && pace_record_is_finished(row->runs[i]);
    }
    row->failed = row->run_count - finished;
    row->deviation = pace_deviation(seconds, finished);
    row->least = finished > 0 ? seconds[0] : NAN;
    row->most = finished > 0 ? seconds[finished - 1] : NAN;

    /* MLPerf drops runs at each end, and a run that failed takes one of the slowest places. */
    const double slots = plausible(row->runs[0]->mlperf.dropped);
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

    const double handicap = by_rule ? row->runs[0]->mlperf.handicap : NAN;
    row->score_seconds = row->seconds.value * handicap;
    row->score_joules = row->joules * handicap;
    row->speedup = (pace_ratio){{NAN, NAN}, false};
    row->low = row->seconds.value / exp(row->seconds.margin);
    row->high = row->seconds.value * exp(row->seconds.margin);
    if (row->estimate)
        take_estimate(row);
    return PACE_OK;
}

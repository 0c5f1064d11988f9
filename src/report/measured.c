#include "report/measured.h"

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#define SAY(...) pace_pool_format(facts->pool, __VA_ARGS__)

/* A clause about a number, or nothing if that is unknown. */
#define IF_KNOWN(number, ...) (isnan(number) ? "" : SAY(__VA_ARGS__))

enum { SETTING_SIZE = 120, COMMAND_WIDTH = 60 };

void pace_add_fact(pace_result_table *facts, const char *name, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    pace_result_add_row(facts);
    pace_result_add_text(facts, "", name);
    pace_result_add_text(facts, "", pace_pool_keep(facts->pool, length < 0 ? NULL : text));
}

static const char *about(const pace_record *record, const char *field) {
    return pace_record_is_estimate(record, field) ? "about " : "";
}

void pace_add_resources(pace_result_table *facts, const pace_record *record) {
    if (!isnan(record->peak_bytes))
        pace_add_fact(facts, "memory", "%s%s at the peak",
                      pace_record_is_estimate(record, "peak_bytes") ? "at most " : "",
                      pace_format_bytes(record->peak_bytes).text);
    if (!isnan(record->joules))
        pace_add_fact(
            facts, "energy", "%s%s for the %s%s", about(record, "joules"),
            pace_format_joules(record->joules).text, pace_or_unknown(record->energy.covers),
            IF_KNOWN(record->energy.watts, ", estimated from %g W", record->energy.watts));
    else if (record->kind == PACE_KIND_MEASURE)
        pace_add_fact(facts, "energy", "unknown: %s; --watts gives an estimate",
                      pace_or_unknown(record->energy.reason));
    if (!isnan(record->dollars))
        pace_add_fact(facts, "cost", "%s%s at $%g an hour", about(record, "dollars"),
                      pace_format_dollars(record->dollars).text, record->system.dollars_per_hour);
}

static void print_heading(FILE *out, const pace_record *record) {
    fprintf(out, "\n%s on %s", pace_or_unknown(record->workload.name),
            pace_or_unknown(record->system.name));
    if (record->system.chips > 1)
        fprintf(out, ", %.0f chips", record->system.chips);
    if (record->system.hosts > 1)
        fprintf(out, ", %.0f hosts", record->system.hosts);
    if (record->system.ranks > 1)
        fprintf(out, ", %.0f ranks", record->system.ranks);
    fputs("\n\n", out);
}

static void add_quality(pace_result_table *facts, const pace_record *record) {
    const char *metric = pace_or_unknown(record->workload.metric);
    const json_t *best = json_object_get(record->quality.val, metric);
    const double target = record->workload.target, seconds = record->seconds.to_target;
    if (best)
        pace_add_fact(facts, "best", "%s %g (%s is better)", metric, json_number_value(best),
                      record->workload.direction == PACE_DIRECTION_FALLING ? "lower" : "higher");
    if (!isnan(seconds))
        pace_add_fact(
            facts, "target", "%sreached after %s%s%s", IF_KNOWN(target, "%g ", target),
            about(record, "seconds.to_target"), pace_format_seconds(seconds).text,
            record->mllog.present && record->mllog.seconds == seconds ? " on MLPerf's clock" : "");
}

static void add_time(pace_result_table *facts, const pace_record *record) {
    const double total = record->seconds.total, cpu = record->seconds.cpu;
    const char *projection = "";
    if (record->projection.present)
        projection = SAY(", projected from %.3g%% of the work in %s; start-up took %s",
                         100 * record->projection.measured_samples / record->samples,
                         pace_format_seconds(record->projection.measured_seconds).text,
                         pace_format_seconds(record->projection.startup_seconds).text);
    pace_add_fact(facts, "time", "%s%s%s%s", about(record, "seconds.total"),
                  pace_format_seconds(total).text, projection,
                  IF_KNOWN(cpu, ", with %s of processor time (%.1f cores busy)",
                           pace_format_seconds(cpu).text, cpu / total));
    if (!isnan(record->samples_per_second))
        pace_add_fact(facts, "speed", "%s %s/s",
                      pace_format_figure(record->samples_per_second).text,
                      pace_or_unknown(record->workload.unit));
}

static void add_gpu(pace_result_table *facts, const pace_gpu_usage *gpu) {
    pace_add_fact(
        facts, "GPU", "%s%s%s", pace_or_unknown(gpu->name),
        IF_KNOWN(gpu->busy, ", %.0f%% busy", 100 * gpu->busy),
        IF_KNOWN(gpu->peak_bytes, ", %s at the peak", pace_format_bytes(gpu->peak_bytes).text));
}

static void summarise_one(FILE *out, pace_result_table *facts, const pace_record *record) {
    print_heading(out, record);
    if (record->reason)
        pace_add_fact(facts, "status", "%s", record->reason);
    add_quality(facts, record);
    add_time(facts, record);
    for (int64_t i = 0; i < record->gpu_count; i++)
        add_gpu(facts, &record->gpus[i]);
    pace_add_resources(facts, record);
}

/* Whether they differ in nothing but the seed. The settings of one command have the same keys. */
static bool are_repeats(const pace_record *a, const pace_record *b) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(a->settings, key, value) {
        if (strcmp(key, "seed") != 0 && !json_equal(value, json_object_get(b->settings, key)))
            return false;
    }
    return true;
}

typedef struct spread {
    int count;
    double mean, deviation;
} spread;

/* Of the number at `offset` in a record, over those repeats that succeeded. */
static spread spread_at(pace_list repeats, size_t offset) {
    spread found = {0};
    double squares = 0;
    for (int64_t i = 0; i < repeats.count; i++) {
        const pace_record *run = repeats.items[i];
        const double value = *(const double *)((const char *)run + offset),
                     step = value - found.mean;
        if (run->reason || isnan(value))
            continue;
        found.mean += step / ++found.count;
        squares += step * (value - found.mean);
    }
    found.deviation = found.count > 1 ? sqrt(squares / (found.count - 1)) : NAN;
    return found;
}

#define SPREAD_OF(repeats, member) spread_at(repeats, offsetof(pace_record, member))

static void print_settings(FILE *out, json_t *settings) {
    char command[COMMAND_WIDTH + 1];
    const char *whole = pace_or_unknown(pace_json_text_at(settings, "command")), *key = NULL;
    snprintf(command, sizeof command, "%s", whole);
    pace_text_make_printable(command);
    fprintf(out, "  %s%s", command, strlen(whole) > COMMAND_WIDTH ? "..." : "");
    json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        char shown[SETTING_SIZE] = "";
        json_dumpb(value, shown, sizeof shown - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        if (strcmp(key, "command") != 0 && strcmp(key, "seed") != 0)
            fprintf(out, "  %s=%s", key, shown);
    }
    fputc('\n', out);
}

static void print_jobs(FILE *out, pace_list repeats) {
    const pace_record *first = repeats.items[0];
    const spread slowdown = SPREAD_OF(repeats, jobs.slowdown);
    if (slowdown.count == 0)
        return;
    fprintf(out,
            "    a copy takes %.2f times as long as alone; together, %.2f times the throughput\n",
            slowdown.mean, SPREAD_OF(repeats, jobs.throughput).mean);
    if (slowdown.count > 1 || isnan(first->jobs.slowdown))
        return;
    fputs("    each copy's slowdown:", out);
    for (int64_t i = 0; i < first->jobs.copy_count; i++)
        fprintf(out, " %.2f", first->jobs.copies[i].slowdown);
    fputc('\n', out);
}

static void print_repeats(FILE *out, pace_list repeats) {
    const pace_record *first = repeats.items[0];
    const spread to_target = SPREAD_OF(repeats, seconds.to_target);
    const spread time = to_target.count > 0 ? to_target : SPREAD_OF(repeats, seconds.total);
    const spread peak = SPREAD_OF(repeats, peak_bytes), joules = SPREAD_OF(repeats, joules),
                 dollars = SPREAD_OF(repeats, dollars);
    const char *mark = "";
    for (int64_t i = 0; i < repeats.count && !*mark; i++)
        mark = about(repeats.items[i], to_target.count > 0 ? "seconds.to_target" : "seconds.total");
    print_settings(out, first->settings);
    if (time.count == 0) {
        fprintf(out, "    %s\n", pace_or_unknown(first->reason));
        return;
    }
    fprintf(out, "    %s%s", mark, pace_format_seconds(time.mean).text);
    if (time.count > 1)
        fprintf(out, " ± %s", pace_format_seconds(time.deviation).text);
    fprintf(out, "%s (%d", to_target.count > 0 ? " to the target" : "", time.count);
    if (time.count < repeats.count)
        fprintf(out, " of %d", (int)repeats.count);
    fprintf(out, " run%s)", repeats.count == 1 ? "" : "s");
    if (peak.count > 0)
        fprintf(out, ", %s", pace_format_bytes(peak.mean).text);
    if (joules.count > 0)
        fprintf(out, ", %s%s", *mark ? mark : about(first, "joules"),
                pace_format_joules(joules.mean).text);
    if (dollars.count > 0)
        fprintf(out, ", %s%s", mark, pace_format_dollars(dollars.mean).text);
    const bool shares = first->jobs.present && joules.count + dollars.count > 0;
    fputs(shares ? " as one copy's share\n" : "\n", out);
    print_jobs(out, repeats);
}

static void print_several(FILE *out, pace_pool *pool, const pace_records *runs) {
    fprintf(out, "\n%s: %lld run%s\n\n", pace_or_unknown(runs->items->workload.name),
            (long long)runs->count, runs->count == 1 ? "" : "s");
    for (int64_t i = 0; i < runs->count; i++) {
        int64_t first = 0;
        while (first < i && !are_repeats(&runs->items[first], &runs->items[i]))
            first++;
        pace_list repeats = {0};
        for (int64_t j = i; first == i && j < runs->count; j++)
            if (are_repeats(&runs->items[j], &runs->items[i]))
                pace_list_add(pool, &repeats, &runs->items[j]);
        if (repeats.count > 0)
            print_repeats(out, repeats);
    }
    fputc('\n', out);
}

void pace_summarise_measured(FILE *out, pace_result_table *facts, const pace_run *run) {
    if (run->is_list)
        print_several(out, facts->pool, &run->records);
    else
        summarise_one(out, facts, run->record);
    for (int64_t i = 0; i < run->records.count; i++) {
        const pace_list warnings = run->records.items[i].warnings;
        for (int64_t j = 0; j < warnings.count; j++)
            pace_add_fact(facts, "note", "%s%s",
                          run->is_list ? SAY("run %lld: ", (long long)i + 1) : "",
                          (const char *)warnings.items[j]);
    }
}

#include "report/measured.h"

#include "base/label.h"
#include "io/json.h"
#include "runs/run.h"

#include <math.h>
#include <string.h>

enum { LABEL_SIZE = 120, COMMAND_WIDTH = 60 };

static const char *text(const json_t *record, const char *path) {
    const char *value = pace_json_text_at(record, path);
    return value ? value : "unknown";
}

static const char *about(const json_t *record, const char *path) {
    return pace_record_estimates(record, path) ? "about " : "";
}

static pace_label seconds_at(const json_t *record, const char *path) {
    return pace_seconds_label(pace_json_number_at(record, path));
}

static pace_label figure_at(const json_t *record, const char *path) {
    return pace_figure_label(pace_json_number_at(record, path));
}

static bool has(const json_t *record, const char *path) {
    return !isnan(pace_json_number_at(record, path));
}

void pace_print_resources(FILE *out, const json_t *record) {
    if (has(record, "peak_bytes"))
        fprintf(out, "  memory  %s%s at the peak\n",
                pace_record_estimates(record, "peak_bytes") ? "at most " : "",
                pace_bytes_label(pace_json_number_at(record, "peak_bytes")).text);
    if (has(record, "joules")) {
        fprintf(out, "  energy  %s%s for the %s", about(record, "joules"),
                pace_joules_label(pace_json_number_at(record, "joules")).text,
                text(record, "energy.covers"));
        if (has(record, "energy.watts"))
            fprintf(out, ", estimated from %g W", pace_json_number_at(record, "energy.watts"));
        fputc('\n', out);
    } else if (json_object_get(record, "command")) {
        fprintf(out, "  energy  unknown: %s; --watts gives an estimate\n",
                text(record, "energy.reason"));
    }
    if (has(record, "dollars"))
        fprintf(out, "  cost    %s%s at $%g an hour\n", about(record, "dollars"),
                pace_dollars_label(pace_json_number_at(record, "dollars")).text,
                pace_json_number_at(record, "system.dollars_per_hour"));
}

static void print_heading(FILE *out, const json_t *record) {
    const double chips = pace_json_number_at(record, "system.chips");
    const double hosts = pace_json_number_at(record, "system.hosts");
    fprintf(out, "\n%s on %s", text(record, "workload.name"), text(record, "system.name"));
    if (chips > 1)
        fprintf(out, ", %.0f chips", chips);
    if (hosts > 1)
        fprintf(out, ", %.0f hosts", hosts);
    if (pace_json_number_at(record, "system.ranks") > 1)
        fprintf(out, ", %.0f ranks", pace_json_number_at(record, "system.ranks"));
    fputs("\n\n", out);
}

static void print_quality(FILE *out, const json_t *record) {
    const char *metric = text(record, "workload.metric");
    const json_t *best = json_object_get(pace_json_at(record, "quality.val"), metric);
    const bool falling = strcmp(text(record, "workload.direction"), "falling") == 0;
    if (best)
        fprintf(out, "  best    %s %g (%s is better)\n", metric, json_number_value(best),
                falling ? "lower" : "higher");
    if (!has(record, "seconds.to_target"))
        return;
    fputs("  target  ", out);
    if (has(record, "workload.target"))
        fprintf(out, "%g ", pace_json_number_at(record, "workload.target"));
    const bool by_log = pace_json_number_at(record, "mllog.seconds") ==
                        pace_json_number_at(record, "seconds.to_target");
    fprintf(out, "reached after %s%s%s\n", about(record, "seconds.to_target"),
            seconds_at(record, "seconds.to_target").text, by_log ? " on MLPerf's clock" : "");
}

static void print_time(FILE *out, const json_t *record) {
    fprintf(out, "  time    %s%s", about(record, "seconds.total"),
            seconds_at(record, "seconds.total").text);
    if (json_object_get(record, "projection"))
        fprintf(out, ", projected from %.3g%% of the work in %s; start-up took %s",
                100 * pace_json_number_at(record, "projection.measured_samples") /
                    pace_json_number_at(record, "samples"),
                seconds_at(record, "projection.measured_seconds").text,
                seconds_at(record, "projection.startup_seconds").text);
    if (has(record, "seconds.cpu"))
        fprintf(out, ", with %s of processor time (%.1f cores busy)",
                seconds_at(record, "seconds.cpu").text,
                pace_json_number_at(record, "seconds.cpu") /
                    pace_json_number_at(record, "seconds.total"));
    fputc('\n', out);
    if (has(record, "samples_per_second"))
        fprintf(out, "  speed   %s %s/s\n", figure_at(record, "samples_per_second").text,
                text(record, "workload.unit"));
}

static void print_gpus(FILE *out, const json_t *gpus) {
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        fprintf(out, "  GPU     %s", text(gpu, "name"));
        if (has(gpu, "busy"))
            fprintf(out, ", %.0f%% busy", 100 * pace_json_number_at(gpu, "busy"));
        if (has(gpu, "peak_bytes"))
            fprintf(out, ", %s at the peak",
                    pace_bytes_label(pace_json_number_at(gpu, "peak_bytes")).text);
        fputc('\n', out);
    }
}

static void print_warnings(FILE *out, const json_t *record, size_t place) {
    const json_t *warnings = json_object_get(record, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("  note    ", out);
        if (place > 0)
            fprintf(out, "run %zu: ", place);
        fprintf(out, "%s\n", json_string_value(json_array_get(warnings, i)));
    }
}

static void print_one(FILE *out, const json_t *record) {
    print_heading(out, record);
    if (json_object_get(record, "reason"))
        fprintf(out, "  status  %s\n", text(record, "reason"));
    print_quality(out, record);
    print_time(out, record);
    print_gpus(out, json_object_get(record, "gpus"));
    pace_print_resources(out, record);
    print_warnings(out, record, 0);
}

static bool differs_in_more_than_seed(json_t *settings, const json_t *other) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        if (strcmp(key, "seed") != 0 && !json_equal(value, json_object_get(other, key)))
            return true;
    }
    return false;
}

/* Runs of one command have the same keys. */
static bool are_repeats(const json_t *a, const json_t *b) {
    return !differs_in_more_than_seed(json_object_get(a, "settings"),
                                      json_object_get(b, "settings"));
}

typedef struct spread {
    int count;
    double mean, deviation;
} spread;

/* Over the repeats of `first` that came to a good end. */
static spread spread_of(const json_t *runs, const json_t *first, const char *path) {
    spread found = {0};
    double squares = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (!are_repeats(run, first) || json_object_get(run, "reason") || !has(run, path))
            continue;
        const double value = pace_json_number_at(run, path), step = value - found.mean;
        found.mean += step / ++found.count;
        squares += step * (value - found.mean);
    }
    found.deviation = found.count > 1 ? sqrt(squares / (found.count - 1)) : NAN;
    return found;
}

static void print_settings(FILE *out, const json_t *record) {
    char command[COMMAND_WIDTH + 1];
    const char *whole = text(record, "settings.command"), *key = NULL;
    snprintf(command, sizeof command, "%s", whole);
    pace_text_make_printable(command);
    fprintf(out, "  %s%s", command, strlen(whole) > COMMAND_WIDTH ? "..." : "");
    json_t *value = NULL;
    json_object_foreach(json_object_get(record, "settings"), key, value) {
        char shown[LABEL_SIZE] = "";
        json_dumpb(value, shown, sizeof shown - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        if (strcmp(key, "command") != 0 && strcmp(key, "seed") != 0)
            fprintf(out, "  %s=%s", key, shown);
    }
    fputc('\n', out);
}

static void print_group(FILE *out, const json_t *runs, const json_t *first) {
    const spread slowdown = spread_of(runs, first, "jobs.slowdown");
    if (slowdown.count == 0)
        return;
    fprintf(out,
            "    a copy takes %.2f times as long as alone; together, %.2f times the throughput\n",
            slowdown.mean, spread_of(runs, first, "jobs.throughput").mean);
    const json_t *copies = pace_json_at(first, "jobs.copies");
    if (slowdown.count > 1 || !has(first, "jobs.slowdown"))
        return;
    fputs("    each copy's slowdown:", out);
    for (size_t i = 0; i < json_array_size(copies); i++)
        fprintf(out, " %.2f", pace_json_number_at(json_array_get(copies, i), "slowdown"));
    fputc('\n', out);
}

static void print_repeats(FILE *out, const json_t *runs, const json_t *first) {
    const bool to_target = spread_of(runs, first, "seconds.to_target").count > 0;
    const char *path = to_target ? "seconds.to_target" : "seconds.total";
    const spread time = spread_of(runs, first, path), peak = spread_of(runs, first, "peak_bytes");
    const spread joules = spread_of(runs, first, "joules");
    const spread dollars = spread_of(runs, first, "dollars");
    int count = 0;
    bool estimated = false;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        count += are_repeats(run, first);
        estimated |= are_repeats(run, first) && pace_record_estimates(run, path);
    }
    print_settings(out, first);
    if (time.count == 0) {
        fprintf(out, "    %s\n", text(first, "reason"));
        return;
    }
    fprintf(out, "    %s%s", estimated ? "about " : "", pace_seconds_label(time.mean).text);
    if (time.count > 1)
        fprintf(out, " ± %s", pace_seconds_label(time.deviation).text);
    fprintf(out, "%s (%d", to_target ? " to the target" : "", time.count);
    if (time.count < count)
        fprintf(out, " of %d", count);
    fprintf(out, " run%s)", count == 1 ? "" : "s");
    if (peak.count > 0)
        fprintf(out, ", %s", pace_bytes_label(peak.mean).text);
    if (joules.count > 0)
        fprintf(out, ", %s%s", estimated ? "about " : about(first, "joules"),
                pace_joules_label(joules.mean).text);
    if (dollars.count > 0)
        fprintf(out, ", %s%s", estimated ? "about " : "", pace_dollars_label(dollars.mean).text);
    const bool shares = json_object_get(first, "jobs") && joules.count + dollars.count > 0;
    fputs(shares ? " as one copy's share\n" : "\n", out);
    print_group(out, runs, first);
}

static void print_several(FILE *out, const json_t *runs) {
    const json_t *first = json_array_get(runs, 0);
    fprintf(out, "\n%s: %zu run%s\n\n", text(first, "workload.name"), json_array_size(runs),
            json_array_size(runs) == 1 ? "" : "s");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        size_t earlier = 0;
        while (earlier < i && !are_repeats(json_array_get(runs, earlier), json_array_get(runs, i)))
            earlier++;
        if (earlier == i)
            print_repeats(out, runs, json_array_get(runs, i));
    }
    fputc('\n', out);
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_warnings(out, json_array_get(runs, i), i + 1);
}

void pace_print_measured(FILE *out, const json_t *result) {
    const json_t *runs = json_object_get(result, "runs");
    if (runs)
        print_several(out, runs);
    else
        print_one(out, result);
}

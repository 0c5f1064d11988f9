/* A run's record as a few lines for a person. */
#include "io/result/table.h"
#include "runs/baselines.h"
#include "runs/run.h"

#include <stdarg.h>
#include <stddef.h>

#define SAY(...) pace_pool_format(facts->pool, __VA_ARGS__)

/* A clause about a number, or nothing if that is unknown. */
#define IF_KNOWN(number, ...) (isnan(number) ? "" : SAY(__VA_ARGS__))

enum { COMMAND_WIDTH = 60 };

static const char *or_unknown(const char *text) {
    return text ? text : "unknown";
}

/* A summary ends with its facts: a table whose rows have a name, such as "time", and a phrase. */
PACE_PRINTF(3)
static void add_fact(pace_result_table *facts, const char *name, const char *format, ...) {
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

/* One line for the first GPU and the like ones that follow it. Gives their number. */
static int64_t add_gpus(pace_result_table *facts, const pace_gpu_usage *gpus, int64_t count,
                        bool rough) {
    const char *name = or_unknown(gpus->name);
    double least = NAN, most = NAN, peak = NAN;
    int64_t alike = 0;
    for (; alike < count && strcmp(or_unknown(gpus[alike].name), name) == 0; alike++) {
        least = fmin(least, round(100 * gpus[alike].busy));
        most = fmax(most, round(100 * gpus[alike].busy));
        peak = fmax(peak, gpus[alike].peak_bytes);
    }
    add_fact(facts, "GPU", "%s%s%s%s", alike > 1 ? SAY("%lld × ", (long long)alike) : "", name,
             IF_KNOWN(most, ", %s%s%.0f%% busy", rough ? "roughly " : "",
                      least < most ? SAY("%.0f%% to ", least) : "", most),
             IF_KNOWN(peak, ", %s at the peak%s", pace_format_bytes(peak).text,
                      alike > 1 ? " on the fullest" : ""));
    return alike;
}

static void add_resources(pace_result_table *facts, const pace_record *record) {
    for (int64_t i = 0; i < record->gpu_count;)
        i += add_gpus(facts, record->gpus + i, record->gpu_count - i, record->energy.rough);
    if (record->system.emulated)
        add_fact(facts, "emulated",
                 "no real GPU did this work; compare and plan leave the run out");
    if (!isnan(record->peak_bytes))
        add_fact(facts, "memory", "%s%s at the peak",
                 pace_record_is_estimate(record, "peak_bytes") ? "at most " : "",
                 pace_format_bytes(record->peak_bytes).text);
    if (!isnan(record->joules))
        add_fact(facts, "energy", "%s%s for the %s%s", about(record, "joules"),
                 pace_format_joules(record->joules).text, or_unknown(record->energy.covers),
                 IF_KNOWN(record->energy.watts, ", estimated from %g W", record->energy.watts));
    else if (record->kind == PACE_KIND_MEASURE)
        add_fact(facts, "energy", "unknown: %s; --watts gives an estimate",
                 or_unknown(record->energy.reason));
    if (!isnan(record->dollars))
        add_fact(facts, "cost", "%s%s at $%g an hour", about(record, "dollars"),
                 pace_format_dollars(record->dollars).text, record->system.dollars_per_hour);
}

static pace_short_text count(double value) {
    return fabs(value) < 0x1p62 ? pace_format_integer(llround(value))
                                : (pace_short_text){"unknown"};
}

static const char *setting(const pace_record *record, const char *name) {
    return or_unknown(pace_json_text_at(record->settings, name));
}

static bool is_classifier(const pace_record *record) {
    return json_object_get(record->data, "classes") != NULL;
}

static void print_heading(FILE *out, const pace_record *record) {
    const json_t *data = record->data;
    const char *unit = or_unknown(record->workload.unit);
    fprintf(out, "%s%s: %s %s ", or_unknown(record->workload.name),
            json_is_true(json_object_get(data, "generated")) ? " (generated data)" : "",
            count(pace_json_number_at(data, "rows")).text, unit);
    if (is_classifier(record))
        fprintf(out, "in %s classes, from %s\n", count(pace_json_number_at(data, "classes")).text,
                setting(record, "model"));
    else
        fprintf(out, "among %s nodes\n", count(pace_json_number_at(data, "nodes")).text);
    if (record->damaged_samples > 0)
        fprintf(out, "  %s found damaged, and skipped\n", count(record->damaged_samples).text);
    static const char *const leaks[][3] = {{"leaked_val_rows", "validation", "training"},
                                           {"leaked_test_rows", "test", "training or validation"}};
    for (size_t i = 0; i < PACE_COUNT(leaks); i++)
        if (pace_json_number_at(data, leaks[i][0]) > 0)
            fprintf(out, "  left out of the %s score, as duplicates of %s %s: %s\n", leaks[i][1],
                    leaks[i][2], unit, count(pace_json_number_at(data, leaks[i][0])).text);
    fputc('\n', out);
}

/* A row of the table of scores, whose columns are the metrics that the model shares with a
 * baseline. A baseline with none of them is left out. */
static void add_scores(pace_result_table *table, const pace_record *record, const char *name,
                       const json_t *scores) {
    json_t *own = pace_record_scores(record), *score = NULL;
    const char *metric = NULL;
    bool has_any = table->row_count == 0;
    pace_result_add_row(table);
    pace_result_add_text(table, "", name);
    json_object_foreach(own, metric, score) {
        if (!pace_best_baseline(own, record->quality.baselines, metric))
            continue;
        has_any |= json_is_number(json_object_get(scores, metric));
        pace_result_add_score(table,
                              pace_pool_format(table->pool, "%s%s",
                                               is_classifier(record) ? "" : "test ",
                                               pace_score_label(table->pool, metric)),
                              pace_json_number_at(scores, metric));
    }
    if (!has_any)
        pace_result_drop_last_row(table);
}

static void print_scores(FILE *out, pace_pool *pool, const pace_record *record) {
    static const pace_terminal_layout layout = {
        .indent = 2, .gap = 2, .first_width = 22, .other_width = 7};
    const bool tested = is_classifier(record) && json_is_object(record->quality.test);
    pace_result_table table = {.pool = pool};
    add_scores(&table, record, tested ? "model, on the test" : "model", pace_record_scores(record));
    const char *key = NULL;
    json_t *baseline = NULL;
    json_object_foreach(record->quality.baselines, key, baseline) {
        add_scores(&table, record, pace_score_label(pool, key), baseline);
    }
    pace_result_write_terminal(out, pool, &table, &layout);
    fputc('\n', out);
}

static void add_label_scores(pace_result_table *facts, const json_t *test) {
    const double auc = pace_json_number_at(test, "label_auc");
    if (!isnan(auc))
        add_fact(facts, "label",
                 "test AUC %.4f, AP %.4f at a base rate of %.4f; recall %.4f at 1%% alerts", auc,
                 pace_json_number_at(test, "label_ap"),
                 pace_json_number_at(test, "label_base_rate"),
                 pace_json_number_at(test, "label_recall_at_1_percent"));
    else if (json_object_get(test, "label_auc"))
        add_fact(facts, "label", "not scored, since the test lacks one of its two values");
}

/* "epoch 2 of 3", or "step 140 of 420, in epoch 1" if a classifier's epoch had not ended. */
static const char *kept_point(pace_result_table *facts, const pace_record *record) {
    const json_t *last = json_array_get(record->history, json_array_size(record->history) - 1);
    const double epoch_steps =
        ceil(pace_json_number_at(record->data, "train_rows") / record->global_batch);
    const pace_short_text epoch = count(record->quality.best_epoch);
    if (is_classifier(record) && record->quality.best_step == 0)
        return "the linear probe";
    if (is_classifier(record) && fmod(record->quality.best_step, epoch_steps) > 0)
        return SAY("step %s of %s, in epoch %s", count(record->quality.best_step).text,
                   count(record->steps).text, epoch.text);
    return SAY("epoch %s of %s", epoch.text, count(pace_json_number_at(last, "epoch")).text);
}

static void add_link_scores(pace_result_table *facts, const json_t *test) {
    const double unseen = pace_json_number_at(test, "new_destinations"),
                 ranked = pace_json_number_at(test, "ranked_events"),
                 stride = pace_json_number_at(test, "destination_stride"),
                 error = pace_json_number_at(test, "mrr_standard_error");
    if (ranked > 0)
        add_fact(facts, "ranked", "%s test events against %s %s destinations%s%s",
                 count(ranked).text,
                 stride > 1      ? "a sample of"
                 : isnan(unseen) ? "all"
                                 : "up to",
                 count(pace_json_number_at(test, "ranked_destinations")).text,
                 stride > 1 ? SAY(" (1 in %s, which flatters all)", count(stride).text) : "",
                 error > 0 ? SAY("; MRR's standard error is %.4f", error) : "");
    if (unseen > 0)
        add_fact(facts, "new",
                 "%s test events (%.1f%%) have a new destination: not in AP and AUC, misses in MRR",
                 count(unseen).text, 100 * pace_json_number_at(test, "new_destination_share"));
}

static void add_quality(pace_result_table *facts, const pace_record *record) {
    const char *metric = or_unknown(record->workload.metric);
    const char *feature = pace_best_feature_phrase(facts->pool, record->quality.baselines);
    add_link_scores(facts, record->quality.test);
    add_label_scores(facts, record->quality.test);
    if (feature)
        add_fact(facts, "feature", "the best single one is %s", feature);
    add_fact(facts, "kept", "%s, %s", kept_point(facts, record),
             json_object_size(record->quality.val) == 0
                 ? "without validation"
                 : SAY("with validation %s %.4f", pace_score_label(facts->pool, metric),
                       pace_json_number_at(record->quality.val, metric)));
    if (strcmp(setting(record, "protocol"), "dyglib") == 0)
        add_fact(facts, "scored",
                 "by DyGLib's protocol; paceline eval adds new nodes and harder negatives");
    const double target = record->workload.target, seconds = record->seconds.to_target;
    if (!isnan(seconds))
        add_fact(facts, "target", "%g reached after %s", target, pace_format_seconds(seconds).text);
    else if (!isnan(target))
        add_fact(facts, "target", "%g missed", target);
}

static void add_step(pace_result_table *facts, pace_step_seconds parts) {
    const double step = parts.compute + parts.exchange + parts.data;
    if (step > 0 && step != parts.compute)
        add_fact(facts, "step", "%s: %.1f%% compute, %s%.1f%% waiting for data",
                 pace_format_seconds(step).text, 100 * parts.compute / step,
                 parts.exchange > 0 ? SAY("%.1f%% exposed exchange, ", 100 * parts.exchange / step)
                                    : "",
                 100 * parts.data / step);
}

static void add_ranks(pace_result_table *facts, const pace_record *record) {
    const char *host = record->slowest_rank.host;
    add_fact(
        facts, "ranks", "%s on %s host%s, with a global batch of %s%s",
        count(record->system.ranks).text, count(record->system.hosts).text,
        record->system.hosts == 1 ? "" : "s", count(record->global_batch).text,
        host ? SAY("; the slowest is rank %s, on %s", count(record->slowest_rank.rank).text, host)
             : "");
}

static void add_costs(pace_result_table *facts, const pace_record *record) {
    const double speed = record->samples_per_second;
    add_fact(facts, "time", "%s, of which %s training",
             pace_format_seconds(record->seconds.total).text,
             pace_format_seconds(record->seconds.train).text);
    if (record->steps != 0) /* a linear probe may have met the target */
        add_fact(facts, "speed", "%s %s/s on %s (batch %s, %s, %s thread%s)",
                 speed < 100 ? SAY("%.3g", speed) : SAY("%s", count(speed).text),
                 or_unknown(record->workload.unit), or_unknown(record->system.name),
                 count(pace_json_number_at(record->settings, "batch")).text,
                 setting(record, "precision"), count(record->system.threads).text,
                 record->system.threads == 1 ? "" : "s");
    add_step(facts, record->step_seconds);
    if (record->system.ranks > 1)
        add_ranks(facts, record);
    add_resources(facts, record);
}

static void summarise_trained(FILE *out, pace_result_table *facts, const pace_record *record) {
    for (int64_t i = 0; i < record->warnings.count; i++) {
        pace_write_paragraph(
            out, "", SAY("%s.", pace_pool_printable(facts->pool, record->warnings.items[i])));
        fputc('\n', out);
    }
    print_heading(out, record);
    if (!pace_record_is_finished(record)) {
        add_fact(facts, "status", "%s", or_unknown(record->reason));
    } else if (!json_is_object(record->quality.val)) {
        add_fact(facts, "status", "only timed: the ranks exchanged nothing, and saved no model");
    } else {
        if (is_classifier(record) || json_is_object(record->quality.test))
            print_scores(out, facts->pool, record);
        else
            add_fact(facts, "test", "none; paceline eval RUN NEW_EVENTS scores it on newer events");
        add_quality(facts, record);
    }
    add_costs(facts, record);
}

static void print_system(FILE *out, const pace_record *record) {
    fprintf(out, "\n%s on %s", or_unknown(record->workload.name), or_unknown(record->system.name));
    if (record->system.chips > 1)
        fprintf(out, ", %.0f chips", record->system.chips);
    if (record->system.hosts > 1)
        fprintf(out, ", %.0f hosts", record->system.hosts);
    if (record->system.ranks > 1)
        fprintf(out, ", %.0f ranks", record->system.ranks);
    fputs("\n\n", out);
}

static void add_best(pace_result_table *facts, const pace_record *record) {
    const char *metric = or_unknown(record->workload.metric);
    const json_t *best = json_object_get(record->quality.val, metric);
    const double target = record->workload.target, seconds = record->seconds.to_target;
    if (best)
        add_fact(facts, "best", "%s %g (%s is better)", metric, json_number_value(best),
                 record->workload.direction == PACE_DIRECTION_FALLING ? "lower" : "higher");
    if (!isnan(seconds))
        add_fact(facts, "target", "%sreached after %s%s%s", IF_KNOWN(target, "%g ", target),
                 about(record, "seconds.to_target"), pace_format_seconds(seconds).text,
                 record->mllog.present && record->mllog.seconds == seconds ? " on MLPerf's clock"
                                                                           : "");
}

static void add_time(pace_result_table *facts, const pace_record *record) {
    const double total = record->seconds.total, cpu = record->seconds.cpu;
    const char *projection = "";
    if (record->projection.present)
        projection = SAY(", projected from %.3g%% of the work in %s; start-up took %s",
                         100 * record->projection.measured_samples / record->samples,
                         pace_format_seconds(record->projection.measured_seconds).text,
                         pace_format_seconds(record->projection.startup_seconds).text);
    add_fact(facts, "time", "%s%s%s%s", about(record, "seconds.total"),
             pace_format_seconds(total).text, projection,
             IF_KNOWN(cpu, ", with %s of processor time (%.1f cores busy)",
                      pace_format_seconds(cpu).text, cpu / total));
    if (!isnan(record->samples_per_second))
        add_fact(facts, "speed", "%s %s/s", pace_format_figure(record->samples_per_second).text,
                 or_unknown(record->workload.unit));
}

static void summarise_one(FILE *out, pace_result_table *facts, const pace_record *record) {
    print_system(out, record);
    if (record->reason)
        add_fact(facts, "status", "%s", record->reason);
    add_best(facts, record);
    add_time(facts, record);
    add_resources(facts, record);
    if (record->bottleneck.present && record->bottleneck.finding)
        add_fact(facts, "limit", "%s", record->bottleneck.finding);
    if (record->bottleneck.present && record->bottleneck.advice)
        add_fact(facts, "advice", "%s", record->bottleneck.advice);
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

static const char *command_of(const pace_record *record) {
    return or_unknown(pace_json_text_at(record->settings, "command"));
}

/* Without the command, and without the seed, in which repeats differ. */
static const char *settings_of(pace_pool *pool, const pace_record *record) {
    const char *text = "", *key = NULL;
    json_t *value = NULL;
    json_object_foreach(record->settings, key, value) {
        if (strcmp(key, "command") != 0 && strcmp(key, "seed") != 0)
            text = pace_pool_format(
                pool, "%s  %s=%s", text, key,
                pace_pool_keep(pool,
                               pace_json_dump(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))));
    }
    return text;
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

static void print_repeats(FILE *out, pace_pool *pool, pace_list repeats) {
    const pace_record *first = repeats.items[0];
    const spread to_target = SPREAD_OF(repeats, seconds.to_target);
    const spread time = to_target.count > 0 ? to_target : SPREAD_OF(repeats, seconds.total);
    const spread peak = SPREAD_OF(repeats, peak_bytes), joules = SPREAD_OF(repeats, joules),
                 dollars = SPREAD_OF(repeats, dollars);
    const char *mark = "";
    for (int64_t i = 0; i < repeats.count && !*mark; i++)
        mark = about(repeats.items[i], to_target.count > 0 ? "seconds.to_target" : "seconds.total");
    fprintf(
        out, "  %s%s%s\n",
        pace_pool_printable(pool, pace_pool_format(pool, "%.*s", COMMAND_WIDTH, command_of(first))),
        strlen(command_of(first)) > COMMAND_WIDTH ? "..." : "", settings_of(pool, first));
    if (time.count == 0) {
        fprintf(out, "    %s\n", or_unknown(first->reason));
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
    if (first->bottleneck.present && first->bottleneck.finding && first->bottleneck.advice)
        fprintf(out, "    %s\n    %s\n", pace_pool_printable(pool, first->bottleneck.finding),
                pace_pool_printable(pool, first->bottleneck.advice));
    print_jobs(out, repeats);
}

static void print_several(FILE *out, pace_pool *pool, const pace_records *runs) {
    fprintf(out, "\n%s: %lld run%s\n\n", or_unknown(runs->items->workload.name),
            (long long)runs->count, runs->count == 1 ? "" : "s");
    pace_index variants = {0};
    for (const pace_record *run = runs->items; run < runs->items + runs->count; run++)
        pace_index_add(pool, &variants,
                       pace_pool_join(pool, command_of(run), "\n", settings_of(pool, run)), run);
    for (int64_t i = 0; i < variants.count; i++)
        print_repeats(out, pool, variants.groups[i].members);
    fputc('\n', out);
}

static void summarise_measured(FILE *out, pace_result_table *facts, const pace_run *run) {
    if (run->is_list)
        print_several(out, facts->pool, &run->records);
    else
        summarise_one(out, facts, run->record);
    for (int64_t i = 0; i < run->records.count; i++) {
        const pace_list warnings = run->records.items[i].warnings;
        for (int64_t j = 0; j < warnings.count; j++)
            add_fact(facts, "note", "%s%s", run->is_list ? SAY("run %lld: ", (long long)i + 1) : "",
                     (const char *)warnings.items[j]);
    }
}

static void print_summary(FILE *out, pace_pool *pool, const void *subject) {
    const pace_run *run = subject;
    pace_result_table facts = {.pool = pool};
    if (run->record->kind == PACE_KIND_MEASURE)
        summarise_measured(out, &facts, run);
    else
        summarise_trained(out, &facts, run->record);
    add_fact(&facts, "folder", "%s%s", pace_pool_printable(pool, run->folder.text),
             run->is_list ? ", for paceline compare to rank" : "");
    pace_result_write_terminal(out, pool, &facts, NULL);
}

pace_status pace_run_summary(char **summary, const pace_run *run, pace_error *error) {
    return pace_render(summary, print_summary, run, error);
}

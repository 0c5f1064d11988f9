/* A run's record as a few lines for a person. */
#include "report/measured.h"

#include <string.h>

#define SAY(...) pace_pool_format(facts->pool, __VA_ARGS__)

static pace_short_text count(double value) {
    return fabs(value) < 0x1p62 ? pace_format_integer(llround(value))
                                : (pace_short_text){"unknown"};
}

static const char *setting(const pace_record *record, const char *name) {
    return pace_or_unknown(pace_json_text_at(record->settings, name));
}

static bool is_classifier(const pace_record *record) {
    return json_object_get(record->data, "classes") != NULL;
}

static void print_heading(FILE *out, const pace_record *record) {
    const json_t *data = record->data;
    const char *unit = pace_or_unknown(record->workload.unit);
    fprintf(out, "%s%s: %s %s ", pace_or_unknown(record->workload.name),
            json_is_true(json_object_get(data, "generated")) ? " (generated data)" : "",
            count(pace_json_number_at(data, "rows")).text, unit);
    if (is_classifier(record))
        fprintf(out, "in %s classes, from %s\n", count(pace_json_number_at(data, "classes")).text,
                setting(record, "model"));
    else
        fprintf(out, "among %s nodes\n", count(pace_json_number_at(data, "nodes")).text);
    if (record->damaged_samples > 0)
        fprintf(out, "  %s found damaged, and skipped\n", count(record->damaged_samples).text);
    static const char *const leaks[][2] = {{"leaked_val_rows", "validation"},
                                           {"leaked_test_rows", "test"}};
    for (size_t i = 0; i < PACE_COUNT(leaks); i++)
        if (pace_json_number_at(data, leaks[i][0]) > 0)
            fprintf(out, "  left out of the %s score, as duplicates of training %s: %s\n",
                    leaks[i][1], unit, count(pace_json_number_at(data, leaks[i][0])).text);
    fputc('\n', out);
}

/* A heading of the table of scores, and its key in the record's "quality". */
typedef struct heading {
    const char *text, *key;
} heading;

static const heading link_metrics[] = {{"test AP", "ap"}, {"test AUC", "auc"}};
static const heading class_metrics[] = {{"accuracy", "accuracy"}, {"macro-F1", "macro_f1"}};
static const heading baselines[] = {{"pair seen before", "pair_seen"},
                                    {"pair's latest meeting", "latest_meeting"},
                                    {"EdgeBank", "edgebank"},
                                    {"the commonest class", "commonest_class"}};

static void add_scores(pace_result_table *table, const char *name, const json_t *scores,
                       const heading metrics[2]) {
    if (!scores)
        return;
    pace_result_add_row(table);
    pace_result_add_text(table, "", name);
    for (int i = 0; i < 2; i++)
        pace_result_add_score(table, metrics[i].text, pace_json_number_at(scores, metrics[i].key));
}

static void print_scores(FILE *out, pace_pool *pool, const pace_record *record) {
    static const pace_terminal_layout layout = {
        .indent = 2, .gap = 1, .first_width = 23, .other_width = 8};
    const bool classifies = is_classifier(record), tested = json_is_object(record->quality.test);
    const heading *metrics = classifies ? class_metrics : link_metrics;
    pace_result_table table = {.pool = pool};
    add_scores(&table, classifies && tested ? "model, on the test" : "model",
               classifies && !tested ? record->quality.val : record->quality.test, metrics);
    for (size_t i = 0; i < PACE_COUNT(baselines); i++)
        add_scores(&table, baselines[i].text,
                   json_object_get(record->quality.baselines, baselines[i].key), metrics);
    pace_result_write_terminal(out, pool, &table, &layout);
    fputc('\n', out);
}

static void add_label_scores(pace_result_table *facts, const json_t *test) {
    const double auc = pace_json_number_at(test, "label_auc");
    if (!isnan(auc))
        pace_add_fact(facts, "label",
                      "test AUC %.4f, AP %.4f at a base rate of %.4f; recall %.4f at 1%% alerts",
                      auc, pace_json_number_at(test, "label_ap"),
                      pace_json_number_at(test, "label_base_rate"),
                      pace_json_number_at(test, "label_recall_at_1_percent"));
    else if (json_object_get(test, "label_auc"))
        pace_add_fact(facts, "label", "not scored, since the test lacks one of its two values");
}

static void add_quality(pace_result_table *facts, const pace_record *record) {
    const heading metric = strcmp(pace_or_unknown(record->workload.metric), "mean_ap") == 0
                               ? (heading){"mean AP of links and label", "mean_ap"}
                           : is_classifier(record) ? class_metrics[0]
                                                   : (heading){"AP", "ap"};
    add_label_scores(facts, record->quality.test);
    pace_add_fact(facts, "kept", "epoch %s of %zu, with validation %s %.4f",
                  count(record->quality.best_epoch).text, json_array_size(record->history),
                  metric.text, pace_json_number_at(record->quality.val, metric.key));
    if (strcmp(setting(record, "protocol"), "dyglib") == 0)
        pace_add_fact(facts, "scored",
                      "by DyGLib's protocol; paceline eval adds new nodes and harder negatives");
    const double target = record->workload.target, seconds = record->seconds.to_target;
    if (!isnan(seconds))
        pace_add_fact(facts, "target", "%g reached after %s", target,
                      pace_format_seconds(seconds).text);
    else if (!isnan(target))
        pace_add_fact(facts, "target", "%g missed", target);
}

static void add_step(pace_result_table *facts, pace_step_seconds parts) {
    const double step = parts.compute + parts.exchange + parts.data;
    if (step > 0 && step != parts.compute)
        pace_add_fact(
            facts, "step", "%s: %.1f%% compute, %s%.1f%% waiting for data",
            pace_format_seconds(step).text, 100 * parts.compute / step,
            parts.exchange > 0 ? SAY("%.1f%% exposed exchange, ", 100 * parts.exchange / step) : "",
            100 * parts.data / step);
}

static void add_ranks(pace_result_table *facts, const pace_record *record) {
    const char *host = record->slowest_rank.host;
    pace_add_fact(
        facts, "ranks", "%s on %s host%s, with a global batch of %s%s",
        count(record->system.ranks).text, count(record->system.hosts).text,
        record->system.hosts == 1 ? "" : "s", count(record->global_batch).text,
        host ? SAY("; the slowest is rank %s, on %s", count(record->slowest_rank.rank).text, host)
             : "");
}

static void add_costs(pace_result_table *facts, const pace_record *record) {
    const double speed = record->samples_per_second;
    pace_add_fact(facts, "time", "%s, of which %s training",
                  pace_format_seconds(record->seconds.total).text,
                  pace_format_seconds(record->seconds.train).text);
    pace_add_fact(facts, "speed", "%s %s/s on %s (batch %s, %s, %s thread%s)",
                  speed < 100 ? SAY("%.3g", speed) : SAY("%s", count(speed).text),
                  pace_or_unknown(record->workload.unit), pace_or_unknown(record->system.name),
                  count(pace_json_number_at(record->settings, "batch")).text,
                  setting(record, "precision"), count(record->system.threads).text,
                  record->system.threads == 1 ? "" : "s");
    add_step(facts, record->step_seconds);
    if (record->system.ranks > 1)
        add_ranks(facts, record);
    pace_add_resources(facts, record);
}

static void summarise_trained(FILE *out, pace_result_table *facts, const pace_record *record) {
    print_heading(out, record);
    if (!pace_record_is_finished(record)) {
        pace_add_fact(facts, "status", "%s", pace_or_unknown(record->reason));
    } else if (!json_is_object(record->quality.val)) {
        pace_add_fact(facts, "status",
                      "only timed: the ranks exchanged nothing, and saved no model");
    } else {
        print_scores(out, facts->pool, record);
        add_quality(facts, record);
    }
    add_costs(facts, record);
}

static void print_summary(FILE *out, pace_pool *pool, const void *subject) {
    const pace_run *run = subject;
    pace_result_table facts = {.pool = pool};
    if (run->record->kind == PACE_KIND_MEASURE)
        pace_summarise_measured(out, &facts, run);
    else
        summarise_trained(out, &facts, run->record);
    pace_add_fact(&facts, "folder", "%s%s", pace_pool_printable(pool, run->folder.text),
                  run->is_list ? ", for paceline compare to rank" : "");
    pace_result_write_terminal(out, pool, &facts, NULL);
}

pace_status pace_run_summary(char **summary, const pace_run *run, pace_error *error) {
    return pace_render(summary, print_summary, run, error);
}

/* A run's record as a few lines for a person. */
#include "base/label.h"
#include "report/measured.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static pace_label count(const pace_run *run, const char *path) {
    const double value = pace_run_number(run, path);
    return fabs(value) < 0x1p62 ? pace_grouped(llround(value)) : (pace_label){"unknown"};
}

static const char *text(const pace_run *run, const char *path) {
    const char *value = pace_run_text(run, path);
    return value ? value : "unknown";
}

static bool is_classifier(const pace_run *run) {
    return pace_run_field(run, "data.classes") != NULL;
}

static void print_heading(FILE *out, const pace_run *run) {
    fprintf(out, "%s%s: %s %s ", text(run, "workload.name"),
            json_is_true(pace_run_field(run, "data.generated")) ? " (generated data)" : "",
            count(run, "data.rows").text, text(run, "workload.unit"));
    if (is_classifier(run))
        fprintf(out, "in %s classes, from %s\n", count(run, "data.classes").text,
                text(run, "settings.model"));
    else
        fprintf(out, "among %s nodes\n", count(run, "data.nodes").text);
    if (pace_run_number(run, "damaged_samples") > 0)
        fprintf(out, "  %s found damaged, and skipped\n", count(run, "damaged_samples").text);
    static const char *const leaks[][2] = {{"data.leaked_val_rows", "validation"},
                                           {"data.leaked_test_rows", "test"}};
    for (size_t i = 0; i < PACE_COUNT(leaks); i++)
        if (pace_run_number(run, leaks[i][0]) > 0)
            fprintf(out, "  left out of the %s score, as duplicates of training %s: %s\n",
                    leaks[i][1], text(run, "workload.unit"), count(run, leaks[i][0]).text);
}

typedef struct score_table {
    const char *metric; /* that picks the epoch */
    struct {
        const char *label, *key;
    } columns[2], rows[4];
} score_table;

static const score_table link_scores = {
    "AP",
    {{"test AP", "ap"}, {"test AUC", "auc"}},
    {{"model", "quality.test"},
     {"pair seen before", "quality.baselines.pair_seen"},
     {"pair's latest meeting", "quality.baselines.latest_meeting"},
     {"EdgeBank", "quality.baselines.edgebank"}}};
static const score_table class_scores = {
    "accuracy",
    {{"accuracy", "accuracy"}, {"macro-F1", "macro_f1"}},
    {{"model", "quality.val"}, {"the commonest class", "quality.baselines.commonest_class"}}};
static const score_table tested_class_scores = {
    "accuracy",
    {{"accuracy", "accuracy"}, {"macro-F1", "macro_f1"}},
    {{"model, on the test", "quality.test"},
     {"the commonest class", "quality.baselines.commonest_class"}}};

static void print_label(FILE *out, const pace_run *run) {
    const double auc = pace_run_number(run, "quality.test.label_auc");
    if (!isnan(auc))
        fprintf(
            out,
            "  label   test AUC %.4f, AP %.4f at a base rate of %.4f; recall %.4f at 1%% alerts\n",
            auc, pace_run_number(run, "quality.test.label_ap"),
            pace_run_number(run, "quality.test.label_base_rate"),
            pace_run_number(run, "quality.test.label_recall_at_1_percent"));
    else if (pace_run_field(run, "quality.test.label_auc"))
        fputs("  label   not scored, since the test lacks one of its two values\n", out);
}

static void print_scores(FILE *out, const pace_run *run) {
    const score_table *table = !is_classifier(run) ? &link_scores
                               : json_is_object(pace_run_field(run, "quality.test"))
                                   ? &tested_class_scores
                                   : &class_scores;
    fprintf(out, "\n  %-23s %8s %8s\n", "", table->columns[0].label, table->columns[1].label);
    for (size_t i = 0; i < PACE_COUNT(table->rows) && table->rows[i].label; i++) {
        const json_t *scores = pace_run_field(run, table->rows[i].key);
        if (!scores)
            continue;
        fprintf(out, "  %-23s %8.4f %8.4f\n", table->rows[i].label,
                json_number_value(json_object_get(scores, table->columns[0].key)),
                json_number_value(json_object_get(scores, table->columns[1].key)));
    }
    const bool is_mean = strcmp(text(run, "workload.metric"), "mean_ap") == 0;
    fputc('\n', out);
    print_label(out, run);
    fprintf(out, "  kept    epoch %s of %zu, with validation %s %.4f\n",
            count(run, "quality.best_epoch").text, json_array_size(pace_run_field(run, "history")),
            is_mean ? "mean AP of links and label" : table->metric,
            json_number_value(json_object_get(pace_run_field(run, "quality.val"),
                                              is_mean ? "mean_ap" : table->columns[0].key)));
    if (strcmp(text(run, "settings.protocol"), "dyglib") == 0)
        fputs("  scored  by DyGLib's protocol; paceline eval adds new nodes and harder negatives\n",
              out);

    const double target = pace_run_number(run, "workload.target");
    const double to_target = pace_run_number(run, "seconds.to_target");
    if (!isnan(to_target))
        fprintf(out, "  target  %g reached after %s\n", target, pace_seconds_label(to_target).text);
    else if (!isnan(target))
        fprintf(out, "  target  %g missed\n", target);
}

static void print_step(FILE *out, const pace_run *run) {
    const double compute = pace_run_number(run, "step_seconds.compute"),
                 exchange = pace_run_number(run, "step_seconds.exchange"),
                 data = pace_run_number(run, "step_seconds.data"), step = compute + exchange + data;
    if (!(step > 0) || step == compute)
        return;
    fprintf(out, "  step    %s: %.1f%% compute, ", pace_seconds_label(step).text,
            100 * compute / step);
    if (exchange > 0)
        fprintf(out, "%.1f%% exposed exchange, ", 100 * exchange / step);
    fprintf(out, "%.1f%% waiting for data\n", 100 * data / step);
}

static void print_ranks(FILE *out, const pace_run *run) {
    if (!(pace_run_number(run, "system.ranks") > 1))
        return;
    fprintf(out, "  ranks   %s on %s host%s, with a global batch of %s",
            count(run, "system.ranks").text, count(run, "system.hosts").text,
            pace_run_number(run, "system.hosts") == 1 ? "" : "s", count(run, "global_batch").text);
    if (pace_run_text(run, "slowest_rank.host"))
        fprintf(out, "; the slowest is rank %s, on %s", count(run, "slowest_rank.rank").text,
                text(run, "slowest_rank.host"));
    fputc('\n', out);
}

static void print_costs(FILE *out, const pace_run *run) {
    fprintf(out, "  time    %s, of which %s training\n",
            pace_seconds_label(pace_run_number(run, "seconds.total")).text,
            pace_seconds_label(pace_run_number(run, "seconds.train")).text);
    const double speed = pace_run_number(run, "samples_per_second");
    pace_label rate = count(run, "samples_per_second");
    if (speed < 100)
        snprintf(rate.text, sizeof rate.text, "%.3g", speed);
    fprintf(out, "  speed   %s %s/s on %s (batch %s, %s, %s thread%s)\n", rate.text,
            text(run, "workload.unit"), text(run, "system.name"), count(run, "settings.batch").text,
            text(run, "settings.precision"), count(run, "system.threads").text,
            pace_run_number(run, "system.threads") == 1 ? "" : "s");
    print_step(out, run);
    print_ranks(out, run);
    pace_print_resources(out, run->json);
}

static void print_trained(FILE *out, const pace_run *run) {
    print_heading(out, run);
    if (!pace_run_is_finished(run))
        fprintf(out, "\n  status  %s\n", text(run, "reason"));
    else if (json_is_null(pace_run_field(run, "quality.val")))
        fputs("\n  status  only timed: the ranks exchanged nothing, and saved no model\n", out);
    else
        print_scores(out, run);
    print_costs(out, run);
}

pace_status pace_run_summary(char **summary, const pace_run *run, pace_error *error) {
    size_t size = 0;
    *summary = NULL;
    FILE *out = open_memstream(summary, &size);
    if (!out)
        return PACE_OUT_OF_MEMORY(error);
    if (pace_run_field(run, "command") || pace_run_field(run, "runs"))
        pace_print_measured(out, run->json);
    else
        print_trained(out, run);
    pace_path folder = run->folder;
    pace_text_make_printable(folder.text);
    fprintf(out, "  folder  %s%s\n", folder.text,
            pace_run_field(run, "runs") ? ", for paceline compare to rank" : "");
    if (fclose(out) == 0)
        return PACE_OK;
    free(*summary);
    *summary = NULL;
    return PACE_OUT_OF_MEMORY(error);
}

/* A result, and the list of suites, for a person to read. */
#include "suite/summary.h"
#include "io/json.h"
#include "io/result/table.h"
#include "meter/steal_time.h"

#include <math.h>
#include <string.h>

static const char *work_of(pace_pool *pool, const json_t *score) {
    const double job = pace_json_number_at(score, "job");
    const double target = pace_json_number_at(score, "target");
    if (!isnan(job))
        return pace_pool_format(pool, "%s %s", pace_format_count(job).text,
                                pace_json_text_at(score, "unit"));
    return isnan(target)
               ? ""
               : pace_pool_format(pool, "to %s %g", pace_json_text_at(score, "metric"), target);
}

static void add_score(pace_result_table *table, const json_t *score) {
    static const struct {
        const char *title, *key;
        pace_short_text (*label)(double);
        bool scales; /* with the projected samples */
    } costs[] = {{"memory", "peak_bytes", pace_format_bytes},
                 {"on the device", "device_bytes", pace_format_bytes},
                 {"energy", "joules", pace_format_joules, true},
                 {"cost", "dollars", pace_format_dollars, true}};
    const double jobs = pace_json_number_at(score, "jobs");
    const double speed = pace_json_number_at(score, "samples_per_second");
    const double seconds = pace_json_number_at(score, "seconds");
    const double spread = pace_json_number_at(score, "deviation") / seconds;
    const double quality = pace_json_number_at(score, "quality");
    const double stolen = pace_json_number_at(score, "stolen");
    const char *mark = isnan(pace_json_number_at(score, "job")) ? "" : "~";
    pace_pool *pool = table->pool;
    pace_result_add_row(table);
    pace_result_add_text(table, "workload",
                         jobs > 1 ? pace_pool_format(pool, "  each of %.0f at once", jobs)
                                  : pace_json_text_at(score, "name"));
    pace_result_add_number(
        table, "speed", 0,
        isnan(seconds) ? "no score" : pace_pool_printable(pool, pace_format_figure(speed).text));
    pace_result_add_text(
        table, "",
        isnan(seconds) ? "" : pace_pool_format(pool, "%s/s", pace_json_text_at(score, "unit")));
    pace_result_add_number(table, "spread", spread, pace_pool_format(pool, "%.1f%%", 100 * spread));
    pace_result_add_number(table, "stolen", stolen >= PACE_HIGH_STEAL ? stolen : NAN,
                           pace_pool_format(pool, "%.0f%%", 100 * stolen));
    pace_result_add_text(table, "precision", pace_json_text_at(score, "precision"));
    pace_result_add_text(table, "job", work_of(pool, score));
    pace_result_add_marked(table, "time", seconds, pace_format_seconds, mark, "");
    pace_result_add_number(table, "quality", quality, pace_pool_format(pool, "%.4f", quality));
    for (size_t i = 0; i < PACE_COUNT(costs); i++)
        pace_result_add_marked(table, costs[i].title, pace_json_number_at(score, costs[i].key),
                               costs[i].label, costs[i].scales ? mark : "", "");
}

static const char *verdict_of(pace_pool *pool, const json_t *result) {
    const json_t *scores = json_object_get(result, "scores"), *score = NULL;
    const char *text = "";
    for (size_t i = 0; (score = json_array_get(scores, i)); i++)
        if (pace_json_text_at(score, "reason"))
            text = pace_pool_format(pool, "%s%s has no score: %s. ", text,
                                    pace_json_text_at(score, "name"),
                                    pace_json_text_at(score, "reason"));
    if (!*text)
        text = "Every result passed its check. ";
    if (json_array_size(json_object_get(result, "runs")) == 0)
        return text;
    return pace_pool_format(pool,
                            "%sThe records are in %s, for paceline compare and paceline plan.",
                            text, pace_json_text_at(result, "folder"));
}

static void print_assumptions(FILE *out, pace_pool *pool, const json_t *result) {
    const json_t *scores = json_object_get(result, "scores"), *score = NULL;
    bool generated = false, scaled = false, by_rule = false, stolen = false;
    for (size_t i = 0; (score = json_array_get(scores, i)); i++) {
        generated |= json_is_true(json_object_get(score, "generated"));
        scaled |= !isnan(pace_json_number_at(score, "job"));
        by_rule |= !isnan(pace_json_number_at(score, "score_seconds"));
        stolen |= pace_json_number_at(score, "stolen") >= PACE_HIGH_STEAL;
    }
    const char *warning = json_string_value(json_array_get(json_object_get(result, "warnings"), 0));
    const char *const assumptions[] = {
        warning ? pace_pool_format(pool, "Note that %s.", warning) : NULL,
        stolen ? "Stolen is the share of the processors' time that a hypervisor took in the worst "
                 "run. A quieter host would be faster; measure again before you decide."
               : NULL,
        generated ? "The models trained on generated data." : NULL,
        scaled ? "A figure marked ~ is for the whole job, at the speed measured after a warm-up."
               : NULL,
        by_rule ? "A time to a target is the mean without the fastest and the slowest run, as in "
                  "MLPerf. The logs are in the subfolder mlperf."
                : NULL,
        "Spread is one standard deviation of the runs' times."};
    fputs("\nAssumptions\n", out);
    for (size_t i = 0; i < PACE_COUNT(assumptions); i++)
        if (assumptions[i])
            pace_write_paragraph(out, "  - ", assumptions[i]);
}

static const char *subtitle_of(pace_pool *pool, const json_t *system) {
    const char *framework = pace_json_text_at(system, "framework");
    const double ranks = pace_json_number_at(system, "ranks");
    const double hosts = pace_json_number_at(system, "hosts");
    return pace_pool_format(pool, "%s, %s", pace_json_text_at(system, "name"),
                            ranks > 1   ? pace_pool_format(pool, "%.0f ranks on %.0f host%s", ranks,
                                                           hosts, hosts > 1 ? "s" : "")
                            : framework ? pace_pool_printable(pool, framework)
                                        : pace_json_text_at(system, "isa"));
}

static void print_result(FILE *out, pace_pool *pool, const void *result) {
    pace_result_table table = {pace_pool_format(pool, "%s, the %s suite",
                                                pace_json_text_at(result, "version"),
                                                pace_json_text_at(result, "suite")),
                               subtitle_of(pool, json_object_get(result, "system")),
                               verdict_of(pool, result), .pool = pool};
    const json_t *scores = json_object_get(result, "scores");
    for (size_t i = 0; i < json_array_size(scores); i++)
        add_score(&table, json_array_get(scores, i));
    pace_result_drop_empty_columns(&table);
    pace_result_write_terminal(out, pool, &table, NULL);
    print_assumptions(out, pool, result);
}

static void print_suites(FILE *out, pace_pool *pool, const void *list) {
    const json_t *suites = json_object_get(list, "suites"), *suite = NULL, *workload = NULL;
    for (size_t i = 0; (suite = json_array_get(suites, i)); i++) {
        fprintf(out, "%s--suite %s: %s\n", i ? "\n" : "", pace_json_text_at(suite, "name"),
                pace_json_text_at(suite, "about"));
        const json_t *workloads = json_object_get(suite, "workloads");
        pace_result_table table = {.pool = pool};
        for (size_t j = 0; (workload = json_array_get(workloads, j)); j++) {
            pace_result_add_row(&table);
            pace_result_add_text(&table, "", pace_json_text_at(workload, "name"));
            pace_result_add_text(&table, "", pace_json_text_at(workload, "about"));
        }
        pace_result_write_terminal(out, pool, &table, NULL);
    }
}

/* Gives the text without its last line end. */
static char *summarise(pace_printer *print, const json_t *document) {
    char *text = NULL;
    if (pace_render(&text, print, document, NULL) == PACE_OK && *text)
        text[strlen(text) - 1] = '\0';
    return text;
}

char *pace_summarise_result(const json_t *result) {
    return summarise(print_result, result);
}

char *pace_summarise_suites(const json_t *list) {
    return summarise(print_suites, list);
}

/* An evaluation's metrics as text: a row for the model and for each baseline, and a column for each
 * kind of negative sampling. */
#include "inference/setup.h"
#include "inference/tgn/evaluation.h"
#include "io/json.h"
#include "io/result/table.h"
#include "models/tgn/best_feature.h"
#include "runs/baselines.h"

/* The table has the first six. `metric` is the name in a sentence. */
enum { LINK_COLUMNS = 6 };
static const struct {
    const char *heading, *trial, *figure, *metric;
} columns[] = {
    {"random", "random", "ap", "ap"},
    {"historical", "historical", "ap", "historical AP"},
    {"inductive", "inductive", "ap", "inductive AP"},
    {"new nodes", "new_nodes", "ap", "AP on new nodes"},
    {"MRR", "ranking", "mrr", "mrr"},
    {"hits@10", "ranking", "hits_at_10", "hits_at_10"},
    {"label AP", "label", "label_ap", "label_ap"},
    {"label AUC", "label", "label_auc", "label_auc"},
};

static json_t *figure_at(const json_t *figures, size_t column, const char *ranker) {
    const json_t *trial = json_object_get(figures, columns[column].trial);
    return json_object_get(json_object_get(trial, ranker), columns[column].figure);
}

/* Leaves out the columns whose events are too few to tell who wins. */
static json_t *row_json(const json_t *figures, const char *ranker) {
    enum { FEWEST_EVENTS = 50 };
    json_t *row = json_object();
    for (size_t i = 0; i < PACE_COUNT(columns); i++)
        if (figure_at(figures, i, ranker) &&
            pace_json_number_at(json_object_get(figures, columns[i].trial), "events") >=
                FEWEST_EVENTS)
            pace_json_set(&row, columns[i].metric, json_incref(figure_at(figures, i, ranker)));
    return row;
}

const char *pace_figures_warning(pace_pool *pool, const json_t *figures) {
    json_auto_t *scores = row_json(figures, "model"), *baselines = json_object();
    for (pace_ranker ranker = PACE_BY_MODEL + 1; ranker < PACE_RANKERS; ranker++)
        pace_json_set(&baselines, pace_ranker_name(ranker),
                      row_json(figures, pace_ranker_name(ranker)));
    pace_json_set(&baselines, PACE_BEST_FEATURE, row_json(figures, PACE_BEST_FEATURE));
    pool->exhausted |= !scores || !baselines;
    return pace_baseline_warning(pool, scores, baselines);
}

static pace_short_text count_at(const json_t *figures, const char *path) {
    return pace_format_integer(json_integer_value(pace_json_at(figures, path)));
}

/* The subject and verb of a sentence. */
static const char *events_have(pace_pool *pool, const json_t *figures, const char *path) {
    return pace_pool_format(pool, "%s %s", count_at(figures, path).text,
                            pace_json_number_at(figures, path) == 1 ? "event has" : "events have");
}

/* A table of some columns, with a row for each of those rankers that has a figure there. */
static void print_rows(FILE *out, pace_pool *pool, const json_t *figures, pace_range shown) {
    static const pace_terminal_layout layout = {
        .indent = 2, .gap = 1, .first_width = 24, .other_width = 10};
    pace_result_table table = {.pool = pool};
    for (pace_ranker ranker = 0; ranker <= PACE_RANKERS; ranker++) {
        const char *key = ranker < PACE_RANKERS ? pace_ranker_name(ranker) : PACE_BEST_FEATURE;
        bool has_any = ranker == PACE_BY_MODEL;
        pace_result_add_row(&table);
        pace_result_add_text(&table, "", pace_score_label(pool, key));
        for (int64_t i = shown.begin; i < shown.end; i++) {
            const json_t *figure = figure_at(figures, (size_t)i, key);
            has_any |= json_is_number(figure);
            pace_result_add_score(&table, columns[i].heading,
                                  json_is_number(figure) ? json_number_value(figure) : NAN);
        }
        if (!has_any)
            pace_result_drop_last_row(&table);
    }
    pace_result_write_terminal(out, pool, &table, &layout);
}

static void print_links(FILE *out, pace_pool *pool, const json_t *figures) {
    print_rows(out, pool, figures, (pace_range){0, LINK_COLUMNS});
    fprintf(out, "\n  The first four are AP beside one negative an event; %s a new node.\n",
            events_have(pool, figures, "new_nodes.events"));
    if (json_object_get(figures, "ranking"))
        fprintf(out, "  The last two rank %s events against %s %s destinations, which took %s.\n",
                count_at(figures, "ranking.events").text,
                json_object_get(figures, "new_destinations") ? "up to" : "all",
                count_at(figures, "ranking.destinations").text,
                pace_format_seconds(pace_json_number_at(figures, "ranking.seconds")).text);
    if (pace_json_number_at(figures, "new_destinations") > 0)
        fprintf(out,
                "  %s a new destination (%.1f%%): left out of AP, and missed in the ranking.\n",
                events_have(pool, figures, "new_destinations"),
                100 * pace_json_number_at(figures, "new_destination_share"));
    if (json_is_true(json_object_get(figures, "follows_state")))
        fputs("  Of the events before these, the last three baselines know only each node's "
              "latest.\n",
              out);
}

static void print_label(FILE *out, pace_pool *pool, const json_t *figures) {
    const json_t *model = pace_json_at(figures, "label.model");
    fputc('\n', out);
    if (!json_is_number(json_object_get(model, "label_ap"))) {
        fprintf(out, "  The label is not scored, since %s.\n",
                model ? "these events have only one of its two values"
                      : "none of these events has one");
        return;
    }
    print_rows(out, pool, figures, (pace_range){LINK_COLUMNS, PACE_COUNT(columns)});
    fprintf(out, "\n  %s a label, at a base rate of %.4f; recall is %.4f at 1%% alerts.\n",
            events_have(pool, figures, "label.events"),
            pace_json_number_at(model, "label_base_rate"),
            pace_json_number_at(model, "label_recall_at_1_percent"));
    const char *feature = pace_best_feature_phrase(pool, json_object_get(figures, "label"));
    if (feature)
        fprintf(out, "  The best single feature is %s.\n", feature);
}

static void print_table(FILE *out, pace_pool *pool, const void *figures) {
    const char *workload = pace_json_text_at(figures, "workload"),
               *split = pace_json_text_at(figures, "split");
    const char *warning =
        json_string_value(json_array_get(json_object_get(figures, "warnings"), 0));
    const bool is_dyglib = strcmp(pace_json_text_at(figures, "protocol"), "dyglib") == 0;
    if (warning) {
        pace_write_paragraph(out, "", pace_pool_format(pool, "%s.", warning));
        fputc('\n', out);
    }
    fprintf(out, "%s%s: %s %s events at batch %s%s\n\n", workload ? workload : "tgn",
            json_is_true(json_object_get(figures, "generated")) ? " (generated data)" : "",
            count_at(figures, "events").text, strcmp(split, "val") == 0 ? "validation" : split,
            count_at(figures, "batch").text, is_dyglib ? ", under DyGLib's protocol" : "");
    print_links(out, pool, figures);
    if (json_object_get(figures, "label"))
        print_label(out, pool, figures);
}

pace_status pace_figures_text(char **text, const json_t *figures, bool as_json, pace_error *error) {
    return pace_render(text, as_json ? pace_print_figures_json : print_table, figures, error);
}

/* An evaluation's metrics as text: a row for the model and for each baseline, and a column for each
 * kind of negative sampling. */
#include "inference/setup.h"
#include "inference/tgn/evaluation.h"
#include "io/json.h"
#include "io/result/table.h"

static const char *const rankers[PACE_RANKERS] = {"model", "pair seen before",
                                                  "pair's latest meeting", "EdgeBank"};

static const struct {
    const char *heading, *trial, *figure;
} columns[] = {
    {"random", "random", "ap"},       {"historical", "historical", "ap"},
    {"inductive", "inductive", "ap"}, {"new nodes", "new_nodes", "ap"},
    {"MRR", "ranking", "mrr"},        {"hits@10", "ranking", "hits_at_10"},
};

static pace_short_text count_at(const json_t *figures, const char *path) {
    return pace_format_integer(json_integer_value(pace_json_at(figures, path)));
}

static void add_row(pace_result_table *table, const json_t *figures, pace_ranker ranker) {
    pace_result_add_row(table);
    pace_result_add_text(table, "", rankers[ranker]);
    for (size_t i = 0; i < PACE_COUNT(columns); i++) {
        const json_t *trial = json_object_get(figures, columns[i].trial);
        const double figure = pace_json_number_at(json_object_get(trial, pace_ranker_name(ranker)),
                                                  columns[i].figure);
        pace_result_add_score(table, columns[i].heading, figure);
    }
}

static void print_table(FILE *out, pace_pool *pool, const void *figures) {
    static const pace_terminal_layout layout = {
        .indent = 2, .gap = 1, .first_width = 21, .other_width = 10};
    const char *workload = pace_json_text_at(figures, "workload");
    const bool is_dyglib = strcmp(pace_json_text_at(figures, "protocol"), "dyglib") == 0;
    fprintf(out, "%s%s: %s %s events at batch %s%s\n\n", workload ? workload : "tgn",
            json_is_true(json_object_get(figures, "generated")) ? " (generated data)" : "",
            count_at(figures, "historical.events").text,
            strcmp(pace_json_text_at(figures, "split"), "val") == 0 ? "validation" : "test",
            count_at(figures, "batch").text, is_dyglib ? ", under DyGLib's protocol" : "");
    pace_result_table table = {.pool = pool};
    for (pace_ranker ranker = 0; ranker < PACE_RANKERS; ranker++)
        if (json_object_get(json_object_get(figures, "historical"), pace_ranker_name(ranker)))
            add_row(&table, figures, ranker);
    pace_result_write_terminal(out, pool, &table, &layout);
    fprintf(out,
            "\n  The first four are AP beside one negative an event; %s events have a new node.\n",
            count_at(figures, "new_nodes.events").text);
    if (json_object_get(figures, "ranking"))
        fprintf(out, "  The last two rank %s events against all %s destinations, which took %s.\n",
                count_at(figures, "ranking.events").text,
                count_at(figures, "ranking.destinations").text,
                pace_format_seconds(pace_json_number_at(figures, "ranking.seconds")).text);
}

pace_status pace_figures_text(char **text, const json_t *figures, bool as_json, pace_error *error) {
    return pace_render(text, as_json ? pace_print_figures_json : print_table, figures, error);
}

/* An evaluation's figures as a table: a row a ranker, and a column a trial. */
#include "base/label.h"
#include "inference/tgn/evaluation.h"
#include "io/json.h"

static const char *const rankers[PACE_RANKERS] = {"model", "pair seen before",
                                                  "pair's latest meeting", "EdgeBank"};

static const struct {
    const char *heading, *trial, *figure;
} columns[] = {
    {"random", "random", "ap"},       {"historical", "historical", "ap"},
    {"inductive", "inductive", "ap"}, {"new nodes", "new_nodes", "ap"},
    {"MRR", "ranking", "mrr"},        {"hits@10", "ranking", "hits_at_10"},
};

static pace_label count_at(const json_t *figures, const char *path) {
    return pace_grouped(json_integer_value(pace_json_at(figures, path)));
}

static void print_row(FILE *out, const json_t *figures, pace_ranker ranker) {
    fprintf(out, "  %-21s", rankers[ranker]);
    for (size_t i = 0; i < PACE_COUNT(columns); i++) {
        const json_t *trial = json_object_get(figures, columns[i].trial);
        const json_t *figure =
            json_object_get(json_object_get(trial, pace_ranker_name(ranker)), columns[i].figure);
        if (figure)
            fprintf(out, " %10.4f", json_number_value(figure));
        else
            fprintf(out, " %10s", "-");
    }
    fputc('\n', out);
}

void pace_print_figures(FILE *out, const json_t *figures) {
    const char *workload = pace_json_text_at(figures, "workload");
    const bool is_dyglib = strcmp(pace_json_text_at(figures, "protocol"), "dyglib") == 0;
    fprintf(out, "%s%s: %s %s events at batch %s%s\n\n  %-21s", workload ? workload : "tgn",
            json_is_true(json_object_get(figures, "generated")) ? " (generated data)" : "",
            count_at(figures, "random.events").text,
            strcmp(pace_json_text_at(figures, "split"), "val") == 0 ? "validation" : "test",
            count_at(figures, "batch").text, is_dyglib ? ", under DyGLib's protocol" : "", "");
    for (size_t i = 0; i < PACE_COUNT(columns); i++)
        fprintf(out, " %10s", columns[i].heading);
    fputc('\n', out);
    for (pace_ranker ranker = 0; ranker < PACE_RANKERS; ranker++)
        if (json_object_get(json_object_get(figures, "random"), pace_ranker_name(ranker)))
            print_row(out, figures, ranker);
    fprintf(out,
            "\n  The first four are AP beside one negative an event; %s events have a new node.\n",
            count_at(figures, "new_nodes.events").text);
    if (json_object_get(figures, "ranking"))
        fprintf(out, "  The last two rank %s events against all %s destinations, which took %s.\n",
                count_at(figures, "ranking.events").text,
                count_at(figures, "ranking.destinations").text,
                pace_seconds_label(pace_json_number_at(figures, "ranking.seconds")).text);
}

/* The "lines" of `paceline serve`, and the tables "later", "asked", "candidates", "exclude" and
 * "nodes", put to a stored TGN. The input may bring a config.json of its own. */
#include "fuzz/fuzz.h"

#include "io/json.h"

#include <paceline/live.h>

enum { MAX_LINES = 24 };

static pace_live *open_live(void) {
    pace_live *live = NULL;
    const pace_live_options options = {sizeof options,
                                       .fresh = option("fresh"),
                                       .save_to = "saved",
                                       .node_features = pace_path_exists("nodes") ? "nodes" : NULL,
                                       .batch = option_number("batch", 0, 20),
                                       .threads = 1,
                                       .monitor = &fuzz_monitor,
                                       .max_lateness = option("lateness")};
    return accepts(pace_live_open(&live, ".", &options, &fuzz_error)) ? live : NULL;
}

/* A damaged state shows only in an event's score, once that event has been taken in. */
static bool is_lost(const char *message) {
    return strstr(message, "the model's answer is not a number") != NULL;
}

/* NULL if the run cannot answer at all. */
static const char *reply_to(pace_live *live, const char *text) {
    const pace_cell line = exact_copy(text);
    const char *reply = NULL;
    const int64_t before = pace_live_events(live);
    if (!accepts(pace_live_reply(&reply, live, line.text, (size_t)line.length, &fuzz_error)))
        return NULL;
    if (getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "%s\n", reply);
    json_t *answer = json_loads(reply, 0, NULL);
    expect(answer && !strpbrk(reply, "\r\n"));
    const int64_t added = pace_live_events(live) - before;
    const double probability = pace_json_number_at(answer, "probability");
    expect(json_integer_value(json_object_get(answer, "events")) == pace_live_events(live));
    expect(added == 0 || (added == 1 && (!json_object_get(answer, "error") || is_lost(reply))));
    expect(!(probability < 0 || probability > 1));
    json_decref(answer);
    return reply;
}

/* Questions, saves and refused lines leave no trace: a twin that never hears them agrees. */
static void check_lines(pace_live *live, pace_live *twin) {
    for (char **line = lines_of("lines", MAX_LINES); *line; line++) {
        const char *reply = reply_to(live, *line);
        if (twin && pace_live_events(live) > pace_live_events(twin))
            expect(strcmp(reply, reply_to(twin, *line)) == 0);
    }
}

typedef pace_status table_call(pace_live_table **out, pace_live *live,
                               const pace_live_request *request, pace_error *error);

static void check_table(pace_live *live, table_call *call, const char *path) {
    pace_live_table *table = NULL;
    const int64_t before = pace_live_events(live);
    const pace_live_list lists[] = {{sizeof *lists, "candidates"}, {sizeof *lists, "exclude"}};
    const pace_live_request request = {sizeof request,
                                       path,
                                       .no_update = option("ask"),
                                       .at = option("at"),
                                       .unmet = option("unmet"),
                                       .candidates =
                                           pace_path_exists("candidates") ? &lists[0] : NULL,
                                       .exclude = pace_path_exists("exclude") ? &lists[1] : NULL};
    if (!pace_path_exists(path) || !accepts(call(&table, live, &request, &fuzz_error))) {
        expect(pace_live_events(live) == before ||
               (pace_path_exists(path) && is_lost(fuzz_error.message)));
        return;
    }
    for (int64_t i = 0; i < table->rows * table->number_columns; i++)
        expect(isfinite(table->numbers[i]));
    if (accepts(pace_live_table_write(table, "answer", PACE_LIVE_JSON, &fuzz_error)))
        expect(is_json(contents_of("answer").text));
    if (accepts(pace_live_table_write(table, "answer", PACE_LIVE_CSV, &fuzz_error)))
        expect(is_utf8(contents_of("answer")));
    pace_live_table_free(table);
}

void fuzz_serve(void) {
    borrow_files("inference/format-1");
    pace_live *live = open_live(), *twin = live && option("twin") ? open_live() : NULL;
    if (!live)
        return;
    check_lines(live, twin);
    check_table(live, pace_live_predict, "later");
    check_table(live, pace_live_recommend, "asked");
    check_table(live, pace_live_embed, "asked");
    pace_live_free(live);
    pace_live_free(twin);
}

/* A run or a cache has settled how its log is read. schema-1/ is a run of the last release that
 * kept 11 and 11.0 apart, beside the scores that it gave. Its files must never be made anew. */
#include "payments.h"

#include "base/file.h"
#include "io/json.h"

#include <stdlib.h>

#define STORED SOURCE_DIR "/tests/inference/schema-1"

static void a_run_of_the_first_schema_keeps_its_scores(void **state) {
    (void)state;
    pace_live *live = open_live(STORED, (pace_live_options){0});
    pace_live_table *table = predict(live, STORED "/later.csv", false);
    char *text = read_bytes(STORED "/later-scores.txt", NULL), *at = text;
    assert_int_equal(table->rows, 20);
    for (int64_t row = 0; row < table->rows; row++)
        assert_near(table->numbers[row], strtod(at, &at), 1e-5);
    free(text);
    pace_live_table_free(table);

    /* It has 11 and 11.0, but only 12.0. */
    double scores[3];
    for (int i = 0; i < 3; i++) {
        char line[128];
        pace_live_free(live);
        live = open_live(STORED, (pace_live_options){0});
        snprintf(line, sizeof line, "{\"src\": 1, \"dst\": 2, \"time\": 999, \"shop_id\": %s}",
                 (const char *[]){"12.0", "12", "99"}[i]);
        reply_to(live, line);
        const json_t *reply = reply_to(live, "{\"src\": 1, \"dst\": 2, \"update\": false}");
        scores[i] = json_number_value(json_object_get(reply, "probability"));
    }
    assert_true(scores[0] == scores[1] && scores[0] != scores[2]);
    reply_to(live, NULL);
    pace_live_free(live);
}

static void a_run_of_the_first_schema_resumes(void **state) {
    (void)state;
    pace_error error;
    size_t size = 0;
    char *bytes = read_bytes(STORED "/checkpoint-3.safetensors", &size);
    assert_ok(pace_folder_make("resumed", &error));
    write_bytes("resumed/checkpoint-3.safetensors", bytes, size);
    free(bytes);
    const pace_train_options train = TRAIN(.out = "resumed", .resume = true);
    assert_fails(train_narrow(NULL, STORED "/events.csv", train,
                              TGN(.events = COLUMNS(.time_unit = "ms")), &error),
                 PACE_ERROR_USAGE, "cannot resume");
    pace_run *run = NULL;
    assert_ok(train_narrow(&run, STORED "/events.csv", train, TGN(0), &error));
    assert_near(number_at(run, "data.features"), 3, 0);
    assert_true(same_file("resumed", STORED, "config.json"));
    pace_run_free(run);
}

static void flags_must_agree_with_a_cache(void **state) {
    (void)state;
    pace_error error;
    const pace_train_options train = TRAIN(.out = "cached", .overwrite = true, .steps = 1);
    const pace_tgn_options first =
        TGN(.cache = "log.cache", .events = COLUMNS(.label = "luck", .val_fraction = 0.2));
    assert_ok(train_narrow(NULL, write_payments("log.csv", 0, 200), train, first, &error));
    const pace_tgn_options same =
        TGN(.events = COLUMNS(.source = "2", .time_unit = "s", .ignore = "id", .label = "luck",
                              .test_fraction = 0.15, .decimal = "point"));
    assert_ok(train_narrow(NULL, "log.cache", train, same, &error));
    const pace_tgn_options others[] = {
        TGN(.events = COLUMNS(.label = "fraud")),   TGN(.events = COLUMNS(.val_fraction = 0.15)),
        TGN(.events = COLUMNS(.ignore = "amount")), TGN(.events = COLUMNS(.time_unit = "ms")),
        TGN(.events = COLUMNS(.decimal = "comma")), TGN(.protocol = PACE_PROTOCOL_DYGLIB)};
    for (size_t i = 0; i < PACE_COUNT(others); i++)
        assert_fails(train_narrow(NULL, "log.cache", train, others[i], &error), PACE_ERROR_USAGE,
                     "give the table itself");
    const pace_tgn_options usual =
        TGN(.events = COLUMNS(.val_fraction = 0.15), .protocol = PACE_PROTOCOL_DYGLIB);
    assert_ok(train_narrow(NULL, "log.csv", train, usual, &error));
}

static void only_a_run_that_goes_on_may_lack_a_label(void **state) {
    (void)state;
    pace_error error;
    const pace_train_options train = TRAIN(.out = "labelled", .steps = 1);
    write_text("late.csv", "src,dst,time,y\n1,2,11,0\n1,3,12,0\n1,2,13,0\n1,3,14,0\n1,2,15,1\n");
    write_text("early.csv", "src,dst,time,y\n1,2,1,0\n1,3,2,1\n1,2,3,0\n1,3,4,0\n1,2,5,1\n");
    const pace_events_options *label = COLUMNS(.label = "y");
    assert_fails(train_narrow(NULL, "late.csv", train, TGN(.events = label, .cache = "y"), &error),
                 PACE_ERROR_INPUT, "cannot be learnt");
    assert_fails(train_narrow(NULL, "y", train, TGN(0), &error), PACE_ERROR_INPUT,
                 "cannot be learnt");
    assert_ok(train_narrow(NULL, "early.csv", train, TGN(.events = label), &error));
    assert_ok(train_narrow(NULL, "late.csv", TRAIN(.out = "onward", .steps = 1),
                           TGN(.events = label, .from = "labelled"), &error));
}

static void a_later_table_of_nodes_heeds_the_decimal_mark(void **state) {
    (void)state;
    pace_error error;
    write_text("few.csv", "src,dst,time\n1,2,1\n1,3,2\n1,2,3\n");
    const char *nodes = write_text("nodes.csv", "id,size\n1,1.5\n2,2.5\n3,4.5\n");
    assert_ok(train_narrow(NULL, "few.csv", TRAIN(.out = "sized", .steps = 1),
                           TGN(.node_features = nodes), &error));
    const pace_live_options options[] = {
        {.node_features = write_text("point.csv", "id,size\n1,3.125\n")},
        {.node_features = write_text("comma.csv", "id,size\n1,\"3,125\"\n"), .decimal = "comma"}};
    double scores[2];
    for (int i = 0; i < 2; i++) {
        pace_live *live = open_live("sized", options[i]);
        const json_t *reply = reply_to(live, "{\"src\": 1, \"dst\": 2, \"update\": false}");
        scores[i] = pace_json_number_at(reply, "probability");
        pace_live_free(live);
    }
    assert_near(scores[1], scores[0], 0);
    reply_to(NULL, NULL);
}

static void rows_to_recommend_for_are_read_in_their_unit(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live(STORED, (pace_live_options){0});
    const pace_live_request requests[] = {
        {.data = write_text("s.csv", "src,time\n1,600\n")},
        {.data = write_text("ms.csv", "src,time (ms)\n1,600000\n")},
        {.data = write_text("flag.csv", "src,time\n1,10\n"), .events = COLUMNS(.time_unit = "min")},
        {.data = write_text("ids.csv", "src\n1\n"),
         .events = COLUMNS(.time_unit = "min"),
         .at = "10"}};
    float first = 0;
    for (size_t i = 0; i < PACE_COUNT(requests); i++) {
        pace_live_request request = requests[i];
        pace_live_table *table = NULL;
        request.size = sizeof request;
        assert_ok(pace_live_recommend(&table, live, &request, &error));
        first = i == 0 ? table->numbers[1] : first;
        assert_near(table->numbers[1], first, 0);
        pace_live_table_free(table);
    }
    pace_live_free(live);
}

static void a_blank_row_gets_a_blank_score(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live(STORED, (pace_live_options){0});
    pace_live_table *plain =
        predict(live, write_text("plain.csv", "src,dst,time\n1,2,301\n3,4,300\n"), true);
    pace_live_table *gapped =
        predict(live, write_text("gapped.csv", "src,dst,time\n,,\n1,2,301\n\n3,4,300\n"), true);
    assert_int_equal(gapped->rows, 4);
    for (int64_t row = 0; row < plain->rows; row++)
        assert_true(isnan(gapped->numbers[2 * row]) &&
                    gapped->numbers[2 * row + 1] == plain->numbers[row]);
    assert_ok(pace_live_table_write(gapped, "scores.csv", PACE_LIVE_CSV, &error));
    char *text = read_bytes("scores.csv", NULL);
    assert_contains(text, "probability\n,,,\n1,2,301,0.");
    free(text);
    pace_live_table_free(plain);
    pace_live_table_free(gapped);
    pace_live_free(live);
}

static void a_line_to_an_empty_graph_is_read_as_the_log_was(void **state) {
    (void)state;
    pace_error error;
    write_text("ms.csv", "src,dst,time\n1,2,1700000000000\n1,3,1700000001000\n1,2,1700000002000\n");
    assert_ok(train_narrow(NULL, "ms.csv", TRAIN(.out = "unix", .steps = 1), TGN(0), &error));
    pace_live *live = open_live("unix", (pace_live_options){.fresh = true});
    const json_t *reply = reply_to(live, "{\"src\": 1, \"dst\": 1.2e18, \"time\": 1700000000}");
    assert_contains(pace_json_text_at(reply, "error"), "has lost digits");
    reply_to(live, "{\"src\": 1, \"dst\": 2, \"time\": 1700000000}");
    assert_string_equal(pace_json_text_at(reply_to(live, "{\"op\": \"status\"}"), "last.time"),
                        "1700000000000");
    reply_to(live, NULL);
    pace_live_free(live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_of_the_first_schema_keeps_its_scores),
        cmocka_unit_test(a_run_of_the_first_schema_resumes),
        cmocka_unit_test(flags_must_agree_with_a_cache),
        cmocka_unit_test(only_a_run_that_goes_on_may_lack_a_label),
        cmocka_unit_test(a_later_table_of_nodes_heeds_the_decimal_mark),
        cmocka_unit_test(rows_to_recommend_for_are_read_in_their_unit),
        cmocka_unit_test(a_blank_row_gets_a_blank_score),
        cmocka_unit_test(a_line_to_an_empty_graph_is_read_as_the_log_was),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

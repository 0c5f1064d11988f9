/* The lines of `paceline serve`. */
#include "payments.h"

#include "data/events/receipts.h"
#include "io/json.h"

#include <stdio.h>

#define REST "\"amount\": 5, \"channel\": \"web\"}"

static void bad_lines_get_a_reason_and_change_nothing(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"{\"payer\": ", "bad", "no JSON"},
        {"\xFF\"", "bad", "no JSON"},
        {"[1]", "bad", "no JSON object"},
        {"{\"op\": \"sing\"}", "bad", "\"op\" can be"},
        {"{\"payer\": \"x\", \"payee\": \"y\", " REST, "bad", "no \"time\""},
        {"{\"payer\": \"x\", \"time\": 1710000000, " REST, "bad", "no \"destination\""},
        {"{\"payer\": \"x\", \"payee\": \" \", \"time\": 1710000000, " REST, "bad", "is blank"},
        {"{\"payer\": \"x\", \"payee\": [], \"time\": 1710000000, " REST, "bad",
         "string or a number"},
        {"{\"payer\": \"x\", \"payee\": \"y\", \"time\": \"soon\", " REST, "bad", "\"soon\""},
        {"{\"payer\": \"x\", \"payee\": \"y\", \"time\": \"01/02/2030\", " REST, "bad",
         "month first"},
        {"{\"payer\": \"x\", \"payee\": \"y\", \"time\": 1700000000, " REST, "late", "older"},
        {"{\"payer\": \"x\", \"payee\": \"y\", \"time\": 1710000000}", "bad", "no \"amount\""},
        {"{\"src\": 1, \"dst\": 2, \"time\": 1710000000, \"features\": [1]}", "bad",
         "has 1 values"},
        {"{\"src\": 1, \"dst\": 2, \"time\": 1710000000, \"features\": [\"a\", 1]}", "bad",
         "not a number"},
        {"{\"src\": 1, \"dst\": 2, \"time\": 1710000000, \"features\": [1e99, 1]}", "bad",
         "too large"},
        {"{\"src\": 1, \"dst\": 2, \"time\": 1710000000, \"update\": 0, " REST, "bad",
         "true or false"},
        {"{\"op\": \"recommend\", \"source\": \"n1\", \"top\": 0}", "bad", "\"top\""},
        {"{\"op\": \"recommend\", \"source\": \"n1\", \"time\": 1700000000}", "late", "older"},
        {"{\"op\": \"embed\"}", "bad", "no \"source\" or \"node\""},
        {"{\"op\": \"recommend\", \"src\": 1, \"exclude\": 4}", "bad", "a list of ids"},
        {"{\"op\": \"recommend\", \"src\": 1, \"unmeet\": true}", "bad", "mean \"unmet\"?"},
        {"{\"src\": 1, \"dst\": 2, \"time\": 1710000000, \"updaet\": false, " REST, "bad",
         "mean \"update\"?"},
        {"{\"src\": 1, \"dst\": 2, \"time\": 1710000000, \"top\": 3, " REST, "bad",
         "\"top\" is unknown"},
        {"{\"src\": 1, \"dst\": 2, \"features\": {\"Amount\": 1}}", "bad", "mean \"amount\"?"},
    };
    pace_live *live = open_live("run", (pace_live_options){0});
    const double nodes = pace_json_number_at(reply_to(live, "{\"op\": \"status\"}"), "nodes");
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const json_t *reply = reply_to(live, cases[i][0]);
        require(json_object_get(reply, "error"), "%s was taken", cases[i][0]);
        assert_contains(pace_json_text_at(reply, "error"), cases[i][2]);
        assert_string_equal(pace_json_text_at(reply, "kind"), cases[i][1]);
        assert_near(pace_json_number_at(reply, "events"), TRAINED, 0);
    }
    assert_near(pace_json_number_at(reply_to(live, "{\"op\": \"status\"}"), "nodes"), nodes, 0);
    assert_near(pace_json_number_at(reply_to(live, payment_line(TRAINED)), "events"), TRAINED + 1,
                0);
    pace_live_free(live);
}

static void an_event_may_be_spelled_in_many_ways(void **state) {
    (void)state;
    static const char *const spellings[] = {
        "\"payer\": \"n1\", \"payee\": \"12\", \"time\": 1710000000.25, \"luck\": 1, " REST,
        "\"source\": \"n1\", \"destination\": 12, \"time\": 1710000000250, \"features\": [5.0, "
        "\"web\"]}",
        "\"src\": \" n1\", \"dst\": 12.0, \"timestamp\": \"2024-03-09T17:00:00.25+01:00\", "
        "\"features\": {\"channel\": \"web\", \"amount\": \"5\"}}\r",
    };
    pace_live *live = open_live("run", (pace_live_options){0});
    reply_to(live, "{\"src\": 12, \"dst\": \"n1\", \"time\": 1709999999, " REST);
    double first = 0;
    for (size_t i = 0; i < PACE_COUNT(spellings); i++) {
        char line[256];
        snprintf(line, sizeof line, "%s{\"id\": [\"a\", 1], \"update\": false, %s",
                 i == 1 ? "\xEF\xBB\xBF" : "", spellings[i]);
        const json_t *reply = reply_to(live, line);
        const double score = pace_json_number_at(reply, "probability") +
                             pace_json_number_at(reply, "label_probability");
        first = i == 0 ? score : first;
        assert_near(score, first, 0);
        assert_int_equal(json_array_size(json_object_get(reply, "id")), 2);
    }
    assert_int_equal(pace_live_events(live), TRAINED + 1);
    pace_live_free(live);
}

static void a_snapshot_says_which_event_it_holds_last(void **state) {
    (void)state;
    pace_live *live = open_live("run", (pace_live_options){.save_to = "snapshot"});
    reply_to(live,
             "{\"id\": \"k9\", \"src\": \"a\\\"b\", \"dst\": 7, \"time\": 1710000000.5, " REST);
    assert_string_equal(pace_json_text_at(reply_to(live, "{\"op\": \"save\"}"), "saved"),
                        "snapshot");
    pace_live_free(live);

    live = open_live("run", (pace_live_options){.state = "snapshot", .save_to = "absent/state"});
    const json_t *status = reply_to(live, "{\"op\": \"status\"}");
    assert_near(pace_json_number_at(status, "events"), TRAINED + 1, 0);
    assert_string_equal(pace_json_text_at(status, "last.id"), "k9");
    assert_string_equal(pace_json_text_at(status, "last.source"), "a\"b");
    assert_string_equal(pace_json_text_at(status, "last.time"), "1710000000.5");
    assert_string_equal(pace_json_text_at(reply_to(live, "{\"op\": \"save\"}"), "kind"), "failed");
    const json_t *reply = reply_to(live, "{\"op\": \"recommend\", \"payer\": \"n1\", \"top\": 3}");
    assert_int_equal(json_array_size(json_object_get(reply, "recommendations")), 3);
    assert_null(json_object_get(reply, "new_source"));
    assert_non_null(json_object_get(reply_to(live, "{\"op\": \"recommend\", \"payer\": \"N1\"}"),
                                    "new_source"));
    reply = reply_to(live, "{\"op\": \"embed\", \"node\": 7}");
    assert_int_equal(json_array_size(json_object_get(reply, "embedding")), 8);
    pace_live_free(live);
    reply_to(NULL, NULL);
}

static void a_retry_is_taken_in_once(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live("run", (pace_live_options){0});
    json_auto_t *first = json_deep_copy(reply_to(live, payment_line(TRAINED)));
    for (int i = 1; i < 30; i++)
        reply_to(live, payment_line(TRAINED + i));
    for (int restarted = 0; restarted < 2; restarted++) {
        const json_t *reply = reply_to(live, payment_line(TRAINED));
        assert_true(json_is_true(json_object_get(reply, "repeated")));
        for (const char *const *key =
                 (const char *const[]){"probability", "label_probability", NULL};
             *key; key++)
            assert_true(json_equal(json_object_get(reply, *key), json_object_get(first, *key)));
        for (const char *const *key = (const char *const[]){"payee", "time", "amount", NULL}; *key;
             key++) {
            json_auto_t *other = json_loads(payment_line(TRAINED), 0, NULL);
            json_object_set_new(other, *key, json_integer(1710000000));
            char *line = json_dumps(other, 0);
            assert_contains(pace_json_text_at(reply_to(live, line), "error"), "a different event");
            free(line);
        }
        assert_int_equal(pace_live_events(live), TRAINED + 30);
        assert_ok(pace_live_save(live, "retried", &error));
        pace_live_free(live);
        live = open_live("run", (pace_live_options){.state = "retried"});
    }
    pace_live_free(live);
    reply_to(NULL, NULL);
}

static void only_the_latest_ids_are_remembered(void **state) {
    (void)state;
    enum { EXTRA = 1234, STEP = 1024 }; /* so that ids share their chains */
    pace_error error;
    pace_receipts receipts = {0};
    assert_ok(pace_receipts_prepare(&receipts, &error));
    for (uint64_t i = 0; i < PACE_MAX_RECEIPTS + EXTRA; i++)
        pace_receipts_add(&receipts, (pace_receipt){STEP * i, .key = i});
    for (uint64_t i = 0; i < 2 * EXTRA; i++) {
        const pace_receipt *found = pace_receipts_find(&receipts, STEP * i);
        assert_true(i < EXTRA ? !found : found && found->key == i);
    }
    pace_receipts_free(&receipts);
}

static void an_empty_graph_of_dates_takes_unix_times(void **state) {
    (void)state;
    pace_error error;
    FILE *file = fopen("dated.csv", "w");
    fputs("src,dst,time\n", file);
    for (int i = 0; i < 28; i++)
        fprintf(file, "%d,%d,2024-01-%02d\n", i % 3, i % 5, 1 + i);
    fclose(file);
    assert_ok(train_narrow(NULL, "dated.csv", TRAIN(.out = "dated"), TGN(0), &error));
    pace_live *live = open_live("dated", (pace_live_options){.fresh = true});
    assert_null(
        json_object_get(reply_to(live, "{\"src\": 1, \"dst\": 2, \"time\": 1709251200}"), "error"));
    assert_string_equal(pace_json_text_at(reply_to(live, "{\"op\": \"status\"}"), "last.time"),
                        "2024-03-01T00:00:00Z");
    pace_live_free(live);
    reply_to(NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_lines_get_a_reason_and_change_nothing),
        cmocka_unit_test(an_event_may_be_spelled_in_many_ways),
        cmocka_unit_test(a_snapshot_says_which_event_it_holds_last),
        cmocka_unit_test(a_retry_is_taken_in_once),
        cmocka_unit_test(only_the_latest_ids_are_remembered),
        cmocka_unit_test(an_empty_graph_of_dates_takes_unix_times),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

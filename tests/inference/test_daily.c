/* A TGN from day to day: events that come late, and training on days that were saved. */
#include "payments.h"

#include "inference/tgn/lateness.h"
#include "io/json.h"

#include <stdio.h>

#define REQUEST(...) (&(pace_live_request){.size = sizeof(pace_live_request), __VA_ARGS__})

#define WITH_DELAY TGN(.events = COLUMNS(.label = "fraud", .ignore = "luck"), .label_delay = "9s")

enum { START = FIRST_TIME + 100000, COUNT = 130 }; /* of a stream with an event a second */

/* Event `index` of that stream, with the nodes and features of the payment `like`. */
static const json_t *send_event(pace_live *live, int index, int like, bool takes_in) {
    char line[256];
    const payment p = payment_at(like);
    snprintf(line, sizeof line,
             "{\"src\": \"n%d\", \"dst\": \"n%d\", \"time\": %d, \"features\": [%.2f, \"%s\"], "
             "\"fraud\": %d, \"update\": %s}",
             p.payer % 5, p.payee % 9, START + index, p.amount, p.channel, p.luck,
             takes_in ? "true" : "false");
    return reply_to(live, line);
}

static double score_of(pace_live *live, int index, int like, bool takes_in) {
    const json_t *reply = send_event(live, index, like, takes_in);
    require(!json_object_get(reply, "error"), "%s", pace_json_text_at(reply, "error"));
    return pace_json_number_at(reply, "probability") +
           pace_json_number_at(reply, "label_probability");
}

static const char *write_events(const int *indices, int count) {
    FILE *file = fopen("events.csv", "w");
    fputs("payer,payee,time,amount,channel,fraud\n", file);
    for (int i = 0; i < count; i++) {
        const payment p = payment_at(indices[i]);
        fprintf(file, "n%d,n%d,%d,%.2f,%s,%d\n", p.payer % 5, p.payee % 9, START + indices[i],
                p.amount, p.channel, p.luck);
    }
    fclose(file);
    return "events.csv";
}

static pace_live *restart(pace_live *live, pace_live_options options) {
    pace_error error;
    remove("restart");
    assert_ok(pace_live_save(live, "restart", &error));
    pace_live_free(live);
    options.state = "restart";
    return open_live("run", options);
}

static void assert_same_states(pace_live *one, pace_live *other) {
    assert_int_equal(pace_live_events(one), pace_live_events(other));
    for (int i = COUNT; i < COUNT + 60; i++)
        assert_near(score_of(one, i, i, true), score_of(other, i, i, true), 0);
    pace_live_free(one);
    pace_live_free(other);
    reply_to(NULL, NULL);
}

/* Memory changes at every fiftieth event, so the late one lands before, at and after a change. */
static void nothing_at_or_after_a_late_event_reaches_its_score(void **state) {
    (void)state;
    for (int late = 48; late <= 51; late++) {
        double expected = 0;
        for (int later = 0; later <= 60; later += 20) {
            pace_live *live = open_live("run", (pace_live_options){0});
            for (int i = 0; i < late; i++)
                score_of(live, i, i, true);
            for (int i = 0; i < later; i++) /* other events each time, three of its own time */
                score_of(live, late + (i < 3 ? 0 : i - 2), i % 4 ? 100 * later + i : late, true);
            live = later == 40 ? restart(live, (pace_live_options){0}) : live;
            const double asked = score_of(live, late, late, false);
            expected = later == 0 ? asked : expected;
            assert_near(asked, expected, 0);
            assert_near(score_of(live, late, late, true), expected, 0);
            pace_live_free(live);
        }
    }
    reply_to(NULL, NULL);
}

static void late_events_leave_the_state_of_an_ordered_stream(void **state) {
    (void)state;
    const pace_live_options options = {.batch = 7};
    pace_live *ordered = open_live("run", options), *mixed = open_live("run", options);
    for (int i = 0; i < COUNT; i++) {
        const int other = i / 13 * 13 + (5 * i + 3) % 13;
        score_of(ordered, i, i, true);
        score_of(mixed, other, other, true);
        if (i % 11 == 0)
            score_of(mixed, other, i, false);
        if (i % 29 == 0)
            mixed->compact_at = 0;
        mixed = i % 40 == 20 ? restart(mixed, options) : mixed;
    }
    assert_same_states(ordered, mixed);
}

static bool stop_at_third(void *context, const pace_progress *progress) {
    return !*(bool *)context || strcmp(progress->stage, "scoring") != 0 || progress->done < 2;
}

static void a_file_may_begin_with_late_events(void **state) {
    (void)state;
    pace_error error;
    bool stops = true;
    const pace_monitor monitor = {.progress = stop_at_third, .context = &stops};
    static const int second[] = {126, 75, 100, 127, 99, 128, 129}, repeated[] = {120, 140};
    int first[COUNT], count = 0;
    double expected[COUNT];
    pace_live *ordered = open_live("run", (pace_live_options){0});
    for (int i = 0; i < COUNT; i++) {
        expected[i] = score_of(ordered, i, i, true);
        if (i < 126 && i != 75 && i != 99 && i != 100)
            first[count++] = i;
    }
    pace_live *live = open_live("run", (pace_live_options){0});
    pace_live_table_free(predict(live, write_events(first, count), false));
    live = restart(live, (pace_live_options){.monitor = &monitor});
    pace_live_table *table = NULL;
    assert_fails(pace_live_predict(&table, live, REQUEST(write_events(repeated, 2)), &error),
                 PACE_ERROR_INPUT, "already: 1 of 2");
    assert_int_equal(pace_live_predict(&table, live, REQUEST(write_events(second, 7)), &error),
                     PACE_INTERRUPTED);
    stops = false;
    table = predict(live, "events.csv", true);
    assert_near(table->numbers[2] + table->numbers[3], expected[75], 2e-7);
    pace_live_table_free(table);
    table = predict(live, "events.csv", false);
    for (int row = 0; row < 7; row++)
        assert_near(table->numbers[2 * row] + table->numbers[2 * row + 1], expected[second[row]],
                    2e-7);
    pace_live_table_free(table);
    assert_same_states(ordered, live);
}

static void the_window_has_its_limits(void **state) {
    (void)state;
    static const struct {
        const char *window;
        int earliest;
    } cases[] = {{NULL, 100 - 60}, {"0", 100}, {"1.5min", 100 - 90}, {"9d", -100000 + 17100}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_live *live = open_live("run", (pace_live_options){.max_lateness = cases[i].window});
        for (int index = 0; index <= 100; index += 5)
            score_of(live, index, index, true);
        const json_t *reply = send_event(live, cases[i].earliest - 1, 0, true);
        assert_string_equal(pace_json_text_at(reply, "kind"), "late");
        score_of(live, cases[i].earliest, 0, true);
        pace_live_free(live);
    }
    reply_to(NULL, NULL);

    pace_live *live = open_live("run", (pace_live_options){.max_lateness = "9d"});
    write_payments("many.csv", TRAINED, TRAINED + PACE_WINDOW_EVENTS + 500);
    pace_live_table_free(predict(live, "many.csv", false));
    assert_in_range(pace_lateness_earliest(live) / PACE_SECOND, payment_at(TRAINED + 400).time,
                    payment_at(TRAINED + 500).time);
    pace_live_free(live);
}

static void save_payments(const char *run, const char *into, int64_t first, int64_t end) {
    pace_error error;
    pace_live *live = open_live(run, (pace_live_options){0});
    pace_live_table_free(predict(live, write_payments("day.csv", first, end), false));
    assert_ok(pace_live_save_run(live, into, false, &error));
    pace_live_free(live);
}

static pace_status go_on(const char *from, const char *out, int64_t first, int64_t end,
                         pace_error *error) {
    return train_narrow(NULL, write_payments("days.csv", first, end),
                        TRAIN(.out = out, .epochs = 1, .overwrite = true), TGN(.from = from),
                        error);
}

static void saved_days_are_trained_on_as_if_they_were_new(void **state) {
    (void)state;
    enum { MIDDLE = TRAINED + 205, END = TRAINED + 400 };
    pace_error error;
    assert_ok(go_on("run", "unsaved", TRAINED, END, &error));
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "own"), WITH_DELAY, &error));
    for (const char *const *run = (const char *const[]){"own", "copy", NULL}; *run; run++) {
        save_payments(strcmp(*run, "own") == 0 ? "own" : "run", *run, TRAINED, MIDDLE);
        save_payments(*run, *run, MIDDLE, END - 20);
        assert_ok(go_on(*run, "saved", TRAINED, END, &error));
        assert_true(same_file("saved", "unsaved", "model.safetensors"));
        assert_true(same_file("saved", "unsaved", "scores.csv"));
    }
    pace_live *live = open_live("saved", (pace_live_options){0});
    assert_int_equal(pace_live_events(live), END);
    pace_live_free(live);

    assert_fails(go_on("own", "part", TRAINED, MIDDLE, &error), PACE_ERROR_INPUT,
                 "lacks at least 175");
    assert_fails(go_on("own", "part", MIDDLE, END + 400, &error), PACE_ERROR_INPUT,
                 "lacks at least");
    assert_fails(go_on("own", "part", TRAINED - 99, END, &error), PACE_ERROR_INPUT, "older than");
    assert_ok(go_on("own", "newer", END - 20, END + 200, &error));

    /* New weights cannot go on from the old ones' state. */
    assert_ok(train_narrow(NULL, write_payments("all.csv", 0, END),
                           TRAIN(.out = "own", .steps = 1, .overwrite = true), TGN(0), &error));
    assert_false(pace_path_exists("own/" PACE_TRAINED_STATE_FILE));
}

static const char *write_dates(int first, int end) {
    FILE *file = fopen("dates.csv", "w");
    fputs("src,dst,time\n", file);
    for (int i = first; i < end; i++)
        fprintf(file, "%d,%d,2024-01-%02d\n", i % 7, i % 5, 1 + i / 12);
    fclose(file);
    return "dates.csv";
}

static void a_saved_file_of_one_date_counts_once(void **state) {
    (void)state;
    pace_error error;
    assert_ok(train_narrow(NULL, write_dates(0, 120), TRAIN(.out = "dated"), TGN(0), &error));
    pace_live *live = open_live("dated", (pace_live_options){0});
    pace_live_table_free(predict(live, write_dates(120, 132), false));
    assert_ok(pace_live_save(live, NULL, &error));
    pace_live_free(live);
    assert_ok(train_narrow(NULL, write_dates(120, 168), TRAIN(.out = "redated"),
                           TGN(.from = "dated"), &error));
    live = open_live("redated", (pace_live_options){0});
    assert_int_equal(pace_live_events(live), 168);
    pace_live_free(live);
}

static void a_final_fit_uses_all_events(void **state) {
    (void)state;
    pace_error error;
    const pace_events_options *all = COLUMNS(.val_fraction = PACE_OFF, .test_fraction = PACE_OFF);
    const pace_train_options endless = {sizeof endless, "endless"};
    const pace_tgn_options small = {sizeof small, 6, 6, 8, 3, .events = all};
    pace_run *run = NULL;
    assert_fails(pace_train_tgn(&run, "trained.csv", &endless, &small, &error), PACE_ERROR_USAGE,
                 "give --epochs");
    write_payments("more.csv", TRAINED, TRAINED + 300);
    for (int i = 0; i < 4; i++) {
        const bool goes_on = i / 2, validates = i % 2;
        const pace_tgn_options tgn = {.from = goes_on ? "run" : NULL,
                                      .events =
                                          validates ? COLUMNS(.test_fraction = PACE_OFF) : all};
        char *text = NULL;
        assert_ok(train_narrow(&run, goes_on ? "more.csv" : "trained.csv",
                               TRAIN(.out = "final", .overwrite = true), tgn, &error));
        assert_near(number_at(run, "data.train_rows") +
                        (validates ? number_at(run, "data.val_rows") : 0),
                    goes_on ? 300 : TRAINED, 0);
        assert_ok(pace_run_summary(&text, run, &error));
        assert_true(!strstr(text, "nan") && !strstr(text, "test AP"));
        assert_contains(text, validates ? "with validation" : "epoch 2 of 2, without validation");
        pace_text_free(text);
        pace_run_free(run);

        pace_evaluate_options options = {sizeof options, .ranked = PACE_OFF, .threads = 1};
        assert_fails(pace_evaluate_tgn(&text, "final", &options, &error), PACE_ERROR_USAGE,
                     "no test events");
        options.validation = true;
        text = NULL;
        assert_int_equal(pace_evaluate_tgn(&text, "final", &options, &error),
                         validates ? PACE_OK : PACE_ERROR_USAGE);
        pace_text_free(text);
        pace_live *live = open_live("final", (pace_live_options){0});
        assert_int_equal(pace_live_events(live), TRAINED + 300 * goes_on);
        score_of(live, 0, 0, true);
        pace_live_free(live);
    }
    reply_to(NULL, NULL);

    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "whole"), TGN(.events = all), &error));
    for (int epochs = 1; epochs <= 2; epochs++)
        assert_ok(train_narrow(NULL, "trained.csv",
                               TRAIN(.out = "parts", .epochs = epochs, .resume = true),
                               TGN(.events = all, .cache = "all.cache"), &error));
    assert_true(same_file("whole", "parts", "model.safetensors"));
}

/* Labels fall due within the window of lateness. */
static int train_with_delay(void **state) {
    pace_error error;
    if (enter_scratch(state) != 0)
        return -1;
    assert_ok(train_narrow(NULL, write_payments("trained.csv", 0, TRAINED), TRAIN(.out = "run"),
                           WITH_DELAY, &error));
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_at_or_after_a_late_event_reaches_its_score),
        cmocka_unit_test(late_events_leave_the_state_of_an_ordered_stream),
        cmocka_unit_test(a_file_may_begin_with_late_events),
        cmocka_unit_test(the_window_has_its_limits),
        cmocka_unit_test(saved_days_are_trained_on_as_if_they_were_new),
        cmocka_unit_test(a_saved_file_of_one_date_counts_once),
        cmocka_unit_test(a_final_fit_uses_all_events),
    };
    return cmocka_run_group_tests(tests, train_with_delay, leave_scratch);
}

/* Labels that come with their events, before they are due, and after. */
#include "payments.h"

#include "base/memory.h"
#include "io/json.h"

#include <stdio.h>

#define REQUEST(...) (&(pace_live_request){.size = sizeof(pace_live_request), __VA_ARGS__})

/* The delay is ten times, or 70 events. */
enum { MIDDLE = TRAINED + 300, END = MIDDLE + 100, DAY = 86400 };

/* One step leaves a head that still reacts to all of its inputs. */
static int train_with_delay(void **state) {
    pace_error error;
    if (enter_scratch(state) != 0)
        return -1;
    assert_ok(train_narrow(
        NULL, write_payments("trained.csv", 0, TRAINED), TRAIN(.out = "run", .steps = 1),
        TGN(.events = COLUMNS(.label = "luck", .ignore = "fraud"), .label_delay = "10min"),
        &error));
    return 0;
}

static const char *write_unlabelled(int64_t first, int64_t end) {
    FILE *file = fopen("unlabelled.csv", "w");
    fputs("payer,payee,time,amount,channel\n", file);
    for (int64_t i = first; i < end; i++) {
        const payment p = payment_at(i);
        fprintf(file, "n%d,n%d,%lld,%.2f,%s\n", p.payer, p.payee, (long long)p.time, p.amount,
                p.channel);
    }
    fclose(file);
    return "unlabelled.csv";
}

static const json_t *send_payment(pace_live *live, int64_t index, const char *key) {
    char line[300];
    const char *plain = payment_line(index);
    if (!key)
        return reply_to(live, plain);
    snprintf(line, sizeof line, "{\"%s\": %d, %s", key, payment_at(index).luck, plain + 1);
    return reply_to(live, line);
}

static const json_t *send_label(pace_live *live, int64_t id, bool label) {
    char line[128];
    snprintf(line, sizeof line, "{\"op\": \"label\", \"id\": %lld, \"label\": %s}", (long long)id,
             label ? "true" : "false");
    return reply_to(live, line);
}

static pace_live *restart(pace_live *live, const char *lateness) {
    pace_error error;
    remove("restart");
    assert_ok(pace_live_save(live, "restart", &error));
    pace_live_free(live);
    return open_live("run", (pace_live_options){.state = "restart", .max_lateness = lateness});
}

/* The largest difference in the next events' label scores from those of a state that got each label
 * with its event. It frees `live`. */
static double distance(pace_live *live) {
    pace_live *prompt = open_live("run", (pace_live_options){0});
    pace_live_table_free(predict(prompt, write_payments("prompt.csv", TRAINED, MIDDLE), false));
    pace_live_table *expected = predict(prompt, write_payments("next.csv", MIDDLE, END), false);
    pace_live_table *found = predict(live, "next.csv", false);
    double most = 0;
    for (int64_t i = 0; i < 2 * found->rows; i++)
        most = fmax(most, fabsf(found->numbers[i] - expected->numbers[i]));
    pace_live_table_free(expected);
    pace_live_table_free(found);
    pace_live_free(prompt);
    pace_live_free(live);
    reply_to(NULL, NULL);
    return most;
}

/* The first payment for which some positive label was due at the time before. */
static int64_t first_to_know(void) {
    for (int64_t i = TRAINED;; i++) {
        const payment p = payment_at(i);
        for (int64_t j = TRAINED; payment_at(j).time + 600 <= p.time - TIME_STEP; j++)
            if (payment_at(j).luck)
                return i;
    }
}

static void a_label_that_comes_with_its_event_is_hidden_until_due(void **state) {
    (void)state;
    pace_live *lives[] = {open_live("run", (pace_live_options){0}),
                          open_live("run", (pace_live_options){0})};
    pace_live_table *blind = predict(lives[0], write_unlabelled(TRAINED, MIDDLE), false);
    int64_t first_change = MIDDLE;
    for (int64_t i = TRAINED; i < MIDDLE; i++) {
        const json_t *reply = send_payment(lives[1], i, i % 2 ? "luck" : "label");
        if (fabs(pace_json_number_at(reply, "label_probability") -
                 blind->numbers[2 * (i - TRAINED) + 1]) > 1e-7)
            first_change = pace_min(first_change, i);
    }
    assert_int_equal(first_change, first_to_know());
    pace_live_table_free(blind);
    assert_true(distance(lives[0]) > 1e-3);
    assert_near(distance(lives[1]), 0, 0);
}

/* The window of lateness is shorter and longer than the delay. */
static void labels_by_id_count_once(void **state) {
    (void)state;
    for (int lag = 20; lag <= 120; lag += 100) {
        for (const char *const *window = (const char *const[]){"60s", "1h", NULL}; *window;
             window++) {
            pace_live *live = open_live("run", (pace_live_options){.max_lateness = *window});
            for (int64_t i = TRAINED; i < MIDDLE + lag; i++) {
                if (i < MIDDLE)
                    send_payment(live, i, NULL);
                if (i == TRAINED + 150)
                    live = restart(live, *window);
                for (int again = 0; again < 2 && i - lag >= TRAINED; again++)
                    assert_near(
                        pace_json_number_at(send_label(live, i - lag, payment_at(i - lag).luck),
                                            "labelled"),
                        !again, 0);
            }
            assert_near(distance(live), 0, lag == 20 ? 0 : 1e-5);
        }
    }
}

static void a_positive_label_can_be_taken_back_after_it_was_counted(void **state) {
    (void)state;
    int64_t wrong = TRAINED + 150;
    while (payment_at(wrong).luck)
        wrong++;
    for (int takes_back = 0; takes_back < 2; takes_back++) {
        pace_live *live = open_live("run", (pace_live_options){0});
        for (int64_t i = TRAINED; i < MIDDLE; i++) {
            send_payment(live, i, "luck");
            if (i == wrong)
                send_label(live, wrong, true);
        }
        if (takes_back)
            assert_near(pace_json_number_at(send_label(live, wrong, false), "labelled"), 1, 0);
        assert_true(takes_back ? distance(live) < 1e-5 : distance(live) > 1e-4);
    }
}

static void a_retry_adds_a_positive_label_and_takes_none_back(void **state) {
    (void)state;
    char line[300];
    pace_live *live = open_live("run", (pace_live_options){0});
    for (int64_t i = TRAINED; i < MIDDLE; i++) {
        send_payment(live, i, NULL);
        const json_t *reply = send_payment(live, i, "luck");
        assert_int_equal(json_integer_value(json_object_get(reply, "labelled")),
                         payment_at(i).luck);
        snprintf(line, sizeof line, "{\"luck\": 0, %s", payment_line(i) + 1);
        assert_true(json_is_true(json_object_get(reply_to(live, line), "repeated")));
    }
    assert_near(distance(live), 0, 0);
}

static bool has_twin(int64_t index) {
    const payment p = payment_at(index);
    for (int64_t i = index - EVENTS_PER_TIME; i <= index + EVENTS_PER_TIME; i++) {
        const payment other = payment_at(i);
        if (other.time == p.time && other.payer == p.payer && other.payee == p.payee &&
            other.luck != p.luck)
            return true;
    }
    return false;
}

static void a_file_of_labels_is_taken_whole_or_not_at_all(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live("run", (pace_live_options){0});
    for (int64_t i = TRAINED; i < MIDDLE; i++)
        send_payment(live, i, NULL);
    live = restart(live, NULL);
    FILE *file = fopen("labels.csv", "w");
    fputs("payer,payee,time,luck\n", file);
    for (int64_t i = TRAINED - 200; i < MIDDLE; i++) {
        const payment p = payment_at(i);
        if (has_twin(i) && i >= TRAINED)
            send_label(live, i, p.luck);
        else if (!has_twin(i))
            fprintf(file, "n%d,n%d,%lld,%d\n", p.payer, p.payee, (long long)p.time, p.luck);
    }
    fclose(file);
    for (int again = 0; again < 2; again++)
        assert_ok(pace_live_label(live, REQUEST("labels.csv"), &error));

    char text[256];
    int64_t negative = TRAINED;
    while (payment_at(negative).luck)
        negative++;
    const payment p = payment_at(negative);
    snprintf(text, sizeof text, "src,dst,time,luck\nn%d,n%d,%lld,1\nn%d,nobody,%lld,1\n", p.payer,
             p.payee, (long long)p.time, p.payer, (long long)p.time);
    assert_fails(pace_live_label(live, REQUEST(write_text("wrong.csv", text)), &error),
                 PACE_ERROR_INPUT, "wrong.csv: row 2: the label for 1700017100 matches no event");
    assert_near(distance(restart(live, NULL)), 0, 1e-5);
}

/* Reverses the labels of the last training events, of which some are due and some are not. */
static void correct_training_labels(pace_live *live) {
    pace_error error;
    FILE *file = fopen("corrected.csv", "w");
    fputs("payer,payee,time,luck\n", file);
    for (int64_t i = TRAINED - 200; i < TRAINED; i++) {
        const payment p = payment_at(i);
        if (!has_twin(i))
            fprintf(file, "n%d,n%d,%lld,%d\n", p.payer, p.payee, (long long)p.time, !p.luck);
    }
    fclose(file);
    assert_ok(pace_live_label(live, REQUEST("corrected.csv"), &error));
}

/* The saved events span more time than a state keeps events for. */
static void training_on_saved_events_keeps_the_late_labels_of_earlier_ones(void **state) {
    (void)state;
    static const char *const runs[][2] = {{"unsaved", "a"}, {"saved", "b"}, {"uncorrected", "c"}};
    pace_error error;
    FILE *file = fopen(write_payments("months.csv", TRAINED, MIDDLE), "a");
    for (int i = 1; i <= 20; i++)
        fprintf(file, "u%d,n1,n2,%d,5,web,0,%d\n", i, FIRST_TIME + 2 * i * DAY, i % 2);
    fclose(file);
    double scores[PACE_COUNT(runs)];
    for (size_t i = 0; i < PACE_COUNT(runs); i++) {
        pace_live *live = open_live("run", (pace_live_options){0});
        if (i < 2)
            correct_training_labels(live);
        if (i > 0)
            pace_live_table_free(predict(live, "months.csv", false));
        assert_ok(pace_live_save_run(live, runs[i][0], false, &error));
        pace_live_free(live);
        assert_ok(train_narrow(NULL, "months.csv", TRAIN(.out = runs[i][1]),
                               TGN(.from = runs[i][0]), &error));
        live = open_live(runs[i][1], (pace_live_options){0});
        scores[i] = pace_json_number_at(
            reply_to(live,
                     "{\"src\": \"n1\", \"dst\": \"n4\", \"features\": [5, 1], \"update\": false}"),
            "label_probability");
        pace_live_free(live);
    }
    reply_to(NULL, NULL);
    assert_near(scores[1], scores[0], 1e-6);
    assert_true(fabs(scores[2] - scores[0]) > 1e-4);
}

static void a_label_that_cannot_count_is_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"\"id\": 7, \"label\": 1", "bad", "not among the latest"},
        {"\"id\": 1", "bad", "no \"label\""},
        {"\"id\": 1, \"luck\": \"maybe\"", "bad", "neither of the two"},
        {"\"src\": 1, \"dst\": 2, \"time\": 1704000001, \"luck\": 1", "bad", "matches no event"},
        {"\"src\": 1, \"dst\": 2, \"time\": 1701000000, \"luck\": 1", "late",
         "older than the 30 days"},
    };
    char line[256];
    pace_live *live = open_live("run", (pace_live_options){0});
    for (int i = 0; i < 4; i++) {
        snprintf(
            line, sizeof line,
            "{\"id\": %d, \"src\": 1, \"dst\": 2, \"time\": %d, \"features\": [5, 1], \"luck\": 1}",
            i, i ? 1704000000 + (i - 1) * DAY : 1701000000);
        assert_null(json_object_get(reply_to(live, line), "error"));
    }
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        snprintf(line, sizeof line, "{\"op\": \"label\", %s}", cases[i][0]);
        const json_t *reply = reply_to(live, line);
        assert_contains(pace_json_text_at(reply, "error"), cases[i][2]);
        assert_string_equal(pace_json_text_at(reply, "kind"), cases[i][1]);
    }
    pace_live_free(live);
    live = open_live(SOURCE_DIR "/tests/inference/format-1", (pace_live_options){0});
    assert_contains(pace_json_text_at(send_label(live, 1, true), "error"), "without --label-delay");
    pace_live_free(live);
    reply_to(NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_label_that_comes_with_its_event_is_hidden_until_due),
        cmocka_unit_test(labels_by_id_count_once),
        cmocka_unit_test(a_positive_label_can_be_taken_back_after_it_was_counted),
        cmocka_unit_test(training_on_saved_events_keeps_the_late_labels_of_earlier_ones),
        cmocka_unit_test(a_retry_adds_a_positive_label_and_takes_none_back),
        cmocka_unit_test(a_file_of_labels_is_taken_whole_or_not_at_all),
        cmocka_unit_test(a_label_that_cannot_count_is_refused),
    };
    return cmocka_run_group_tests(tests, train_with_delay, leave_scratch);
}

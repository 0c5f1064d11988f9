/* What a stream may do to a state: far times, files that come again, and calls that fail. */
#include "payments.h"

#include "inference/tgn/evaluation.h"
#include "inference/tgn/live.h"
#include "io/json.h"

#include <stdio.h>

#define REQUEST(...) (&(pace_live_request){.size = sizeof(pace_live_request), __VA_ARGS__})
#define HEADER "payer,payee,time,amount,channel\n"
#define STATUS "{\"op\": \"status\"}"

static const char *error_at(pace_live *live, const char *keys, const char *time) {
    char line[256];
    snprintf(line, sizeof line, "{%s\"src\": \"x\", \"dst\": \"y\", \"time\": \"%s\", %s}", keys,
             time, "\"features\": [5, \"web\"]");
    return pace_json_text_at(reply_to(live, line), "error");
}

/* `expected` is NULL for a table that is to be taken in. */
static void offer(pace_live *live, const char *text, const char *expected) {
    pace_error error;
    pace_live_table *table = NULL;
    const int64_t before = pace_live_events(live);
    const pace_status status =
        pace_live_predict(&table, live, REQUEST(write_text("offered.csv", text)), &error);
    if (expected)
        assert_fails(status, PACE_ERROR_INPUT, expected);
    else
        assert_ok(status);
    assert_int_equal(pace_live_events(live) == before, expected != NULL);
    pace_live_table_free(table);
}

static void a_far_time_is_refused_and_the_stream_goes_on(void **state) {
    (void)state;
    static const char *const kinds[] = {"", "\"update\": false, ", "\"op\": \"recommend\", ",
                                        "\"op\": \"embed\", "};
    pace_error error;
    pace_live_table *table = NULL;
    pace_live *live = open_live("run", (pace_live_options){0});
    assert_null(error_at(live, "", "2025-01-01"));
    for (size_t i = 0; i < PACE_COUNT(kinds); i++) {
        assert_contains(error_at(live, kinds[i], "2206-01-02"), "is too far after");
        assert_contains(error_at(live, kinds[i], "2035-01-02"), "set --max-gap 3654d");
    }
    offer(live, HEADER "a,b,2062-01-02,1,web\na,b,2025-01-02,1,web\n",
          "offered.csv: row 1: the time");
    assert_fails(pace_live_embed(&table, live, REQUEST(.at = "2062-01-02"), &error),
                 PACE_ERROR_INPUT, "is too far after");
    write_text("asked.csv", "payer,time\nn1,2025-01-02\nn2,2062-01-02\n");
    assert_fails(pace_live_recommend(&table, live, REQUEST("asked.csv"), &error), PACE_ERROR_INPUT,
                 "asked.csv:3: column \"time\": \"2062-01-02\" is too far after");
    assert_null(error_at(live, "", "2025-01-02"));
    assert_int_equal(pace_live_events(live), TRAINED + 2);

    assert_fails(pace_live_set_max_gap(live, "soon", &error), PACE_ERROR_USAGE, "--max-gap is");
    assert_ok(pace_live_set_max_gap(live, "3654d", &error));
    assert_null(error_at(live, "", "2035-01-02"));
    assert_contains(error_at(live, "", "2063-01-02"), "is too far after");
    pace_live_free(live);

    live = open_live("run", (pace_live_options){.fresh = true});
    assert_contains(error_at(live, "", "7448000000"), "after the present");
    offer(live, HEADER "a,b,7448000000,1,web\n", "after the present");
    assert_null(error_at(live, "", "1000000000"));
    pace_live_free(live);
    reply_to(NULL, NULL);
}

static void the_limit_follows_the_log(void **state) {
    (void)state;
    enum { DAY = 86400, YEAR = 365 * DAY };
    static const int64_t cases[][4] = {
        /* the first time, the last, one that is accepted, and one that is not */
        {0, 3 * DAY, 2 * YEAR, 3000 * DAY},
        {0, 1000, 100000, 1000000},
        {2000, 2024, 2027, 2042},
        {YEAR * 26L, YEAR * 54L, YEAR * 64L, YEAR * 72L},
        {YEAR * 4L, YEAR * 54L, YEAR * 74L, YEAR * 234L},
    };
    const pace_clock_form seconds = {pace_time_unit_named(pace_cell_of("s")),
                                     .nanoseconds_per_tick = PACE_SECOND};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const pace_history past = {seconds, .count = 100, cases[i][0], cases[i][1]};
        pace_gap_fault fault;
        assert_null(pace_gap_check(&past, cases[i][2], &fault));
        assert_non_null(pace_gap_check(&past, cases[i][3], &fault));
    }
}

static void a_year_that_is_off_by_a_few_is_refused(void **state) {
    (void)state;
    static const char *const typos[] = {"2024-11-15", "2025-11-20", "2028-11-14"};
    pace_error error;
    pace_live *live = open_live("run", (pace_live_options){0}); /* it ends on 2023-11-15 */
    for (size_t i = 0; i < PACE_COUNT(typos); i++)
        assert_contains(error_at(live, "", typos[i]), "is too far after");
    offer(live, HEADER "a,b,2024-11-16,1,web\na,b,2023-11-16,1,web\n", "row 1: the time");
    assert_ok(pace_live_set_max_gap(live, "366d", &error));
    assert_null(error_at(live, "", "2024-11-15"));

    /* After a step of a year, another is no surprise, however many events share the last time. */
    assert_ok(pace_live_set_max_gap(live, NULL, &error));
    for (int i = 0; i < 5; i++)
        assert_null(error_at(live, "", "2025-11-15"));
    assert_null(error_at(live, "", "2026-11-15"));
    pace_live_free(live);
    reply_to(NULL, NULL);
}

/* Forty rows of one morning, but for one. */
static const char *morning_with(int odd_row, const char *odd_date) {
    static char text[2048];
    char *end = stpcpy(text, HEADER);
    for (int row = 1; row <= 40; row++)
        end += sprintf(end, "a,b%d,%s 09:%02d,1,web\n", row,
                       row == odd_row ? odd_date : "2023-12-10", row);
    return text;
}

static void a_far_row_among_others_is_refused(void **state) {
    (void)state;
    static const struct {
        int row;
        const char *date, *max_gap, *expected;
    } cases[] = {{17, "2023-12-19", NULL, "row 17: the time"},
                 {17, "2023-12-19", "30d"},
                 {17, "2023-12-12"},
                 {40, "2023-12-19"},
                 {1, "2023-12-19"}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_live *live = open_live("run", (pace_live_options){.max_gap = cases[i].max_gap});
        offer(live, morning_with(cases[i].row, cases[i].date), cases[i].expected);
        pace_live_free(live);
    }
}

/* Events that all have one date. Their rows are named if `id_prefix` is not NULL. */
static const char *export_of(int first, int end, const char *id_prefix) {
    static char text[8192];
    char *at = stpcpy(text, id_prefix ? "id," HEADER : HEADER);
    for (int i = first; i < end; i++) {
        if (id_prefix)
            at += sprintf(at, "%s%d,", id_prefix, i);
        at += sprintf(at, "a%d,b%d,2023-12-10,%d,web\n", i % 9, i % 11, i);
    }
    return text;
}

static void a_second_export_of_a_day_is_refused(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live("run", (pace_live_options){0});
    offer(live, export_of(0, 100, "r"), NULL);
    assert_ok(pace_live_save(live, "day", &error));
    pace_live_free(live);
    live = open_live("run", (pace_live_options){.state = "day"});
    offer(live, export_of(0, 99, NULL), "already: 99 of 99");
    offer(live, export_of(0, 12, NULL), "already: 8 of 12");
    offer(live, export_of(0, 99, "r"), "already: 8 of 99");
    offer(live, export_of(60, 120, NULL), "already: 40 of 60");
    offer(live, export_of(100, 150, NULL), NULL);
    offer(live, export_of(0, 99, "other"), NULL);
    pace_live_free(live);

    live = open_live("run", (pace_live_options){0});
    offer(live, morning_with(0, ""), NULL);
    offer(live, morning_with(0, ""), "offered.csv: the state has taken in this file already");
    pace_live_free(live);
}

static void a_mistyped_year_stops_training(void **state) {
    (void)state;
    pace_error error;
    FILE *file = fopen(write_payments("typo.csv", TRAINED, TRAINED + 300), "a");
    fputs("t,n1,n2,2300000000,5,web,0,0\n", file);
    fclose(file);
    for (int from = 0; from < 2; from++) {
        pace_train_options train = {.out = from ? "onward" : "typo", .epochs = 1};
        pace_tgn_options tgn = {.from = from ? "run" : NULL};
        assert_fails(train_narrow(NULL, "typo.csv", train, tgn, &error), PACE_ERROR_INPUT,
                     "typo.csv: row 301: the time 2300000000 is too far after");
        tgn.max_gap = "7000d";
        assert_ok(train_narrow(NULL, "typo.csv", train, tgn, &error));

        /* What a run has been trained on stands. */
        char *text = NULL;
        train.resume = true;
        train.epochs = 2;
        tgn.max_gap = NULL;
        assert_ok(train_narrow(NULL, "typo.csv", train, tgn, &error));
        const pace_evaluate_options options = {sizeof options, .ranked = PACE_OFF, .threads = 1};
        assert_ok(pace_evaluate_tgn(&text, train.out, &options, &error));
        pace_text_free(text);
    }
}

static void no_file_is_taken_in_twice(void **state) {
    (void)state;
    static const char a[] = HEADER "1,2,2025-01-01,5,web\n3,4,2025-01-01,6.5,shop\n";
    static const char *const again = "these very events already";
    pace_error error;
    pace_live_table *table = NULL;
    pace_live *live = open_live("run", (pace_live_options){0});
    offer(live, a, NULL);
    offer(live, HEADER "1,2,2025-01-01,7,web\n", NULL);
    assert_ok(pace_live_save(live, "both", &error));
    pace_live_free(live);

    live = open_live("run", (pace_live_options){.state = "both"});
    assert_null(error_at(live, "", "2025-01-01"));
    offer(live, a, again);
    offer(live,
          ",time,payee,payer,channel,amount\r\n7,1735689600,4.0,3,shop,6.50\r\n"
          "8,1735689600,2.0,1,web,5\r\n",
          again);
    pace_live_table_free(predict(live, "offered.csv", true));
    assert_ok(
        pace_live_predict(&table, live, REQUEST("offered.csv", .allow_repeats = true), &error));
    pace_live_table_free(table);

    /* Row ids tell equal events apart, and show the smallest overlap. */
    offer(live, "id," HEADER "r1,5,6,2025-01-01,1,web\n", NULL);
    offer(live, "id," HEADER "\nr2,5,6,2025-01-01,1,web\n", NULL);
    offer(live, "id," HEADER "r1,5,6,2025-01-01,1,web\nr3,5,6,2025-01-02,1,web\n", again);
    offer(live, HEADER "5,6,2025-01-01,1,web\n5,6,2025-01-02,1,web\n", NULL);
    offer(live, HEADER "5,6,2025-01-03,1,web\n", NULL);
    pace_live_free(live);
    reply_to(NULL, NULL);
}

static void a_state_from_before_fingerprints_knows_its_last_day(void **state) {
    (void)state;
    pace_live *live = open_live(SOURCE_DIR "/tests/inference/format-1", (pace_live_options){0});
    offer(
        live,
        "payer,payee,day,amount,channel\np1,p5,2024-03-16,3.79,web\np11,p8,2024-03-16,19.68,shop\n"
        "p7,p4,2024-03-16,6.32,shop\np8,p8,2024-03-16,10.67,shop\n",
        "these very events already");
    pace_live_free(live);
}

/* Each day has 12 events. */
static const char *write_days(const char *path, int first, int end) {
    FILE *file = fopen(path, "w");
    fputs("src,dst,time\n", file);
    for (int i = first; i < end; i++)
        fprintf(file, "%d,%d,2024-01-%02d\n", i % 7, i % 5, 1 + i / 12);
    fclose(file);
    return path;
}

static void an_export_that_overlaps_the_log_is_refused(void **state) {
    (void)state;
    pace_error error;
    pace_live_table *table = NULL;
    assert_ok(
        train_narrow(NULL, write_days("days.csv", 0, 120), TRAIN(.out = "days"), TGN(0), &error));
    pace_live *live = open_live("days", (pace_live_options){0});
    assert_fails(pace_live_predict(&table, live, REQUEST(write_days("next.csv", 108, 240)), &error),
                 PACE_ERROR_INPUT, "already: 12 of 132, at 2024-01-10");
    pace_live_free(live);
    assert_fails(train_narrow(NULL, "next.csv", TRAIN(.out = "next"), TGN(.from = "days"), &error),
                 PACE_ERROR_INPUT, "--allow-repeats");
    assert_ok(train_narrow(NULL, "next.csv", TRAIN(.out = "next"),
                           TGN(.from = "days", .allow_repeats = true), &error));
}

static bool stop_late(void *context, const pace_progress *progress) {
    return !*(bool *)context || strcmp(progress->stage, "scoring") != 0 || progress->done < 300;
}

/* The table that is given up has other events than the one that follows, among the same new nodes.
 */
static void interrupt_a_table(const char *run) {
    pace_error error;
    bool stops = true;
    const pace_monitor monitor = {.progress = stop_late, .context = &stops};
    pace_live *lives[] = {open_live(run, (pace_live_options){.monitor = &monitor}),
                          open_live(run, (pace_live_options){0})};
    pace_live_table *scores[2], *nodes[2], *ranks[2];
    json_t *statuses[2];
    for (int i = 0; i < 2; i++)
        reply_to(lives[i], payment_line(TRAINED));
    write_payments("stopped.csv", 2 * TRAINED, 2 * TRAINED + 400);
    assert_int_equal(pace_live_predict(&scores[0], lives[0], REQUEST("stopped.csv"), &error),
                     PACE_INTERRUPTED);
    stops = false;
    for (int i = 0; i < 2; i++) {
        const char *const source = "n1";
        statuses[i] = json_deep_copy(reply_to(lives[i], STATUS));
        assert_ok(pace_live_recommend(
            &ranks[i], lives[i], REQUEST(.nodes = &source, .node_count = 1, .top = 99), &error));
        scores[i] = predict(lives[i], write_payments("later.csv", TRAINED + 1, 3 * TRAINED), false);
        assert_ok(pace_live_embed(&nodes[i], lives[i], NULL, &error));
    }
    assert_true(json_equal(statuses[0], statuses[1]));
    pace_live_table **const tables[] = {scores, nodes, ranks};
    for (size_t i = 0; i < PACE_COUNT(tables); i++) {
        const pace_live_table *one = tables[i][0], *other = tables[i][1];
        assert_int_equal(one->rows, other->rows);
        assert_memory_equal(one->numbers, other->numbers,
                            (size_t)(one->rows * one->number_columns) * sizeof(float));
        pace_live_table_free(tables[i][0]);
        pace_live_table_free(tables[i][1]);
    }
    assert_ok(pace_live_save(lives[0], "undone", &error));
    pace_live_free(open_live(run, (pace_live_options){.state = "undone"}));
    remove("undone");
    for (int i = 0; i < 2; i++) {
        json_decref(statuses[i]);
        pace_live_free(lives[i]);
    }
    reply_to(NULL, NULL);
}

static void an_interrupted_table_leaves_no_trace(void **state) {
    (void)state;
    pace_error error;
    interrupt_a_table("run");
    assert_ok(
        train_narrow(NULL, "trained.csv", TRAIN(.out = "delayed", .steps = 1), DELAYED(), &error));
    interrupt_a_table("delayed");
}

static void a_table_without_rollback_copies_nothing(void **state) {
    (void)state;
    pace_error error;
    pace_live_table *table = NULL;
    pace_live *live = open_live("run", (pace_live_options){0});
    write_payments("once.csv", TRAINED, TRAINED + 200);
    assert_ok(pace_live_predict(&table, live, REQUEST("once.csv", .no_rollback = true), &error));
    assert_int_equal(pace_live_events(live), TRAINED + 200);
    assert_true(!live->transaction.backup.rings.rows && !live->transaction.backup.memory.rows);
    pace_live_table_free(table);
    pace_live_free(live);
}

static void a_line_whose_score_is_no_number_leaves_no_trace(void **state) {
    (void)state;
    pace_live *live = open_live("run", (pace_live_options){0});
    json_t *before = json_deep_copy(reply_to(live, STATUS));
    const pace_matrix memory = live->state.graph.memory;
    for (int64_t i = 0; i < memory.rows * memory.stride; i++)
        memory.data[i] = NAN;
    const char *line =
        "{\"src\": \"n1\", \"dst\": \"new\", \"time\": 1700100000, \"features\": [5, 1]}";
    assert_string_equal(pace_json_text_at(reply_to(live, line), "kind"), "failed");
    assert_true(json_equal(reply_to(live, STATUS), before));
    json_decref(before);
    pace_live_free(live);
    reply_to(NULL, NULL);
}

static double score_of(pace_live *live, int index, int time, bool takes_in) {
    char line[256];
    snprintf(line, sizeof line,
             "{\"src\": \"n%d\", \"dst\": \"n%d\", \"time\": %d, \"features\": [%d, \"web\"], "
             "\"update\": %s}",
             index % 3 ? 1 : index % 80, index * 7 % 11, 1700100000 + time, index,
             takes_in ? "true" : "false");
    return pace_json_number_at(reply_to(live, line), "probability");
}

/* One handle is asked after each event of a time. The other gets the last question as its next
 * event, within a batch or at its start. */
static void questions_keep_up_with_the_events_of_one_time(void **state) {
    (void)state;
    for (int count = 149; count <= 150; count++) {
        pace_live *asked = open_live("run", (pace_live_options){0});
        pace_live *plain = open_live("run", (pace_live_options){0});
        for (int i = 0; i < count; i++) {
            assert_near(score_of(asked, i, 0, true), score_of(plain, i, 0, true), 0);
            /* The overlay is not made anew for each question. */
            assert_int_equal(asked->view.rings.events.end, i ? asked->state.events->count - 1 : 0);
            score_of(asked, i + 1, 0, false);
            score_of(asked, i + 2, 9, false);
        }
        assert_near(score_of(asked, 4, 9, false), score_of(plain, 4, 9, true), 0);
        pace_live_free(asked);
        pace_live_free(plain);
    }
    reply_to(NULL, NULL);
}

/* A hub goes to thousands of nodes on each day, and to the first few only on the first. */
static void old_pairs_are_found_among_many_current_ones(void **state) {
    (void)state;
    enum { NODES = 3400, OLD = 150 };
    pace_error error;
    FILE *file = fopen("hub.csv", "w");
    fputs("src,dst,time\n", file);
    for (int day = 0; day < 3; day++)
        for (int node = day > 0 ? OLD : 0; node < NODES; node++)
            fprintf(file, "hub,%d,%d\n", node, day);
    fclose(file);
    assert_ok(train_narrow(NULL, "hub.csv", TRAIN(.out = "hub", .steps = 1, .batch = 200), TGN(0),
                           &error));
    pace_evaluation evaluation = {{.threads = 1}};
    static pace_event negatives[NODES - OLD];
    assert_ok(pace_evaluation_open(&evaluation, "hub", &error));
    assert_int_equal(evaluation.split.end - evaluation.split.begin, NODES - OLD);
    assert_ok(pace_draw_historical_negatives(negatives, &evaluation, false, &error));
    for (int end = PACE_DYGLIB_BATCH; end <= NODES - OLD; end += PACE_DYGLIB_BATCH) {
        bool is_drawn[1 + NODES] = {0};
        for (int i = end - OLD; i < end; i++)
            is_drawn[negatives[i].destination] = true;
        assert_null(memchr(is_drawn + 1, false, OLD));
    }
    pace_evaluation_free(&evaluation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_far_time_is_refused_and_the_stream_goes_on),
        cmocka_unit_test(the_limit_follows_the_log),
        cmocka_unit_test(a_year_that_is_off_by_a_few_is_refused),
        cmocka_unit_test(a_far_row_among_others_is_refused),
        cmocka_unit_test(a_second_export_of_a_day_is_refused),
        cmocka_unit_test(a_mistyped_year_stops_training),
        cmocka_unit_test(no_file_is_taken_in_twice),
        cmocka_unit_test(a_state_from_before_fingerprints_knows_its_last_day),
        cmocka_unit_test(an_export_that_overlaps_the_log_is_refused),
        cmocka_unit_test(an_interrupted_table_leaves_no_trace),
        cmocka_unit_test(a_table_without_rollback_copies_nothing),
        cmocka_unit_test(a_line_whose_score_is_no_number_leaves_no_trace),
        cmocka_unit_test(questions_keep_up_with_the_events_of_one_time),
        cmocka_unit_test(old_pairs_are_found_among_many_current_ones),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

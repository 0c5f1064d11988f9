/* Scoring tables, recommending and embedding. */
#include "payments.h"

#include "base/random.h"
#include "io/json.h"
#include "support/notes.h"

#include <stdio.h>

enum { LATER = 400, END = TRAINED + LATER, SCORES = 2 };

#define REQUEST(...) (&(pace_live_request){.size = sizeof(pace_live_request), __VA_ARGS__})

static void assert_same_rows(const pace_live_table *part, const pace_live_table *whole,
                             int64_t row) {
    assert_memory_equal(part->numbers, whole->numbers + SCORES * row,
                        (size_t)part->rows * SCORES * sizeof(float));
}

/* The cut falls within a batch and within a time. */
static void one_call_two_calls_and_lines_agree(void **state) {
    (void)state;
    pace_error error;
    static const int64_t batches[] = {0, 1, 13, 1000}, cut = TRAINED + 123;
    write_payments("later.csv", TRAINED, END);
    for (size_t i = 0; i < PACE_COUNT(batches); i++) {
        pace_live *live = open_live("run", (pace_live_options){.batch = batches[i], .threads = 2});
        pace_live_table *whole = predict(live, "later.csv", false);
        pace_live_free(live);

        for (int half = 0; half < 2; half++) {
            live = open_live(
                "run", (pace_live_options){.batch = batches[i], .state = half ? "half" : NULL});
            pace_live_table *part = predict(
                live, write_payments("part.csv", half ? cut : TRAINED, half ? END : cut), false);
            assert_same_rows(part, whole, half ? cut - TRAINED : 0);
            remove("half");
            assert_ok(pace_live_save(live, "half", &error));
            pace_live_table_free(part);
            pace_live_free(live);
        }

        live = open_live("run", (pace_live_options){.batch = batches[i]});
        for (int64_t row = 0; row < LATER; row++) {
            if (row % 3 == 0) /* questions leave no trace */
                assert_null(json_object_get(
                    reply_to(live, "{\"op\": \"recommend\", \"source\": \"n1\"}"), "error"));
            const json_t *reply = reply_to(live, payment_line(TRAINED + row));
            assert_near(pace_json_number_at(reply, "probability"), whole->numbers[SCORES * row],
                        6e-8);
            assert_near(pace_json_number_at(reply, "label_probability"),
                        whole->numbers[SCORES * row + 1], 6e-8);
        }
        pace_live_table_free(whole);
        pace_live_free(live);
    }
    reply_to(NULL, NULL);
}

/* A model that learns nothing has the memory that a replay gives, so its own test scores are what
 * the live path must find; the two share their layers, but not their look-ups or their batching. */
static void live_scores_are_those_of_training(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    const pace_train_options still = {sizeof still,
                                      "still",
                                      .batch = 35,
                                      .steps = 1,
                                      .learning_rate = 1e-30,
                                      .precision = PACE_PRECISION_FP32};
    const pace_tgn_options tgn = {sizeof tgn, 6, 6, 8, 3};
    assert_ok(pace_train_tgn(&run, "trained.csv", &still, &tgn, &error));
    const int64_t first = (int64_t)number_at(run, "data.train_rows");
    assert_int_equal(first % 35, 0);
    pace_live *live = open_live("still", (pace_live_options){.fresh = true});
    pace_live_table *table = predict(live, "trained.csv", false);
    char *text = read_bytes("still/scores.csv", NULL), *line = strchr(text, '\n') + 1;
    for (int64_t row = first; row < first + (int64_t)number_at(run, "data.val_rows"); row++) {
        char expected[128];
        const payment p = payment_at(row);
        snprintf(expected, sizeof expected, "val,%lld,n%d,n%d,%lld,%.7f,", (long long)row + 1,
                 p.payer, p.payee, (long long)p.time, table->numbers[row]);
        require(strncmp(line, expected, strlen(expected)) == 0, "%.60s is not %s", line, expected);
        line = strchr(line, '\n') + 1;
    }
    free(text);
    pace_live_table_free(table);
    pace_live_free(live);
    pace_run_free(run);
}

static void rows_keep_their_order_and_ids(void **state) {
    (void)state;
    pace_error error;
    static const char *const rows[] = {"web,9,2025-01-03,\"=a,b\",n2,x1\n",
                                       "web,9,2025-01-01,n1,007,x2\n",
                                       "fax,,2025-01-02,n1,\"=a,b\",x3\n"};
    pace_live_table *tables[2];
    for (int sorted = 0; sorted < 2; sorted++) {
        char text[256];
        snprintf(text, sizeof text, "Channel,amount,time,payer,payee,id\n%s%s%s", rows[sorted],
                 rows[1 + sorted], rows[sorted ? 0 : 2]);
        pace_live *live = open_live("run", (pace_live_options){0});
        tables[sorted] = predict(live, write_text("odd.csv", text), false);
        assert_int_equal(pace_live_events(live), TRAINED + 3);
        pace_live_free(live);
    }
    for (int row = 0; row < 3; row++)
        assert_near(tables[0]->numbers[SCORES * row], tables[1]->numbers[SCORES * ((row + 2) % 3)],
                    0);
    assert_ok(pace_live_table_write(tables[0], "scored.csv", PACE_LIVE_CSV, &error));
    char *text = read_bytes("scored.csv", NULL);
    assert_contains(
        text, "time,payer,payee,id,probability,label_probability\n2025-01-03,\"'=a,b\",n2,x1,0.");
    assert_contains(text, "\n2025-01-01,n1,007,x2,0.");
    free(text);
    pace_live_table_free(tables[0]);
    pace_live_table_free(tables[1]);
}

static void scoring_without_taking_in_changes_nothing(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live("run", (pace_live_options){0});
    write_payments("later.csv", TRAINED, END);
    assert_ok(pace_live_save(live, "before.state", &error));
    pace_live_table *alone = predict(live, "later.csv", true);
    assert_ok(pace_live_save(live, "after.state", &error));
    size_t size = 0, after_size = 0;
    char *before = read_bytes("before.state", &size),
         *after = read_bytes("after.state", &after_size);
    assert_true(size == after_size && memcmp(before, after, size) == 0);
    free(before), free(after);
    pace_live_free(live);

    /* Each row gets what it would as the next event: at the state's last time, later, and new. */
    for (int64_t row = 0; row < LATER; row += row < 4 ? 1 : 33) {
        live = open_live("run", (pace_live_options){0});
        pace_live_table *next =
            predict(live, write_payments("one.csv", TRAINED + row, TRAINED + row + 1), false);
        assert_same_rows(next, alone, row);
        pace_live_table_free(next);
        pace_live_free(live);
    }
    pace_live_table_free(alone);
}

static void bad_tables_are_refused_whole(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"payer,payee,time,amount,channel\na,b,1710000000,1,web\na,b,1700000060,1,web\n",
         "1 of 2 events is older than the state, which knows their future: row 2 is at 1700000060"},
        {"payer,payee,time,amount,channel\na,b,46000,1,web\n", "neither dates nor Unix times"},
        {"payer,payee,time,channel\na,b,1710000000,web\n", "no column \"amount\""},
        {"who,payee,time,amount,channel\na,b,1710000000,1,web\n", "name that with --src"},
        {"payer,payee,time,amount,channel\na,b,1710000000,1,web\nc,d,1710000001,x,web\n",
         "bad.csv:3: column \"amount\""},
        {"payer,payee,time,amount,channel\na,b,9999-01-01,1,web\n", "too far from the run's times"},
    };
    pace_error error;
    pace_live_table *table = NULL;
    pace_live *live = open_live("run", (pace_live_options){0});
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        assert_fails(
            pace_live_predict(&table, live, REQUEST(write_text("bad.csv", cases[i][0])), &error),
            PACE_ERROR_INPUT, cases[i][1]);
        assert_null(table);
    }
    assert_int_equal(pace_live_events(live), TRAINED);
    write_text("day.csv", "payer,payee,time,amount,channel\na,b,2025-01-01,1,web\n");
    pace_live_table_free(predict(live, "day.csv", false));
    assert_fails(pace_live_predict(&table, live, REQUEST("day.csv"), &error), PACE_ERROR_INPUT,
                 "these very events");
    pace_live_free(live);
}

#define LIST(...) (&(pace_live_list){.size = sizeof(pace_live_list), __VA_ARGS__})

/* Each row must have the score that predict gives its link. */
static void assert_recommends(pace_live *live, pace_live_request *request, const char *expected) {
    pace_error error;
    pace_live_table *table = NULL;
    request->data = write_text("asked.csv", "payer\nn5\nstranger\nn6\n");
    request->at = "1700020000";
    assert_ok(pace_live_recommend(&table, live, request, &error));
    size_t length = 0;
    for (int64_t row = 0; row < table->rows; row++) {
        char text[128];
        const char *const *ends = table->texts + 2 * row;
        length += (size_t)sprintf(text, "%s>%s ", ends[0], ends[1]);
        assert_contains(expected, text);
        sprintf(text, "src,dst,time,amount,channel\n%s,%s,1700020000,1,web\n", ends[0], ends[1]);
        pace_live_table *link = predict(live, write_text("link.csv", text), true);
        assert_near(table->numbers[2 * row + 1], link->numbers[0], 1e-6);
        pace_live_table_free(link);
    }
    assert_int_equal(length, strlen(expected));
    pace_live_table_free(table);
}

static void recommendations_keep_to_their_lists(void **state) {
    (void)state;
    pace_error error;
    pace_live_table *table = NULL;
    pace_live *live = open_live("run", (pace_live_options){0});
    const char *const ids[] = {"n5", "new", " n9", "n9", "gone"}, *const whose[] = {"n6", "n6"};
    write_text("gone.txt", "gone\nn40\n");
    assert_recommends(
        live,
        REQUEST(.candidates = LIST(.destinations = ids, .count = 5), .exclude = LIST("gone.txt")),
        "n5>n5 n5>n9 n5>new n6>n5 n6>n9 n6>new stranger>n5 stranger>n9 stranger>new ");
    write_text("own.csv", "note,payee,payer\na,n1,stranger\nb,n5,n6\nc,n2,n6\nd,new,n6\ne,n3,n7\n");
    assert_recommends(live,
                      REQUEST(.candidates = LIST("own.csv"), .exclude = LIST(NULL, ids, whose, 2)),
                      "n6>n2 stranger>n1 ");
    assert_recommends(live, REQUEST(.candidates = LIST(NULL)), "");
    write_text("own.csv", "who,payee\nn5,n1\n");
    assert_fails(
        pace_live_recommend(&table, live, REQUEST("asked.csv", .exclude = LIST("own.csv")), &error),
        PACE_ERROR_INPUT, "name it with --src");

    /* Leaving out the best of all moves the second up. */
    char line[128];
    json_auto_t *best = json_deep_copy(json_object_get(
        reply_to(live, "{\"op\": \"recommend\", \"source\": \"n5\"}"), "recommendations"));
    sprintf(line, "{\"op\": \"recommend\", \"source\": \"n5\", \"exclude\": [7, \"%s\"]}",
            pace_json_text_at(json_array_get(best, 0), "destination"));
    const json_t *rest = json_object_get(reply_to(live, line), "recommendations");
    assert_int_equal(json_array_size(rest), 10);
    assert_string_equal(pace_json_text_at(json_array_get(rest, 0), "destination"),
                        pace_json_text_at(json_array_get(best, 1), "destination"));
    pace_live_free(live);
    reply_to(NULL, NULL);
}

static void recommendations_are_the_likeliest_links(void **state) {
    (void)state;
    pace_error error;
    pace_live_table *all = NULL, *top = NULL, *unmet = NULL;
    pace_live *live = open_live("run", (pace_live_options){.threads = 2});
    const char *const sources[] = {"n5", "stranger"};
    assert_ok(pace_live_recommend(
        &all, live, REQUEST(.nodes = sources, .node_count = 2, .top = 99, .at = "1700020000"),
        &error));
    assert_int_equal(all->rows, 46 + 47); /* n5 has never paid itself */
    FILE *file = fopen("links.csv", "w");
    fputs("payer,payee,time,amount,channel\n", file);
    for (int64_t row = 0; row < all->rows; row++)
        fprintf(file, "%s,%s,1700020000,1,web\n", all->texts[2 * row], all->texts[2 * row + 1]);
    fclose(file);
    pace_live_table *links = predict(live, "links.csv", true);
    for (int64_t row = 0; row < all->rows; row++) {
        assert_near(all->numbers[2 * row + 1], links->numbers[SCORES * row], 1e-6);
        assert_true(all->numbers[2 * row] == 1 ||
                    all->numbers[2 * row + 1] <= all->numbers[2 * row - 1]);
    }

    write_text("sources.csv", "note,payer,time\nfirst one,n5,1700020000\n");
    assert_ok(pace_live_recommend(&top, live, REQUEST("sources.csv", .top = 5), &error));
    assert_ok(pace_live_recommend(&unmet, live, REQUEST("sources.csv", .top = 99, .unmet = true),
                                  &error));
    assert_int_equal(top->rows, 5);
    assert_memory_equal(top->numbers, all->numbers, 10 * sizeof(float));
    assert_in_range(unmet->rows, 30, 42);
    for (int64_t row = 0; row < unmet->rows; row++)
        assert_string_not_equal(unmet->texts[2 * row + 1], "n15");
    pace_live_table *const tables[] = {all, links, top, unmet};
    for (size_t i = 0; i < PACE_COUNT(tables); i++)
        pace_live_table_free(tables[i]);
    assert_fails(
        pace_live_recommend(&top, live, REQUEST("sources.csv", .at = "1600000000"), &error),
        PACE_ERROR_INPUT, "older than the state");
    pace_live_free(live);
}

/* More destinations than one page holds, and more nodes in one intake than there are states. */
static void large_graphs_go_in_pieces(void **state) {
    (void)state;
    enum { PAIRS = 40000 };
    pace_error error;
    FILE *file = fopen("wide.csv", "w");
    fputs("payer,payee,time,amount,channel\n", file);
    for (int i = 0; i < 3 * PAIRS; i++)
        fprintf(file, "a%d,b%d,%d,5,web\n", i % PAIRS, i % PAIRS, 1710000000 + i / PAIRS);
    fclose(file);

    /* Without profiles, whose ages are in events, all pairs live the same life. */
    const pace_tgn_options tgn = {.events = COLUMNS(.label = "fraud", .ignore = "luck"),
                                  .no_pair_history = true};
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "memory", .steps = 5), tgn, &error));
    pace_live *live = open_live("memory", (pace_live_options){.batch = PAIRS});
    pace_live_table *table = predict(live, "wide.csv", false);
    for (int i = 0; i < 3 * PAIRS; i++)
        assert_near(table->numbers[SCORES * i], table->numbers[SCORES * (i - i % PAIRS)], 0);
    pace_live_table_free(table);
    pace_live_free(live);

    live = open_live("run", (pace_live_options){.batch = PAIRS});
    pace_live_table_free(predict(live, "wide.csv", false));
    const char *const source = "a39000";
    assert_ok(pace_live_recommend(&table, live,
                                  REQUEST(.nodes = &source, .node_count = 1, .top = 1), &error));
    assert_string_equal(table->texts[1], "b39000");
    assert_int_equal(pace_live_events(live), TRAINED + 3 * PAIRS);
    pace_live_table_free(table);
    pace_live_free(live);
}

static void embeddings_are_written_as_csv_and_npy(void **state) {
    (void)state;
    pace_error error;
    pace_live_table *all = NULL, *some = NULL;
    pace_live *live = open_live("run", (pace_live_options){0});
    assert_ok(pace_live_embed(&all, live, NULL, &error));
    char ids[64];
    snprintf(ids, sizeof ids, "%s\nAnn Lee\n", all->texts[3]);
    assert_ok(pace_live_embed(&some, live, REQUEST(write_text("ids.txt", ids)), &error));
    assert_int_equal(some->rows, 2);
    assert_string_equal(some->texts[1], "Ann Lee");
    assert_memory_equal(some->numbers, all->numbers + 3 * 8, 8 * sizeof(float));
    assert_memory_not_equal(some->numbers, some->numbers + 8, 8 * sizeof(float));

    size_t size = 0;
    assert_ok(pace_live_table_write(some, "some.npy", PACE_LIVE_NPY, &error));
    char *bytes = read_bytes("some.npy", &size);
    assert_int_equal(size, 192 + 2 * 8 * sizeof(float));
    assert_memory_equal(bytes, "\x93NUMPY\x01\x00\xB6\x00{'descr': '<f4'", 25);
    assert_contains(bytes + 10, "'shape': (2, 8)");
    assert_int_equal(bytes[191], '\n');
    assert_memory_equal(bytes + 192, some->numbers, size - 192);
    free(bytes);
    pace_live_table_free(all);
    pace_live_table_free(some);
    pace_live_free(live);
}

static void unknown_categories_are_noted(void **state) {
    (void)state;
    heard_notes heard;
    pace_live *live = open_live("run", (pace_live_options){.monitor = listen_for_notes(&heard)});
    write_text("case.csv", "payer,payee,time,amount,channel\na,b,1710000000,1,web\n"
                           "a,b,1710000001,1,Web\na,b,1710000002,1,\n");
    pace_live_table_free(predict(live, "case.csv", true));
    assert_contains(heard.text, "column \"channel\": 1 of 3 rows hold none");
    pace_live_free(live);
}

static void bare_links_need_no_header(void **state) {
    (void)state;
    pace_error error;
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "plain", .steps = 1), TGN(0), &error));
    pace_live *live = open_live("plain", (pace_live_options){0});
    pace_live_table *headed =
        predict(live, write_text("links.csv", "payer,payee,time\nn1,n4,1710000000\n"), true);
    pace_live_table *bare = predict(live, write_text("links.csv", "n1,n4,1710000000\n"), true);
    assert_near(bare->numbers[0], headed->numbers[0], 0);
    pace_live_table_free(headed);
    pace_live_table_free(bare);
    assert_fails(pace_live_predict(&bare, live, REQUEST("links.csv"), &error), PACE_ERROR_INPUT,
                 "as a feature");
    pace_live_free(live);
}

enum { TASTES = 20, OLD_ITEMS = 5000, SHOPPED = 9000, SHOPPERS = 12 };

/* Many items are bought once, and then users keep arriving, each with the items of one taste. */
static void write_shopping(void) {
    FILE *file = fopen("shopping.csv", "w");
    fputs("user,item,time\n", file);
    for (int i = 0; i < OLD_ITEMS + SHOPPED; i++) {
        const int user = (int)pace_random_below(pace_random_at(1, i), 1 + i / 20);
        const int rank = (int)pace_random_below(pace_random_at(2, i), 1 + i % 100);
        fprintf(file, "u%d,i%d,%d\n", i < OLD_ITEMS ? 900 + i % 10 : user,
                i < OLD_ITEMS ? i : rank * TASTES + user % TASTES, FIRST_TIME + i);
    }
    fclose(file);
}

static pace_live_table *recommend_to_shoppers(pace_live *live, pace_live_request request) {
    static const char *const users[SHOPPERS] = {"new", "u1", "u2", "u3", "u4",  "u5",
                                                "u6",  "u7", "u8", "u9", "u10", "u11"};
    pace_error error;
    pace_live_table *table = NULL;
    request.size = sizeof request;
    request.nodes = users;
    request.node_count = SHOPPERS;
    assert_ok(pace_live_recommend(&table, live, &request, &error));
    assert_int_equal(table->rows, SHOPPERS * request.top);
    return table;
}

/* How many rows of the exact lists are in the retrieved ones, with the same probability. */
static int64_t rows_kept(pace_live *live, pace_live_request request) {
    pace_live_table *found = recommend_to_shoppers(live, request);
    request.exact = true;
    pace_live_table *exact = recommend_to_shoppers(live, request);
    int64_t kept = 0;
    for (int64_t row = 0; row < exact->rows; row++)
        for (int64_t i = 0, other = row - row % request.top; i < request.top; i++, other++)
            kept += strcmp(exact->texts[2 * row + 1], found->texts[2 * other + 1]) == 0 &&
                    exact->numbers[2 * row + 1] == found->numbers[2 * other + 1];
    pace_live_table_free(found);
    pace_live_table_free(exact);
    return kept;
}

/* For one of its buyers; 0 if it is not in the top 100. */
static int64_t rank_of_hit(pace_live *live, const char *exact) {
    char line[80];
    snprintf(line, sizeof line,
             "{\"op\": \"recommend\", \"user\": \"u150\", \"top\": 100, \"exact\": %s}", exact);
    const json_t *rows = json_object_get(reply_to(live, line), "recommendations");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(pace_json_text_at(json_array_get(rows, i), "destination"), "hit") == 0)
            return (int64_t)i + 1;
    return 0;
}

static void retrieval_keeps_the_exact_lists(void **state) {
    (void)state;
    pace_error error;
    write_shopping();
    assert_ok(
        train_narrow(NULL, "shopping.csv", TRAIN(.out = "shop", .epochs = 1), TGN(0), &error));
    pace_live *live = open_live("shop", (pace_live_options){.threads = 1});
    assert_in_range(rows_kept(live, (pace_live_request){.top = 10}), 114, 120);
    assert_in_range(rows_kept(live, (pace_live_request){.top = 10, .unmet = true}), 114, 120);

    /* Without the items that anybody still buys, too little is retrieved, and all are scored. */
    FILE *file = fopen("bought.csv", "w");
    for (int item = 0; item < 100 * TASTES; item++)
        fprintf(file, "i%d\n", item);
    fclose(file);
    const pace_live_list bought = {sizeof bought, .data = "bought.csv"};
    assert_int_equal(rows_kept(live, (pace_live_request){.top = 10, .exclude = &bought}), 120);

    /* An item is retrieved as soon as it is in demand. */
    for (int i = 0; i < 60; i++) {
        char line[80];
        snprintf(line, sizeof line, "{\"user\": \"u%d\", \"item\": \"hit\", \"time\": %d}", 100 + i,
                 FIRST_TIME + OLD_ITEMS + SHOPPED + (i ^ 1));
        assert_null(json_object_get(reply_to(live, line), "error"));
    }
    const int64_t rank = rank_of_hit(live, "true");
    assert_int_not_equal(rank, 0);
    assert_int_equal(rank_of_hit(live, "false"), rank);
    pace_live_free(live);
    reply_to(NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_call_two_calls_and_lines_agree),
        cmocka_unit_test(live_scores_are_those_of_training),
        cmocka_unit_test(rows_keep_their_order_and_ids),
        cmocka_unit_test(scoring_without_taking_in_changes_nothing),
        cmocka_unit_test(bad_tables_are_refused_whole),
        cmocka_unit_test(recommendations_are_the_likeliest_links),
        cmocka_unit_test(recommendations_keep_to_their_lists),
        cmocka_unit_test(retrieval_keeps_the_exact_lists),
        cmocka_unit_test(large_graphs_go_in_pieces),
        cmocka_unit_test(embeddings_are_written_as_csv_and_npy),
        cmocka_unit_test(unknown_categories_are_noted),
        cmocka_unit_test(bare_links_need_no_header),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

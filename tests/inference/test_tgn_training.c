/* What a TGN's training does beyond links: labels, node features, newer events, caches and files.
 */
#include "payments.h"

#include "base/file.h"
#include "base/random.h"
#include "support/notes.h"

#include <unistd.h>

static void a_label_is_learnt_only_if_it_can_be(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    char *summary = NULL;
    write_payments("many.csv", 0, 12000);
    assert_ok(train_narrow(&run, "many.csv", TRAIN(.out = "fraud"),
                           TGN(.events = COLUMNS(.label = "fraud")), &error));
    const double rate = number_at(run, "quality.test.label_base_rate");
    assert_near(rate, 1 - (log(1000) + 2 * log(1500)) / 24, 0.02);
    assert_true(number_at(run, "quality.test.label_auc") > 0.99);
    assert_true(number_at(run, "quality.test.label_ap") > 0.95);
    assert_near(number_at(run, "quality.test.label_recall_at_1_percent"), 0.01 / rate, 0.01);
    assert_string_equal(text_at(run, "workload.metric"), "mean_ap");
    assert_ok(pace_run_summary(&summary, run, &error));
    assert_contains(summary, "at 1% alerts");
    pace_text_free(summary);
    pace_run_free(run);

    assert_ok(train_narrow(&run, "many.csv", TRAIN(.out = "luck", .target = 0.6),
                           TGN(.events = COLUMNS(.label = "luck", .ignore = "fraud")), &error));
    assert_near(number_at(run, "quality.test.label_auc"), 0.5, 0.05);
    assert_string_equal(text_at(run, "workload.metric"), "ap");
    pace_run_free(run);
}

/* Each payer comes once, so only the table can tell which shop it goes to. */
static const char *write_visits(const char *table) {
    FILE *visits = fopen("visits.csv", "w"), *nodes = fopen(table, "w");
    require(visits && nodes, "cannot write");
    fputs("user,item,time\n", visits);
    fputs("town,user,is_fraud\n", nodes);
    for (int i = 0; i < 3100; i++) {
        const int town = (int)(pace_random_at(3, (uint64_t)i) % 8);
        if (i < 3000)
            fprintf(visits, "%d,%d,%d\n", i, town, i);
        fprintf(nodes, "town %d,%d,0\n", town, i);
    }
    fclose(visits);
    fclose(nodes);
    return "visits.csv";
}

static void node_features_tell_of_new_nodes(void **state) {
    (void)state;
    pace_error error;
    heard_notes heard;
    pace_run *run = NULL;
    assert_ok(train_narrow(&run, write_visits("users.csv"), TRAIN(.out = "blind"), TGN(0), &error));
    assert_near(number_at(run, "quality.test.auc"), 0.5, 0.06);
    pace_run_free(run);
    const pace_train_options options = {
        .out = "towns", .epochs = 25, .patience = PACE_OFF, .monitor = listen_for_notes(&heard)};
    assert_ok(train_narrow(&run, "visits.csv", options, TGN(.node_features = "users.csv"), &error));
    assert_contains(heard.text, "3,000 known nodes, 100 yet to come");
    assert_contains(heard.text, "\"is_fraud\" (label)");
    assert_true(number_at(run, "quality.test.auc") > 0.65);
    pace_run_free(run);

    /* One node waits in the state, and its twin comes in a later table. */
    char table[64];
    snprintf(table, sizeof table, "user,town\ntwin,town %d\n", (int)(pace_random_at(3, 3050) % 8));
    pace_live *live =
        open_live("towns", (pace_live_options){.node_features = write_text("more.csv", table)});
    pace_live_table *scores = predict(
        live, write_text("next.csv", "user,item,time\n3050,1,4000\ntwin,1,4000\nnobody,1,4000\n"),
        false);
    assert_near(scores->numbers[0], scores->numbers[1], 0);
    assert_true(scores->numbers[0] != scores->numbers[2]);
    pace_live_table_free(scores);
    pace_live_free(live);

    static const char *const cases[][2] = {
        {"user,age\n1,20\n1.0,30\n", "bad.csv:3: column \"user\": \"1.0\" has a row already"},
        {"id,age\n1,20\n2,35\n3,20\n", "both a source and a destination"},
        {"user,age\nann,20\nbob,35\ncy,20\n", "no id in column \"user\" is a node"},
        {"user,age\n1,20\n2,20\n", "no column that can be a node's feature"}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++)
        assert_fails(train_narrow(NULL, "visits.csv", TRAIN(.out = "never"),
                                  TGN(.node_features = write_text("bad.csv", cases[i][0])), &error),
                     PACE_ERROR_INPUT, cases[i][1]);
}

static bool stop_in_epoch_two(void *context, const pace_progress *progress) {
    (void)context;
    return strcmp(progress->stage, "epoch 2") != 0;
}

static void training_goes_on_from_a_run(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    write_payments("newer.csv", TRAINED, TRAINED + 700);
    const pace_train_options still = {sizeof still, "still", .steps = 1, .learning_rate = 1e-30};
    const pace_tgn_options from = {sizeof from, .from = "run"};
    assert_ok(pace_train_tgn(&run, "newer.csv", &still, &from, &error));
    assert_true(same_file("run", "still", "model.safetensors"));
    assert_true(number_at(run, "quality.test.ap") > 0.8);
    assert_near(number_at(run, "data.rows"), 700, 0);
    assert_near(number_at(run, "data.earlier_rows"), TRAINED, 0);
    pace_run_free(run);

    const pace_monitor stopper = {.progress = stop_in_epoch_two};
    assert_ok(train_narrow(NULL, "newer.csv", TRAIN(.out = "next", .epochs = 3), from, &error));
    assert_int_equal(train_narrow(NULL, "newer.csv",
                                  TRAIN(.out = "broken", .epochs = 3, .monitor = &stopper), from,
                                  &error),
                     PACE_INTERRUPTED);
    assert_ok(train_narrow(NULL, "newer.csv", TRAIN(.out = "broken", .epochs = 3, .resume = true),
                           from, &error));
    assert_true(same_file("next", "broken", "model.safetensors"));
    assert_true(same_file("next", "broken", "scores.csv"));
    pace_live *live = open_live("next", (pace_live_options){0});
    assert_int_equal(pace_live_events(live), TRAINED + 700);
    pace_live_free(live);

    assert_fails(train_narrow(NULL, "trained.csv", TRAIN(.out = "never"), from, &error),
                 PACE_ERROR_INPUT, "older than the state");
    assert_fails(train_narrow(NULL, "newer.csv", TRAIN(.out = "never"),
                              TGN(.from = "run", .heads = 4), &error),
                 PACE_ERROR_USAGE, "--heads is 2 in the run");
}

static void files_and_a_cache_change_no_bit(void **state) {
    (void)state;
    pace_error error;
    heard_notes heard;
    pace_tgn_options tgn = {.events = COLUMNS(.label = "fraud", .ignore = "luck"),
                            .cache = "log.cache",
                            .state_dir = "a/b"};
    pace_train_options train = {.out = "filed", .overwrite = true};
    for (int round = 0; round < 3; round++) {
        if (round == 2) /* the same bytes in a new file */
            write_payments("trained.csv", 0, TRAINED);
        train.monitor = listen_for_notes(&heard);
        assert_ok(train_narrow(NULL, "trained.csv", train, tgn, &error));
        assert_int_equal(strstr(heard.text, "mapped log.cache") != NULL, round > 0);
        assert_true(same_file("run", "filed", "model.safetensors"));
        assert_true(same_file("run", "filed", "scores.csv"));
    }
    assert_int_equal(rmdir("a/b"), 0);

    tgn = TGN(.cache = "log.cache", .no_scores = true);
    for (int round = 0; round < 2; round++) { /* other flags, and then another log */
        train.monitor = listen_for_notes(&heard);
        assert_ok(train_narrow(NULL, round ? write_payments("short.csv", 0, 500) : "trained.csv",
                               train, tgn, &error));
        assert_null(strstr(heard.text, "mapped"));
    }
    assert_false(pace_path_exists("filed/scores.csv"));
    assert_fails(train_narrow(NULL, "short.csv", train, TGN(.cache = "trained.csv"), &error),
                 PACE_ERROR_USAGE, "not a cache");
    assert_fails(train_narrow(NULL, "short.csv", train, TGN(.state_dir = "short.csv"), &error),
                 PACE_ERROR_SYSTEM, "a file has that name");
}

static void a_users_own_scores_are_kept(void **state) {
    (void)state;
    pace_error error;
    assert_ok(pace_folder_make("games", &error));
    write_payments("games/scores.csv", 0, 500);
    const pace_train_options train = {.out = "games", .overwrite = true, .steps = 1};
    assert_fails(train_narrow(NULL, "games/scores.csv", train, TGN(0), &error), PACE_ERROR_USAGE,
                 "scores.csv exists");
    assert_ok(train_narrow(NULL, "games/scores.csv", train, TGN(.no_scores = true), &error));
    char *text = read_bytes("games/scores.csv", NULL);
    assert_contains(text, "id,payer,payee");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_label_is_learnt_only_if_it_can_be),
        cmocka_unit_test(node_features_tell_of_new_nodes),
        cmocka_unit_test(training_goes_on_from_a_run),
        cmocka_unit_test(files_and_a_cache_change_no_bit),
        cmocka_unit_test(a_users_own_scores_are_kept),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

/* What a TGN's training does beyond links: labels, node features, newer events, caches and files.
 */
#include "payments.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/json.h"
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

static int below(uint64_t key, int index, int bound) {
    return (int)pace_random_below(pace_random_at(key, (uint64_t)index), bound);
}

static FILE *begin_log(const char *path, const char *header) {
    FILE *file = fopen(path, "w");
    require(file, "cannot write %s", path);
    fprintf(file, "%s\n", header);
    return file;
}

static double figure_of(const char *data, pace_tgn_options tgn, const char *path) {
    pace_error error;
    pace_run *run = NULL;
    assert_ok(train_narrow(&run, data, TRAIN(.out = "figure", .overwrite = true), tgn, &error));
    const double figure = number_at(run, path);
    pace_run_free(run);
    return figure;
}

/* Some users are bad, which nothing but their labels shows. */
static void past_labels_tell_only_with_a_delay(void **state) {
    (void)state;
    FILE *file = begin_log("users.csv", "user,item,time,bad,shuffled");
    for (int i = 0; i < 5000; i++)
        fprintf(file, "u%d,i%d,%d,%d,%d\n", below(1, i, 500), below(2, i, 20), FIRST_TIME + 60 * i,
                below(1, i, 500) % 3 == 0, below(3, i, 500) % 3 == 0);
    fclose(file);
    const char *const auc = "quality.test.label_auc";
    pace_tgn_options tgn = {.events = COLUMNS(.label = "bad", .ignore = "shuffled")};
    assert_near(figure_of("users.csv", tgn, auc), 0.5, 0.08);
    tgn.label_delay = "2h";
    assert_true(figure_of("users.csv", tgn, auc) > 0.98);
    tgn = TGN(.events = COLUMNS(.label = "shuffled", .ignore = "bad"), .label_delay = "0");
    assert_near(figure_of("users.csv", tgn, auc), 0.5, 0.06);
}

/* Each user keeps to one of 20 genres, and takes no item twice. */
static void genres_are_learnt(void **state) {
    (void)state;
    enum { USERS = 600, GENRES = 20, ITEMS = 29 }; /* of a genre; a prime */
    FILE *file = begin_log("genres.csv", "user,item,time");
    for (int i = 0, taken[USERS] = {0}; i < 6000; i++) {
        const int user = below(1, i, USERS);
        const int item = below(2, user, ITEMS) + taken[user]++ * (1 + below(3, user, ITEMS - 1));
        fprintf(file, "u%d,i%d,%d\n", user, user % GENRES * ITEMS + item % ITEMS, i);
    }
    fclose(file);
    assert_true(figure_of("genres.csv", TGN(0), "quality.test.ap") >= 0.9);
}

/* A few users are active at a time, and each has a dozen items of its own. */
static void mixed_negatives_tell_of_idle_pairs(void **state) {
    (void)state;
    pace_error error;
    FILE *file = begin_log("sessions.csv", "user,item,time");
    for (int i = 0; i < 5000; i++) {
        const int user = below(1, i / 8 + below(2, i, 3), 60);
        fprintf(file, "u%d,i%d,%d\n", user, (3 * user + below(3, i, 12)) % 180, i);
    }
    fclose(file);
    double historical[2], random[2];
    for (int mixes = 0; mixes < 2; mixes++) {
        const pace_tgn_options tgn = {.negatives =
                                          mixes ? PACE_NEGATIVES_MIXED : PACE_NEGATIVES_RANDOM};
        const pace_evaluate_options options = {sizeof options, .ranked = PACE_OFF, .threads = 1,
                                               .json = true};
        char *text = NULL;
        random[mixes] = figure_of("sessions.csv", tgn, "quality.test.ap");
        assert_ok(pace_evaluate_tgn(&text, "figure", &options, &error));
        json_auto_t *figures = json_loads(text, 0, NULL);
        historical[mixes] = pace_json_number_at(figures, "historical.model.ap");
        pace_text_free(text);
    }
    require(historical[1] > historical[0] + 0.1, "%g is not far above %g", historical[1],
            historical[0]);
    assert_near(random[1], random[0], 0.03);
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

    const pace_train_options usual = {sizeof usual, "gentle", .steps = 1, .batch = 200};
    assert_ok(pace_train_tgn(&run, "newer.csv", &usual, &from, &error));
    assert_near(number_at(run, "settings.lr"), 3e-4, 1e-9);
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

static void threads_files_and_resuming_change_no_bit_with_a_delay(void **state) {
    (void)state;
    pace_error error;
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "straight"), DELAYED(), &error));
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "bent", .steps = 41, .threads = 3),
                           DELAYED(.state_dir = "bent-files"), &error));
    pace_train_options train = {.out = "bent", .threads = 2, .resume = true};
    assert_ok(train_narrow(NULL, "trained.csv", train, DELAYED(), &error));
    assert_true(same_file("straight", "bent", "model.safetensors"));
    assert_true(same_file("straight", "bent", "scores.csv"));

    train.out = "never";
    assert_fails(train_narrow(NULL, "trained.csv", train,
                              TGN(.from = "straight", .label_delay = "1h"), &error),
                 PACE_ERROR_USAGE, "--label-delay is as in the run");
    assert_fails(
        train_narrow(NULL, "trained.csv", train, TGN(.from = "run", .label_delay = "1h"), &error),
        PACE_ERROR_USAGE, "--label-delay is as in the run");
    assert_fails(train_narrow(NULL, "trained.csv", train,
                              TGN(.from = "run", .negatives = PACE_NEGATIVES_RANDOM), &error),
                 PACE_ERROR_USAGE, "--negatives is as in the run");
}

static double cell_of(const char *line, int column) {
    for (; column > 0; column--)
        line = strchr(line, ',') + 1;
    return strtod(line, NULL);
}

/* Of the payments from `first` on, whose batches of 35 fit its splits, `run` has the scores that
 * `source` gives in calls of 101 events with a save between them. */
static void assert_scores_as_live(const char *run, const char *source, int64_t first, int64_t end) {
    pace_error error;
    /* --from takes the earlier run's last batch into memory one batch later than a call does. */
    const double tolerance = first == 0 ? 6e-8 : 1e-3;
    pace_path path;
    pace_path_format(&path, NULL, "%s/scores.csv", run);
    char *text = read_bytes(path.text, NULL), *rest = NULL;
    strtok_r(text, "\n", &rest);
    for (int64_t at = first; at < end; at += 101) {
        const pace_live_options options = {.fresh = at == 0, .state = at > first ? "saved" : NULL};
        pace_live *live = open_live(source, options);
        pace_live_table *table =
            predict(live, write_payments("call.csv", at, pace_min(at + 101, end)), false);
        for (int64_t row = pace_max(0, first + (end - first) * 7 / 10 - at); row < table->rows;
             row++) {
            const char *line = strtok_r(NULL, "\n", &rest);
            assert_near(cell_of(line, 5), table->numbers[2 * row], tolerance);
            assert_near(cell_of(line, 9), table->numbers[2 * row + 1], tolerance);
        }
        remove("saved");
        assert_ok(pace_live_save(live, "saved", &error));
        pace_live_table_free(table);
        pace_live_free(live);
    }
    free(text);
}

/* Runs that learn nothing have the memory that a replay gives. */
static void training_and_saved_calls_agree_on_labels(void **state) {
    (void)state;
    pace_error error;
    const pace_tgn_options kinds[] = {DELAYED(),
                                      TGN(.events = COLUMNS(.label = "luck", .ignore = "fraud"))};
    for (size_t i = 0; i < PACE_COUNT(kinds); i++) {
        pace_train_options still = {
            .out = "first", .overwrite = true, .batch = 35, .epochs = 1, .learning_rate = 1e-30};
        assert_ok(train_narrow(NULL, write_payments("first.csv", 0, 700), still, kinds[i], &error));
        assert_scores_as_live("first", "first", 0, 700);
        still.out = "second";
        assert_ok(train_narrow(NULL, write_payments("second.csv", 700, 1400), still,
                               TGN(.from = "first"), &error));
        assert_scores_as_live("second", "first", 700, 1400);
    }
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
        cmocka_unit_test(past_labels_tell_only_with_a_delay),
        cmocka_unit_test(genres_are_learnt),
        cmocka_unit_test(mixed_negatives_tell_of_idle_pairs),
        cmocka_unit_test(node_features_tell_of_new_nodes),
        cmocka_unit_test(training_goes_on_from_a_run),
        cmocka_unit_test(threads_files_and_resuming_change_no_bit_with_a_delay),
        cmocka_unit_test(training_and_saved_calls_agree_on_labels),
        cmocka_unit_test(files_and_a_cache_change_no_bit),
        cmocka_unit_test(a_users_own_scores_are_kept),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

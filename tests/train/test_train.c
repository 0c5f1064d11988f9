/* The training loop and its record, through the public API. */
#include "support/partials.h"
#include "support/training.h"

#include "runs/folder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

static const char data[] = "events.csv";

static int set_up(void **state) {
    if (enter_scratch(state) != 0)
        return -1;
    generate(data, (pace_generate_options){.events = 3000, .features = 2});
    return 0;
}

static double in_history(const pace_run *run, size_t index, const char *key) {
    return json_number_value(json_object_get(json_array_get(field_at(run, "history"), index), key));
}

static void the_record_adds_up(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL, *stored = NULL;
    const pace_train_options options = {
        .out = "a/b", .epochs = 2, .batch = 64, .price = 3.6, .system = "box\n1"};
    assert_ok(train_small(&run, data, options, &error));
    assert_string_equal(text_at(run, "status"), "finished");
    assert_string_equal(text_at(run, "workload.name"), "tgn/events");
    assert_string_equal(text_at(run, "system.name"), "box?1");
    assert_true(json_is_true(field_at(run, "data.generated")));
    assert_true(json_is_null(field_at(run, "joules")));
    assert_true(json_is_null(field_at(run, "seconds.to_target")));

    const double rows = number_at(run, "data.train_rows"), train = number_at(run, "seconds.train");
    assert_near(rows + number_at(run, "data.val_rows") + number_at(run, "data.test_rows"), 3000, 0);
    assert_near(number_at(run, "samples"), 2 * rows, 0);
    assert_near(number_at(run, "steps"), 2 * ceil(rows / 64), 0);
    assert_near(number_at(run, "samples_per_second") * train, 2 * rows, 1e-6);
    assert_near(number_at(run, "dollars"), number_at(run, "seconds.total") / 1000, 1e-12);
    assert_true(train < in_history(run, 1, "seconds"));
    assert_true(in_history(run, 1, "seconds") < number_at(run, "seconds.total"));
    assert_true(number_at(run, "peak_bytes") > 1 << 20);

    char *summary = NULL;
    assert_ok(pace_run_summary(&summary, run, &error));
    assert_contains(summary, "tgn/events (generated data): 3,000 events");
    assert_contains(summary, "at $3.6 an hour");
    assert_ok(pace_run_read(&stored, "a/b", &error));
    assert_string_equal(pace_run_json(stored), pace_run_json(run));
    pace_text_free(summary);
    pace_run_free(stored);
    pace_run_free(run);
}

static void the_seed_alone_decides_the_weights(void **state) {
    (void)state;
    pace_error error;
    pace_train_options options = {.out = "one", .epochs = 2, .threads = 1};
    assert_ok(train_small(NULL, data, options, &error));
    for (options.threads = 2; options.threads <= 7; options.threads += 5) {
        options.out = "many";
        options.overwrite = true;
        assert_ok(train_small(NULL, data, options, &error));
        assert_true(same_file("one", "many", PACE_MODEL_FILE));
    }
    options.threads = options.seed = 1;
    assert_ok(train_small(NULL, data, options, &error));
    assert_false(same_file("one", "many", PACE_MODEL_FILE));
}

static void early_stopping_keeps_the_best_epoch(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL, *shorter = NULL;
    pace_train_options options = {.out = "long", .patience = 2, .learning_rate = 0.05};
    assert_ok(train_small(&run, data, options, &error));
    const size_t best = (size_t)number_at(run, "quality.best_epoch");
    assert_int_equal(json_array_size(field_at(run, "history")), best + 2);
    assert_near(number_at(run, "quality.val.ap"), in_history(run, best - 1, "val"), 0);
    for (size_t epoch = 0; epoch < best + 2; epoch++)
        assert_true(in_history(run, epoch, "val") <= number_at(run, "quality.val.ap"));

    options.out = "short";
    options.epochs = (int64_t)best;
    assert_ok(train_small(&shorter, data, options, &error));
    assert_true(same_file("long", "short", PACE_MODEL_FILE));
    assert_near(number_at(shorter, "quality.test.ap"), number_at(run, "quality.test.ap"), 0);
    pace_run_free(shorter);
    pace_run_free(run);
}

static void a_target_is_reached_or_missed(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    const pace_train_options easy = {.out = "easy", .target = 0.7, .learning_rate = 0.005};
    assert_ok(train_small(&run, data, easy, &error));
    const size_t last = json_array_size(field_at(run, "history")) - 1;
    assert_string_equal(text_at(run, "status"), "reached");
    assert_near(number_at(run, "seconds.to_target"), in_history(run, last, "seconds"), 0);
    for (size_t epoch = 0; epoch <= last; epoch++)
        assert_int_equal(in_history(run, epoch, "val") >= 0.7, epoch == last);
    pace_run_free(run);

    const pace_train_options hard = {.out = "hard", .target = 0.9999, .steps = 5};
    assert_fails(train_small(&run, data, hard, &error), PACE_MISSED, "missed the target of 0.9999");
    assert_string_equal(text_at(run, "status"), "missed");
    assert_near(number_at(run, "samples"), 5 * 200, 0);
    assert_true(json_is_null(field_at(run, "seconds.to_target")));
    assert_true(pace_path_exists("hard/" PACE_MODEL_FILE));
    pace_run_free(run);
}

static void folders_are_never_taken_unasked(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    assert_ok(train_small(NULL, data, (pace_train_options){.steps = 1}, &error));
    assert_ok(train_small(&run, data, (pace_train_options){.steps = 1}, &error));
    assert_string_equal(pace_run_folder(run), "runs/tgn-events-2");
    pace_run_free(run);

    pace_train_options options = {.out = "runs/tgn-events", .steps = 1};
    assert_fails(train_small(NULL, data, options, &error), PACE_ERROR_USAGE,
                 "holds a finished run");
    unlink("runs/tgn-events/" PACE_RECORD_FILE);
    assert_fails(train_small(NULL, data, options, &error), PACE_ERROR_USAGE, "add --resume");
    write_text("foreign/" PACE_CONFIG_FILE, "{}");
    options.out = "foreign";
    assert_fails(train_small(NULL, data, options, &error), PACE_ERROR_USAGE, "config.json exists");
    unlink("foreign/" PACE_CONFIG_FILE);

    const int lock = open("foreign", O_RDONLY);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    options.overwrite = true;
    assert_fails(train_small(NULL, data, options, &error), PACE_ERROR_USAGE, "another process");
    close(lock);
}

static void failures_leave_earlier_results_whole(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    pace_train_options options = {.out = "copy", .steps = 9};
    assert_ok(train_small(NULL, data, options, &error));
    options.out = "kept";
    assert_ok(train_small(NULL, data, options, &error));
    assert_int_equal(link("kept/" PACE_RECORD_FILE, "copy/kept.json"), 0);
    assert_int_equal(rename("copy/kept.json", "copy/" PACE_RECORD_FILE), 0);

    options.overwrite = true;
    options.seed = 1;
    assert_fails(train_small(NULL, write_text("empty.csv", ""), options, &error), PACE_ERROR_INPUT,
                 "empty");
    assert_int_equal(pace_checkpoint_latest("kept"), 9);

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max});
    const pace_status on_full_disk = train_small(NULL, data, options, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(on_full_disk, PACE_ERROR_SYSTEM, "cannot write kept/checkpoint-9.safetensors");
    assert_false(holds_partial("kept"));

    options.learning_rate = 1e6;
    assert_fails(train_small(&run, data, options, &error), PACE_ERROR_DIVERGED, "--lr below 1e+06");
    assert_string_equal(text_at(run, "status"), "failed");
    assert_true(json_is_null(field_at(run, "quality.test")));
    assert_true(same_file("kept", "copy", PACE_MODEL_FILE));
    assert_true(same_file("kept", "copy", PACE_RECORD_FILE));
    assert_int_equal(pace_checkpoint_latest("kept"), 9);
    pace_run_free(run);
}

static void impossible_settings_are_named(void **state) {
    (void)state;
    static const struct {
        pace_train_options train;
        pace_tgn_options tgn;
        pace_status status;
        const char *message;
    } cases[] = {
        {{.target = 95}, {0}, PACE_ERROR_USAGE, "--target is a score from 0 to 1"},
        {{.eval_steps = 5}, {0}, PACE_ERROR_USAGE, "validates only after an epoch"},
        {{.learning_rate = NAN}, {0}, PACE_ERROR_USAGE, "--lr must be"},
        {{.batch = -1}, {0}, PACE_ERROR_USAGE, "--batch is -1"},
        {{.resume = true, .overwrite = true}, {0}, PACE_ERROR_USAGE, "choose one"},
        {{0}, {.embedding_width = 16, .heads = 3}, PACE_ERROR_USAGE, "a multiple of --heads"},
        {{0}, {.label_delay = "soon"}, PACE_ERROR_USAGE, "--label-delay is a length of time"},
        {{0}, {.label_delay = "-1d"}, PACE_ERROR_USAGE, "--label-delay is a length of time"},
        {{0}, {.label_delay = "7d"}, PACE_ERROR_USAGE, "--label-delay needs --label"},
        {{0},
         {.label_delay = "0", .protocol = PACE_PROTOCOL_DYGLIB},
         PACE_ERROR_USAGE,
         "takes no --label-delay"},
        {{0},
         {.negatives = PACE_NEGATIVES_MIXED, .no_pair_history = true},
         PACE_ERROR_USAGE,
         "needs the pair history"},
        {{0}, {.dropout = 1}, PACE_ERROR_USAGE, "--dropout is 1"},
        {{.batch = 3000},
         {.memory_width = 65536, .time_width = 65536, .embedding_width = 65536, .heads = 65536},
         PACE_ERROR_MEMORY,
         "not enough memory"},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_error error;
        pace_run *run = NULL;
        pace_train_options train = cases[i].train;
        pace_tgn_options tgn = cases[i].tgn;
        train.size = sizeof train;
        train.out = "never";
        tgn.size = sizeof tgn;
        assert_fails(pace_train_tgn(&run, data, &train, &tgn, &error), cases[i].status,
                     cases[i].message);
        assert_null(run);
        assert_false(pace_path_exists("never"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_record_adds_up),
        cmocka_unit_test(the_seed_alone_decides_the_weights),
        cmocka_unit_test(early_stopping_keeps_the_best_epoch),
        cmocka_unit_test(a_target_is_reached_or_missed),
        cmocka_unit_test(folders_are_never_taken_unasked),
        cmocka_unit_test(failures_leave_earlier_results_whole),
        cmocka_unit_test(impossible_settings_are_named),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}

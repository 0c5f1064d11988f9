/* A run that is stopped and resumed ends as an unbroken one does. */
#include "support/training.h"

#include "runs/folder.h"

static const char data[] = "events.csv";

/* Two turns an epoch, and a rate at which later epochs need not be the best. */
static const pace_train_options usual = {.epochs = 3, .learning_rate = 0.1};

static pace_train_options into(const char *folder, bool resume) {
    pace_train_options options = usual;
    options.out = folder;
    options.resume = resume;
    options.overwrite = !resume;
    return options;
}

static int set_up(void **state) {
    if (enter_scratch(state) != 0)
        return -1;
    generate(data, (pace_generate_options){.events = 6000, .features = 1});
    return train_small(NULL, data, into("unbroken", false), NULL) != PACE_OK;
}

static void assert_ends_as_unbroken(const pace_run *run) {
    static const char *const numbers[] = {"steps",          "samples",         "quality.best_epoch",
                                          "quality.val.ap", "quality.test.ap", "quality.test.auc"};
    pace_error error;
    pace_run *unbroken = NULL;
    assert_ok(pace_run_read(&unbroken, "unbroken", &error));
    assert_true(same_file("unbroken", pace_run_folder(run), PACE_MODEL_FILE));
    for (size_t i = 0; i < PACE_COUNT(numbers); i++)
        assert_near(number_at(run, numbers[i]), number_at(unbroken, numbers[i]), 1e-14);
    const json_t *history = field_at(run, "history");
    assert_int_equal(json_array_size(history), usual.epochs);
    for (int64_t i = 0; i < usual.epochs; i++) {
        const json_t *expected = json_array_get(field_at(unbroken, "history"), i);
        assert_near(json_number_value(json_object_get(json_array_get(history, i), "loss")),
                    json_number_value(json_object_get(expected, "loss")), 1e-14);
    }
    pace_run_free(unbroken);
}

static bool count_down(void *context, const pace_progress *progress) {
    (void)progress;
    return --*(int *)context > 0;
}

static void from_an_interruption_at_any_point(void **state) {
    (void)state;
    for (int calls = 1;; calls++) {
        pace_error error;
        pace_run *stopped = NULL, *run = NULL;
        char folder[32];
        snprintf(folder, sizeof folder, "stopped-%d", calls);
        pace_train_options options = into(folder, false);
        options.monitor = &(pace_monitor){.progress = count_down, .context = &(int){calls}};
        const pace_status status = train_small(&stopped, data, options, &error);
        if (status == PACE_OK) {
            assert_true(calls > 3 * usual.epochs);
            pace_run_free(stopped);
            return;
        }
        assert_fails(status, PACE_INTERRUPTED, "interrupted");
        options = into(folder, true);
        options.threads = 1 + calls % 3;
        assert_ok(train_small(&run, data, options, &error));
        assert_ends_as_unbroken(run);
        if (stopped) {
            assert_string_equal(text_at(stopped, "status"), "interrupted");
            assert_true(number_at(run, "seconds.train") >= number_at(stopped, "seconds.train"));
        }
        pace_run_free(stopped);
        pace_run_free(run);
    }
}

static void a_finished_run_is_left_alone_or_taken_further(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL, *again = NULL;
    pace_train_options options = into("grown", true);
    options.steps = 7;
    assert_ok(train_small(&run, data, options, &error));
    const double first_part = number_at(run, "seconds.total");
    pace_run_free(run);
    options.steps = 0;
    options.epochs = 2;
    assert_ok(train_small(NULL, data, options, &error));
    assert_ok(train_small(&run, data, into("grown", true), &error));
    assert_ends_as_unbroken(run);
    assert_true(pace_json_number_at(json_array_get(field_at(run, "history"), 0), "seconds") >
                first_part);

    assert_ok(train_small(&again, data, into("grown", true), &error));
    assert_string_equal(pace_run_json(again), pace_run_json(run));
    pace_run_free(again);
    pace_run_free(run);
}

static void further_work_adds_to_all_of_the_earlier_time(void **state) {
    (void)state;
    pace_error error;
    pace_run *first = NULL, *second = NULL;
    pace_train_options options = {.out = "added", .epochs = 1, .resume = true};
    assert_ok(train_small(&first, data, options, &error));
    json_t *stored = pace_record_to_json(first->record);
    json_object_set_new(json_object_get(stored, "seconds"), "total", json_real(500));
    assert_int_equal(json_dump_file(stored, "added/" PACE_RECORD_FILE, 0), 0);
    json_decref(stored);
    options.target = 0.01;
    assert_ok(train_small(&second, data, options, &error));
    assert_true(number_at(second, "seconds.total") > 500);
    assert_true(number_at(second, "seconds.to_target") < 500); /* as the first part saw it */
    options.steps = 2;
    assert_fails(train_small(NULL, data, options, &error), PACE_ERROR_USAGE, "beyond what");
    pace_run_free(first);
    pace_run_free(second);
}

static bool until_validation(void *context, const pace_progress *progress) {
    (void)context;
    return strcmp(progress->stage, "validating") != 0;
}

/* The two runs differ only in how they read the columns, which their records do not show. */
static void a_replaced_run_is_not_taken_for_the_new_one(void **state) {
    (void)state;
    pace_error error;
    const pace_events_options swapped = {.size = sizeof swapped, .source = "2", .destination = "1"};
    const pace_tgn_options tgn = {.size = sizeof tgn, .memory_width = 4, .events = &swapped};
    pace_train_options options = {.size = sizeof options, .out = "fresh", .epochs = 1};
    pace_run *runs[4] = {0};
    assert_ok(pace_train_tgn(&runs[0], data, &options, &tgn, &error));
    options.out = "replaced";
    assert_ok(pace_train_tgn(&runs[1], data, &options,
                             &(pace_tgn_options){.size = sizeof tgn, .memory_width = 4}, &error));
    pace_train_options stopping = options;
    stopping.overwrite = true;
    stopping.monitor = &(pace_monitor){.progress = until_validation};
    assert_int_equal(pace_train_tgn(&runs[2], data, &stopping, &tgn, &error), PACE_INTERRUPTED);
    options.resume = true;
    assert_ok(pace_train_tgn(&runs[3], data, &options, &tgn, &error));
    assert_true(same_file("fresh", "replaced", PACE_MODEL_FILE));
    assert_false(pace_replacement_is_under_way("replaced"));
    for (size_t i = 0; i < PACE_COUNT(runs); i++)
        pace_run_free(runs[i]);
}

static void files_of_one_name_keep_their_own_folders(void **state) {
    (void)state;
    pace_error error;
    const char *const logs[] = {"jan/log.csv", "feb/log.csv", "jan/log.csv", "mar/log.csv"};
    const char *const folders[] = {"runs/tgn-log", "runs/tgn-log-2", "runs/tgn-log",
                                   "runs/tgn-log-3"};
    for (size_t i = 0; i < PACE_COUNT(logs); i++) {
        pace_run *run = NULL;
        generate(write_text(logs[i], ""), (pace_generate_options){.events = 300,
                                                                  .seed = (uint64_t)logs[i][0],
                                                                  .overwrite = true});
        assert_ok(train_small(&run, logs[i], (pace_train_options){.epochs = 1, .overwrite = i > 1},
                              &error));
        assert_string_equal(pace_run_folder(run), folders[i]);
        pace_run_free(run);
    }
}

static void other_data_or_settings_are_refused(void **state) {
    (void)state;
    pace_error error;
    pace_train_options options = into("unbroken", true);
    generate("other.csv", (pace_generate_options){.events = 6000, .features = 1, .seed = 1});
    assert_fails(train_small(NULL, "other.csv", options, &error), PACE_ERROR_USAGE, "other data");
    options.batch = 100;
    assert_fails(train_small(NULL, data, options, &error), PACE_ERROR_USAGE, "batch 200, not 100");
}

static void copy_stored(const char *name, const char *folder) {
    pace_path from, to;
    pace_path_format(&from, NULL, SOURCE_DIR "/tests/train/format-1/%s", name);
    pace_path_format(&to, NULL, "%s/%s", folder, name);
    size_t size = 0;
    char *bytes = read_bytes(from.text, &size);
    write_bytes(to.text, bytes, size);
    free(bytes);
}

/* format-1/ is a run as the first release stored it. Its files must never be made anew. */
static void the_first_format_still_opens(void **state) {
    (void)state;
    pace_error error;
    pace_run *stored = NULL, *run = NULL;
    copy_stored("checkpoint-7.safetensors", "old");
    copy_stored(PACE_RECORD_FILE, "old");
    assert_ok(pace_run_read(&stored, "old", &error));
    const pace_train_options options = {.out = "old",
                                        .resume = true,
                                        .batch = 20,
                                        .epochs = 1,
                                        .patience = 9,
                                        .precision = PACE_PRECISION_FP32};
    assert_ok(train_small(&run, SOURCE_DIR "/tests/train/format-1/events.csv", options, &error));
    assert_near(number_at(run, "settings.patience"), 9, 0); /* so it was scored afresh */
    assert_near(number_at(run, "seconds.train"), number_at(stored, "seconds.train"), 1e-12);
    assert_near(number_at(run, "quality.test.ap"), number_at(stored, "quality.test.ap"), 1e-9);
    pace_run_free(stored);
    pace_run_free(run);
}

/* Writes `text` over what follows `key` in the header of a checkpoint. */
static void rewrite(const char *path, const char *key, const char *text) {
    size_t size = 0;
    char *bytes = read_bytes(path, &size), *found = memmem(bytes, size, key, strlen(key));
    require(found, "%s lacks %s", path, key);
    for (found += strlen(key); *text; text++)
        *found++ = *text;
    write_bytes(path, bytes, size);
    free(bytes);
}

static void assert_resumes_in(const char *precision, pace_train_options options) {
    pace_error error;
    pace_run *run = NULL;
    options.resume = true;
    options.batch = 20;
    assert_ok(train_small(&run, SOURCE_DIR "/tests/train/format-1/events.csv", options, &error));
    assert_string_equal(text_at(run, "settings.precision"), precision);
    assert_near(number_at(run, "steps"), 7 * options.epochs, 0);
    pace_run_free(run);
}

static void a_run_in_bf16_goes_on_without_it(void **state) {
    (void)state;
    copy_stored("checkpoint-7.safetensors", "moved");
    rewrite("moved/checkpoint-7.safetensors", "precision\\\":\\\"", "bf16");
    setenv("PACELINE_ISA", "baseline", 1);
    assert_resumes_in("bf16", (pace_train_options){.out = "moved", .epochs = 1});
    assert_resumes_in("bf16+fp32", (pace_train_options){.out = "moved", .epochs = 2});
    unsetenv("PACELINE_ISA");
    assert_resumes_in("bf16+fp32", (pace_train_options){.out = "moved", .epochs = 3});
}

/* On AMD's processors with bf16, a new run would choose that. */
static void a_run_in_fp32_stays_in_it(void **state) {
    (void)state;
    pace_error error;
    pace_train_options options = {
        .out = "chosen", .steps = 2, .resume = true, .precision = PACE_PRECISION_FP32};
    assert_ok(train_small(NULL, data, options, &error));
    options.out = "told";
    assert_ok(train_small(NULL, data, options, &error));
    options.steps = 4;
    assert_ok(train_small(NULL, data, options, &error));
    options.out = "chosen";
    options.precision = PACE_PRECISION_AUTO;
    assert_ok(train_small(NULL, data, options, &error));
    assert_true(same_file("chosen", "told", PACE_MODEL_FILE));
}

static void a_run_on_two_chips_is_credited_to_neither(void **state) {
    (void)state;
    pace_error error;
    pace_train_options options = {.out = "chips", .resume = true, .price = 1};
    for (int i = 0; i < 3; i++) {
        pace_run *run = NULL;
        if (i == 2)
            rewrite("chips/checkpoint-2.safetensors", "chip\\\":\\\"", "?");
        options.steps++;
        assert_ok(train_small(&run, data, options, &error));
        assert_int_equal(strstr(text_at(run, "system.name"), "and others") != NULL, i == 2);
        assert_int_equal(json_is_null(field_at(run, "dollars")), i == 2);
        assert_int_equal(json_array_size(field_at(run, "system.sizes")), i == 2 ? 2 : 0);
        pace_run_free(run);
    }
}

static void newer_and_damaged_files_are_refused(void **state) {
    (void)state;
    pace_error error;
    size_t size = 0;
    char *bytes = read_bytes(SOURCE_DIR "/tests/train/format-1/checkpoint-7.safetensors", &size);
    write_bytes("cut/checkpoint-7.safetensors", bytes, 100);
    assert_fails(train_small(NULL, data, into("cut", true), &error), PACE_ERROR_INPUT,
                 "not a whole");

    rewrite(write_bytes("new/checkpoint-7.safetensors", bytes, size), "format\\\":", "9");
    assert_fails(train_small(NULL, data, into("new", true), &error), PACE_ERROR_INPUT,
                 "has format 9");
    free(bytes);

    pace_run *run = NULL;
    write_text("new/" PACE_RECORD_FILE, "{\"format\": 2}");
    assert_fails(pace_run_read(&run, "new", &error), PACE_ERROR_INPUT, "has format 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(from_an_interruption_at_any_point),
        cmocka_unit_test(a_finished_run_is_left_alone_or_taken_further),
        cmocka_unit_test(further_work_adds_to_all_of_the_earlier_time),
        cmocka_unit_test(a_replaced_run_is_not_taken_for_the_new_one),
        cmocka_unit_test(files_of_one_name_keep_their_own_folders),
        cmocka_unit_test(other_data_or_settings_are_refused),
        cmocka_unit_test(the_first_format_still_opens),
        cmocka_unit_test(a_run_in_bf16_goes_on_without_it),
        cmocka_unit_test(a_run_in_fp32_stays_in_it),
        cmocka_unit_test(a_run_on_two_chips_is_credited_to_neither),
        cmocka_unit_test(newer_and_damaged_files_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}

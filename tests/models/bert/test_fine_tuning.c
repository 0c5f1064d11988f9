/* Fine-tuning and predicting, through the public API. */
#include "tiny.h"

#include "base/format.h"
#include "io/safetensors.h"
#include "runs/folder.h"

static pace_error error;

static void assert_predicts_the_task(const char *model) {
    static const char *const texts[] = {"the film was bad", "GOOD acting today",
                                        "a rather plain plot"};
    static const char *const labels[] = {"-1", "=good", "so, so"};
    pace_predictor *predictor = NULL;
    pace_prediction all[3], alone;
    assert_ok(pace_predictor_open(&predictor, model, NULL, &error));
    assert_ok(pace_predict_texts(all, predictor, texts, NULL, 3, &error));
    for (int i = 0; i < 3; i++) {
        assert_string_equal(all[i].label, labels[i]);
        assert_true(all[i].probability > 0.8 && all[i].probability <= 1);
        assert_ok(pace_predict_texts(&alone, predictor, texts + i, NULL, 1, &error));
        assert_near(alone.probability, all[i].probability, 1e-6);
    }
    assert_ok(pace_predict_texts(NULL, predictor, NULL, NULL, 0, &error));
    pace_predictor_free(predictor);
}

/* The last two rows are in rows.csv, in other letters or with another label. */
static const char *write_val(void) {
    return write_text("val.csv", "review,verdict\nthe film was very good,=good\n"
                                 "the plot was rather bad,-1\nthe acting was quite dull,-1\n"
                                 "the film was quite plain,\"so, so\"\n"
                                 "Plot  FINE,=good\nvery and today dull,=good\n");
}

static void a_task_is_learnt_and_recorded(void **state) {
    (void)state;
    pace_run *run = NULL;
    const pace_train_options options = {
        .out = "learnt", .epochs = 30, .batch = 16, .learning_rate = 0.01, .target = 1};
    assert_ok(
        fine_tune(&run, options, (pace_bert_options){.val = write_val(), .dropout = 0.02}, &error));
    assert_string_equal(text_at(run, "status"), "reached");
    assert_string_equal(text_at(run, "workload.metric"), "accuracy");
    assert_near(number_at(run, "data.rows"), 160, 0);
    assert_near(number_at(run, "quality.val.macro_f1"), 1, 0);
    assert_true(json_is_null(field_at(run, "quality.test")));

    assert_near(number_at(run, "data.val_rows"), 4, 0);
    assert_near(number_at(run, "data.leaked_val_rows"), 2, 0);
    assert_near(number_at(run, "quality.baselines.commonest_class.accuracy"), 0.25, 1e-9);
    assert_near(number_at(run, "quality.baselines.commonest_class.macro_f1"), 0.4 / 3, 1e-9);
    pace_run_free(run);
}

static float first_of(const char *folder, const char *tensor, int64_t size) {
    pace_tensor_file *file = NULL;
    float values[32];
    assert_ok(pace_tensor_file_open_model(&file, folder, &error));
    assert_ok(pace_tensor_file_read(file, tensor, (pace_tensor_shape){size}, values, &error));
    pace_tensor_file_close(file);
    return values[0];
}

/* While the gradient stays the same, each of Adam's steps is as long as its rate. */
static void the_rate_rises_and_falls(void **state) {
    (void)state;
    const pace_train_options options = {
        .out = "slow", .steps = 10, .batch = 160, .learning_rate = 1e-5};
    assert_ok(fine_tune(NULL,
                        (pace_train_options){.out = "start", .steps = 1, .learning_rate = 1e-20},
                        (pace_bert_options){0}, &error));
    pace_run *run = NULL;
    const pace_bert_options bert = {
        .model = "start", .val = write_val(), .warm_up = 0.2, .dropout = PACE_OFF};
    assert_ok(fine_tune(&run, options, bert, &error));
    const double rates[] = {1.0 / 3, 2.0 / 3, 1,       7.0 / 8, 6.0 / 8,
                            5.0 / 8, 4.0 / 8, 3.0 / 8, 2.0 / 8, 1.0 / 8};
    pace_tensor_file *last = NULL;
    float bias[3];
    double way = 0;
    for (int i = 0; i < 10; i++)
        way += 1e-5 * rates[i];
    assert_ok(pace_tensor_file_open(&last, "slow/checkpoint-10.safetensors", &error));
    assert_ok(pace_tensor_file_read(last, "classifier.bias", (pace_tensor_shape){3}, bias, &error));
    assert_near(fabsf(bias[0] - first_of("start", "classifier.bias", 3)), way, 0.01 * way);
    pace_tensor_file_close(last);
    pace_run_free(run);
}

static void accumulating_equals_a_larger_batch(void **state) {
    (void)state;
    pace_run *runs[2] = {0};
    pace_train_options options = {.out = "large", .epochs = 1, .batch = 24, .learning_rate = 0.003};
    assert_ok(fine_tune(&runs[0], options, (pace_bert_options){0}, &error));
    options.out = "accumulated";
    options.batch = 6;
    options.threads = 2;
    assert_ok(fine_tune(&runs[1], options, (pace_bert_options){.accumulate = 4}, &error));
    assert_near(number_at(runs[1], "steps"), number_at(runs[0], "steps"), 0);
    assert_near(number_at(runs[1], "samples"), number_at(runs[1], "data.train_rows"), 0);
    assert_near(first_of("accumulated", "bert.pooler.dense.bias", 18),
                first_of("large", "bert.pooler.dense.bias", 18), 1e-6);
    assert_true(fabsf(first_of("base", "bert.pooler.dense.bias", 18) -
                      first_of("large", "bert.pooler.dense.bias", 18)) > 1e-4);
    pace_run_free(runs[0]);
    pace_run_free(runs[1]);
}

static bool count_down(void *context, const pace_progress *progress) {
    return strcmp(progress->stage, "reading") == 0 || strcmp(progress->stage, "tokenizing") == 0 ||
           --*(int *)context > 0;
}

static void a_resumed_run_ends_with_the_same_bits(void **state) {
    (void)state;
    pace_train_options options = {
        .out = "unbroken", .epochs = 2, .batch = 50, .learning_rate = 0.01};
    assert_ok(fine_tune(NULL, options, (pace_bert_options){0}, &error));
    for (int calls = 1; calls <= 7; calls++) {
        char folder[32];
        snprintf(folder, sizeof folder, "stopped-%d", calls);
        options.out = folder;
        options.resume = true;
        options.monitor = &(pace_monitor){.progress = count_down, .context = &(int){calls}};
        assert_fails(fine_tune(NULL, options, (pace_bert_options){0}, &error), PACE_INTERRUPTED,
                     "is saved");
        options.monitor = NULL;
        assert_fails(fine_tune(NULL, options, (pace_bert_options){.clip = 2}, &error),
                     PACE_ERROR_USAGE, "clip 1.0, not 2.0");
        assert_ok(fine_tune(NULL, options, (pace_bert_options){0}, &error));
        assert_true(same_file("unbroken", folder, PACE_MODEL_FILE));
    }
}

/* The history's steps, as in "3 6 8 ". */
static pace_short_text validated_steps(const pace_run *run) {
    pace_short_text steps = {""};
    const json_t *history = field_at(run, "history");
    for (size_t i = 0, used = 0; i < json_array_size(history); i++, used = strlen(steps.text))
        snprintf(steps.text + used, sizeof steps.text - used, "%.0f ",
                 pace_json_number_at(json_array_get(history, i), "step"));
    return steps;
}

/* At this rate the first validation stays the best. An epoch has 32 steps. */
static void validations_come_by_steps_and_for_a_target(void **state) {
    (void)state;
    static const struct {
        pace_train_options options;
        const char *steps;
    } cases[] = {
        {{.steps = 35}, "32 35 "},
        {{.steps = 35, .eval_steps = 15}, "15 30 35 "},
        {{.steps = 2, .eval_steps = INT64_MAX}, "2 "},
        {{.eval_steps = 2, .patience = 2}, "2 4 6 "},
        {{.target = 1, .patience = 1}, "11 22 32 43 "},
        {{.target = 1, .steps = 33, .eval_steps = PACE_OFF}, "32 33 "},
    };
    const pace_bert_options bert = {.val = write_val()};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_run *run = NULL;
        pace_train_options options = cases[i].options;
        options.batch = 5;
        options.learning_rate = 1e-9;
        assert_int_equal(fine_tune(&run, options, bert, &error),
                         options.target > 0 ? PACE_MISSED : PACE_OK);
        assert_string_equal(validated_steps(run).text, cases[i].steps);
        assert_near(number_at(run, "quality.best_step"), strtod(cases[i].steps, NULL), 0);
        pace_run_free(run);
    }
}

static void assert_resumes_as(const pace_run *unbroken, pace_train_options options) {
    pace_run *run = NULL;
    options.monitor = NULL;
    assert_ok(fine_tune(&run, options, (pace_bert_options){0}, &error));
    assert_true(same_file(pace_run_folder(unbroken), options.out, PACE_MODEL_FILE));
    const json_t *last = json_array_get(field_at(run, "history"), 2);
    assert_true(
        json_equal(json_object_get(last, "loss"),
                   json_object_get(json_array_get(field_at(unbroken, "history"), 2), "loss")));
    assert_true(pace_json_number_at(last, "seconds") > number_at(run, "seconds.train"));
    assert_string_equal(validated_steps(run).text, "3 6 8 ");
    pace_run_free(run);
}

static void the_best_step_is_kept_wherever_a_run_stops(void **state) {
    (void)state;
    pace_run *unbroken = NULL, *run = NULL;
    pace_train_options options = {.out = "whole",
                                  .steps = 8,
                                  .eval_steps = 3,
                                  .batch = 16,
                                  .learning_rate = 1e-4,
                                  .resume = true};
    assert_ok(fine_tune(&unbroken, options, (pace_bert_options){0}, &error));
    assert_near(number_at(unbroken, "quality.best_step"), 3, 0);

    /* This run stops at that step, so it saves the weights directly. */
    options.out = "reached";
    options.target = 0.01;
    assert_ok(fine_tune(&run, options, (pace_bert_options){0}, &error));
    assert_true(same_file("whole", "reached", PACE_MODEL_FILE));
    const double seconds = number_at(run, "seconds.to_target");
    pace_run_free(run);
    options.target = 0.02;
    assert_ok(fine_tune(&run, options, (pace_bert_options){0}, &error));
    assert_near(number_at(run, "seconds.to_target"), seconds, 1e-9);
    assert_near(number_at(run, "quality.val.accuracy"), number_at(unbroken, "quality.val.accuracy"),
                0);
    pace_run_free(run);
    options.target = 0;
    assert_resumes_as(unbroken, options);

    /* A kill between its two writes leaves only the best weights. */
    copy_folder("whole", options.out = "killed");
    assert_int_equal(unlink("killed/checkpoint-8.safetensors") | unlink("killed/run.json"), 0);
    assert_resumes_as(unbroken, options);

    for (int calls = 1; calls <= 11; calls++) {
        char folder[32];
        snprintf(folder, sizeof folder, "paused-%d", calls);
        options.out = folder;
        options.monitor = &(pace_monitor){.progress = count_down, .context = &(int){calls}};
        assert_fails(fine_tune(NULL, options, (pace_bert_options){0}, &error), PACE_INTERRUPTED,
                     "is saved");
        assert_resumes_as(unbroken, options);
    }
    pace_run_free(unbroken);
}

static void another_column_of_labels_is_not_resumed(void **state) {
    (void)state;
    write_text("two.csv", "text,toxic,rude\ngood film,0,1\nbad film,1,0\nplain plot,0,0\n");
    write_text("other.csv", "text,toxic,rude\ndull film,0,1\n");
    const pace_train_options options = {sizeof options, "two", .steps = 1, .resume = true};
    pace_bert_options bert = {sizeof bert, "base", .label = "toxic", .val = "other.csv"};
    pace_run *run = NULL;
    assert_ok(pace_train_bert(&run, "two.csv", &options, &bert, &error));
    pace_run_free(run);
    bert.label = "rude";
    assert_fails(pace_train_bert(&run, "two.csv", &options, &bert, &error), PACE_ERROR_USAGE,
                 "it has columns [1, 2], not [1, 3]");
}

static void long_rows_are_counted_and_old_tokenizers_removed(void **state) {
    (void)state;
    heard_notes heard;
    pace_run *run = NULL;
    copy_folder("base", "older");
    write_text("older/added_tokens.json", "{}");
    assert_ok(fine_tune(NULL, (pace_train_options){.out = "cut", .steps = 1},
                        (pace_bert_options){.model = "older"}, &error));
    assert_true(pace_folder_holds("cut", "added_tokens.json"));
    const pace_train_options options = {
        .out = "cut", .steps = 1, .overwrite = true, .monitor = listen_for_notes(&heard)};
    assert_ok(fine_tune(&run, options, (pace_bert_options){.max_length = 3}, &error));
    assert_contains(heard.text, "cut 160 of 160 rows to --max-length, 3 tokens");
    assert_near(number_at(run, "data.tokens"), 3 * 160, 0);
    assert_contains(heard.text, "with the same tokens, stay on one side"); /* once they are cut */
    assert_false(pace_folder_holds("cut", "added_tokens.json"));
    assert_true(same_file("base", "cut", "vocab.txt"));
    pace_run_free(run);
}

static void divergence_is_reported(void **state) {
    (void)state;
    const pace_train_options options = {.out = "wild", .learning_rate = 1e30};
    assert_fails(fine_tune(NULL, options, (pace_bert_options){0}, &error), PACE_ERROR_DIVERGED,
                 "--lr");
}

/* format-1/ is a run as the first release stored it. Its files must never be made anew. */
static void the_first_format_still_opens(void **state) {
    (void)state;
    pace_run *run = NULL;
    copy_folder(BERT_TESTS "/format-1", "old");
    assert_predicts_the_task("old");
    const pace_train_options options = {.out = "old",
                                        .resume = true,
                                        .epochs = 41,
                                        .batch = 16,
                                        .learning_rate = 0.01,
                                        .precision = PACE_PRECISION_FP32};
    assert_ok(fine_tune(&run, options, (pace_bert_options){0}, &error));
    assert_int_equal(json_array_size(field_at(run, "history")), 41);
    assert_null(field_at(run, "data.split_version"));
    assert_predicts_the_task("old");
    pace_run_free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_is_learnt_and_recorded),
        cmocka_unit_test(the_rate_rises_and_falls),
        cmocka_unit_test(accumulating_equals_a_larger_batch),
        cmocka_unit_test(a_resumed_run_ends_with_the_same_bits),
        cmocka_unit_test(validations_come_by_steps_and_for_a_target),
        cmocka_unit_test(the_best_step_is_kept_wherever_a_run_stops),
        cmocka_unit_test(another_column_of_labels_is_not_resumed),
        cmocka_unit_test(long_rows_are_counted_and_old_tokenizers_removed),
        cmocka_unit_test(divergence_is_reported),
        cmocka_unit_test(the_first_format_still_opens),
    };
    return cmocka_run_group_tests(tests, enter_with_model, leave_scratch);
}

/* The linear probe and the oversampling of rare classes, which images share. */
#include "tiny.h"

#include "base/random.h"
#include "io/json.h"
#include "models/bert/pretrained.h"
#include "models/classifier.h"
#include "runs/folder.h"

static pace_error error;

enum { WIDTH = 100, SAMPLES = 120 };

/* Two classes whose means differ by `gap` in one direction; far from the origin, in normal noise.
 */
static void draw_features(float (*features)[WIDTH], int32_t *labels, double gap, uint64_t key) {
    pace_random random = {key};
    for (int i = 0; i < SAMPLES; i++) {
        labels[i] = i % 2;
        for (int j = 0; j < WIDTH; j++) {
            const double radius = sqrt(-2 * log1p(-pace_random_unit(pace_random_next(&random))));
            const double noise =
                radius * cos(2 * M_PI * pace_random_unit(pace_random_next(&random)));
            features[i][j] = (float)(5 + noise + (j == 0) * gap * labels[i]);
        }
    }
}

/* It fits nearly all of its own samples, so only those that it left out can tell it its accuracy.
 */
static void the_probe_is_as_confident_as_it_is_right(void **state) {
    (void)state;
    static const struct {
        double gap, least, most;
    } cases[] = {{0, 0.45, 0.55}, {2.5, 0.76, 0.894}, {12, 1, 1}}; /* Bayes's rule gets 0.894 */
    static float features[SAMPLES][WIDTH], weights[2][2][WIDTH];
    int32_t labels[SAMPLES];
    float bias[2];
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        draw_features(features, labels, cases[i].gap, 0);
        for (int run = 0; run < 2; run++)
            assert_ok(pace_probe_fit(
                &(pace_probe){SAMPLES, WIDTH, 2, *features, labels, 1 + run, *weights[run], bias},
                &error));
        assert_memory_equal(weights[0], weights[1], sizeof weights[0]);
        double right = 0, confidence = 0;
        for (uint64_t key = 1; key <= 10; key++) {
            draw_features(features, labels, cases[i].gap, key);
            for (int row = 0; row < SAMPLES; row++) {
                double odds = bias[1] - bias[0];
                for (int j = 0; j < WIDTH; j++)
                    odds += (weights[0][1][j] - weights[0][0][j]) * features[row][j];
                right += (odds > 0) == labels[row];
                confidence += 1 / (1 + exp(-fabs(odds)));
            }
        }
        assert_in_range(right, 10 * SAMPLES * cases[i].least, 10 * SAMPLES * cases[i].most);
        assert_near(confidence / 10 / SAMPLES, right / 10 / SAMPLES, 0.08);
    }
}

static void single_samples_and_empty_classes_get_a_probe(void **state) {
    (void)state;
    float weights[3][2], bias[3];
    const float features[] = {1, 0, 0, 1};
    assert_ok(pace_probe_fit(
        &(pace_probe){2, 2, 3, features, (int32_t[]){0, 2}, 1, *weights, bias, 1}, &error));
    assert_true(weights[0][0] + bias[0] > fmaxf(weights[1][0] + bias[1], weights[2][0] + bias[2]));
    assert_near(weights[0][0], weights[2][0], 0.01); /* nothing says that it will be right */
    assert_true(weights[2][1] + bias[2] > fmaxf(weights[0][1] + bias[0], weights[1][1] + bias[1]));
}

static void a_pooler_carries_a_linear_head(void **state) {
    (void)state;
    copy_folder(BERT_TESTS "/references/distilbert", "relu");
    write_text("relu/vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n");
    const pace_corpus corpus = {2, .starts = (int64_t[]){0, 3, 5}, (int32_t[2]){0},
                                (int32_t[]){2, 7, 3, 2, 3}, (uint8_t[5]){0}};
    const pace_corpus_rows rows = {&corpus, NULL, 2};
    for (int relu = 0; relu < 2; relu++) {
        pace_pretrained source;
        pace_bert_network network;
        assert_ok(pace_pretrained_open(&source, relu ? "relu" : "base", NULL, &error));
        source.config.classes = 4; /* which leaves units over */
        const pace_bert_setup setup = {{.threads = 1}, true, 2, 3};
        assert_ok(pace_bert_network_open(&network, &source.config, setup, &error));
        assert_ok(pace_pretrained_load(&network, &source, (pace_head_init){true}, &error));
        const int64_t width = source.config.shape.width;
        float features[2 * 32] = {0}, weights[4 * 32] = {0}, bias[] = {0.5F, -0.5F, 0.25F, 0};
        for (int i = 0; i < 4 * width; i++)
            weights[i] = sinf((float)(i * i)) / 4;
        assert_ok(pace_bert_find_features(features, &network, rows, NULL, &error));
        assert_ok(pace_bert_set_linear_head(&network, weights, bias, &error));
        const pace_matrix logits = pace_bert_logits(&network, rows, 0);
        for (int i = 0; i < 2 * 4; i++) {
            double logit = bias[i % 4];
            for (int j = 0; j < width; j++)
                logit += weights[i % 4 * width + j] * features[i / 4 * width + j];
            assert_near(logits.data[i / 4 * logits.stride + i % 4],
                        relu ? logit : 10 * tanh(logit / 10), 1e-5);
        }
        pace_bert_network_free(&network);
        pace_pretrained_free(&source);
    }
}

/* Two classes, which the model's own head does not fit, told apart by a word. */
static void write_rows(int good, int bad) {
    static const char *const words[] = {"the", "film", "plot", "was", "very", "today", "and", "a"};
    FILE *file = fopen("rows.csv", "w");
    fputs("review,verdict\n", file);
    for (int i = 0; i < good + bad; i++)
        fprintf(file, "%s %s %s\n", words[i % 8], words[i / 8 % 8],
                i < good ? "good good good,up" : "bad bad bad,down");
    fclose(file);
}

static bool count_down(void *context, const pace_progress *progress) {
    const bool works =
        strcmp(progress->stage, "reading") != 0 && strcmp(progress->stage, "tokenizing") != 0;
    return !works || --*(int *)context > 0;
}

static void the_probe_stays_unless_it_is_beaten(void **state) {
    (void)state;
    pace_run *run = NULL;
    write_rows(12, 12);
    pace_train_options options = {.out = "kept", .epochs = 2, .resume = true};
    const pace_bert_options bert = {.val_fraction = 0.25};
    assert_ok(fine_tune(&run, options, bert, &error));
    assert_true(json_is_true(field_at(run, "settings.probe")));
    assert_near(number_at(run, "quality.best_step"), 0, 0);
    assert_near(number_at(run, "quality.val.accuracy"), 1, 0);
    assert_int_equal(json_array_size(field_at(run, "history")), 3);
    pace_run_free(run);

    /* It has learnt from the held-out rows too, whichever those were. */
    const char *text = "a a bad good good";
    pace_prediction predictions[2];
    assert_ok(fine_tune(&run, (pace_train_options){.out = "other", .seed = 1}, bert, &error));
    assert_near(number_at(run, "samples"), 0, 0); /* no epoch could have been kept */
    pace_run_free(run);
    for (int i = 0; i < 2; i++) {
        pace_predictor *predictor = NULL;
        assert_ok(pace_predictor_open(&predictor, i ? "other" : "kept", NULL, &error));
        assert_ok(pace_predict_texts(predictions + i, predictor, &text, NULL, 1, &error));
        pace_predictor_free(predictor);
    }
    assert_near(predictions[0].probability, predictions[1].probability, 1e-5);

    for (int calls = 1; calls <= 8; calls++) {
        char folder[32];
        snprintf(folder, sizeof folder, "stopped-%d", calls);
        options.out = folder;
        options.monitor = &(pace_monitor){.progress = count_down, .context = &(int){calls}};
        assert_int_equal(fine_tune(NULL, options, bert, &error), PACE_INTERRUPTED);
        options.monitor = NULL;
        assert_ok(fine_tune(NULL, options, bert, &error));
        assert_true(same_file("kept", folder, PACE_MODEL_FILE));
    }

    options = (pace_train_options){.out = "reached", .epochs = 2, .target = 0.9, .resume = true};
    for (int steps = 0; steps <= 2; steps += 2, options.target = 0) {
        assert_ok(fine_tune(&run, options, bert, &error));
        assert_near(number_at(run, "steps"), steps, 0);
        assert_true(same_file("kept", "reached", PACE_MODEL_FILE));
        pace_run_free(run);
    }
}

static void rare_classes_repeat_by_the_root_of_their_share(void **state) {
    (void)state;
    write_rows(64, 4);
    write_text("val.csv", "review,verdict\ngood,up\nbad,down\n");
    pace_model *model = NULL;
    const pace_model_setup setup = {"rows.csv", .cores = 1};
    const pace_bert_options bert = {sizeof bert, "base", .val = "val.csv"};
    assert_ok(pace_model_open(&model, &pace_bert_calls, &setup, &bert, &error));
    assert_string_equal(model->metric, "macro_f1");
    pace_classifier *classifier = (pace_classifier *)model;
    int draws[68] = {0};
    for (int epoch = 0; epoch < 200; epoch++) {
        pace_classifier_shuffle(classifier, epoch);
        for (int i = 0; i < 68; i++)
            draws[classifier->order[i]]++;
    }
    for (int row = 0; row < 68; row++) /* 8 to 2 */
        assert_near(draws[row] / 200.0, row < 64 ? 0.8 * 68 / 64 : 0.2 * 68 / 4, 0.1);
    model->calls->free(model);

    write_rows(64, 2);
    assert_ok(pace_model_open(&model, &pace_bert_calls, &setup, &bert, &error));
    assert_string_equal(model->metric, "accuracy");
    model->calls->free(model);
}

static void a_tiny_class_does_not_put_the_probe_out_of_reach(void **state) {
    (void)state;
    write_rows(64, 4);
    FILE *rows = fopen("rows.csv", "a"), *val = fopen("val.csv", "w");
    fputs("fine,even\n", rows);
    fputs("review,verdict\nfine fine,even\n", val);
    for (int i = 0; i < 20; i++)
        fputs("good,up\nbad,down\n", val);
    fclose(rows);
    fclose(val);
    for (int by_accuracy = 0; by_accuracy < 2; by_accuracy++) {
        pace_model *model = NULL;
        const pace_model_setup setup = {"rows.csv", .cores = 1};
        const pace_bert_options bert = {sizeof bert, "base", .val = "val.csv",
                                        .no_oversample = by_accuracy};
        assert_ok(pace_model_open(&model, &pace_bert_calls, &setup, &bert, &error));
        assert_near(model->probe_margin, by_accuracy ? 2.5 / 41 : 2.5 / 20 / 3, 1e-12);
        model->calls->free(model);
    }
}

static void a_run_of_the_first_defaults_resumes_with_them(void **state) {
    (void)state;
    write_rows(40, 8);
    pace_run *run = NULL;
    pace_train_options options = {.out = "plain", .epochs = 1, .resume = true};
    const pace_bert_options plain = {.no_probe = true, .no_oversample = true};
    assert_ok(fine_tune(NULL, options, plain, &error));
    copy_folder("plain", "old");
    replace_in("old/checkpoint-2.safetensors", "defaults", "lacking_");
    replace_in("old/checkpoint-2.safetensors", ",\\\"oversampling\\\":false",
               "                       ");
    for (options.epochs = 2; options.epochs <= 3; options.epochs++) {
        options.out = "plain";
        assert_ok(fine_tune(NULL, options, plain, &error));
        options.out = "old";
        assert_ok(fine_tune(&run, options, (pace_bert_options){0}, &error));
        assert_string_equal(text_at(run, "workload.metric"), "accuracy");
        assert_int_equal(json_array_size(field_at(run, "history")), options.epochs);
        assert_true(same_file("plain", "old", PACE_MODEL_FILE));
        pace_run_free(run);
    }
    options.out = "plain";
    assert_fails(fine_tune(NULL, options, (pace_bert_options){0}, &error), PACE_ERROR_USAGE,
                 "oversampling false, not true");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_probe_is_as_confident_as_it_is_right),
        cmocka_unit_test(single_samples_and_empty_classes_get_a_probe),
        cmocka_unit_test(a_pooler_carries_a_linear_head),
        cmocka_unit_test(the_probe_stays_unless_it_is_beaten),
        cmocka_unit_test(rare_classes_repeat_by_the_root_of_their_share),
        cmocka_unit_test(a_tiny_class_does_not_put_the_probe_out_of_reach),
        cmocka_unit_test(a_run_of_the_first_defaults_resumes_with_them),
    };
    return cmocka_run_group_tests(tests, enter_with_model, leave_scratch);
}

/* Training ResNets and predicting with them, through the public API. */
#include "support/training.h"

#include "io/json.h"
#include "models/resnet/settings.h"
#include "runs/folder.h"
#include "support/notes.h"
#include "support/pictures.h"

static pace_error error;

static int enter_with_images(void **state) {
    const int failed = enter_scratch(state);
    write_class_folders("small/train", 3, 14, (pace_image_shape){8, 8, 3});
    write_class_folders("small/val", 3, 3, (pace_image_shape){8, 8, 3});
    write_class_folders("small/test", 3, 4, (pace_image_shape){8, 8, 3});
    return failed;
}

/* `out` may be NULL. */
static pace_status train(pace_run **out, const char *data, pace_train_options options,
                         pace_resnet_options resnet) {
    pace_run *run = NULL;
    options.size = sizeof options;
    resnet.size = sizeof resnet;
    const pace_status status = pace_train_resnet(&run, data, &options, &resnet, &error);
    if (out)
        *out = run;
    else
        pace_run_free(run);
    return status;
}

static void a_task_is_learnt_and_predicted(void **state) {
    (void)state;
    pace_run *run = NULL;
    assert_ok(train(&run, "small", (pace_train_options){.out = "learnt", .batch = 14, .epochs = 15},
                    (pace_resnet_options){0}));
    assert_string_equal(text_at(run, "settings.model"), "resnet20");
    assert_near(number_at(run, "settings.image_size"), 8, 0);
    assert_near(number_at(run, "data.rows"), 63, 0);
    assert_near(number_at(run, "samples"), 15 * 42, 0);
    assert_near(number_at(run, "quality.val.accuracy"), 1, 0);
    assert_near(number_at(run, "quality.test.macro_f1"), 1, 0);
    assert_near(number_at(run, "quality.baselines.commonest_class.accuracy"), 1.0 / 3, 1e-9);
    pace_run_free(run);

    const char *const files[] = {"small/test/class2/0.png", write_text("broken.png", "no image"),
                                 "small/test/class0/1.png"};
    pace_predictor *predictor = NULL;
    pace_prediction all[3], alone;
    assert_ok(pace_predictor_open(&predictor, "learnt", NULL, &error));
    assert_ok(pace_predict_images(all, predictor, files, 3, &error));
    assert_string_equal(all[0].label, "class2");
    assert_null(all[1].label);
    assert_string_equal(all[2].label, "class0");
    assert_ok(pace_predict_images(&alone, predictor, files + 2, 1, &error));
    assert_near(alone.probability, all[2].probability, 1e-5);
    assert_fails(pace_predict_images(all, predictor, (const char *[]){"small"}, 1, &error),
                 PACE_ERROR_USAGE, "one image");
    assert_fails(pace_predict_texts(all, predictor, files, NULL, 1, &error), PACE_ERROR_USAGE,
                 "classifies images");
    pace_predictor_free(predictor);
}

static double probability_of(const char *run, const char *file) {
    pace_predictor *predictor = NULL;
    pace_prediction prediction;
    assert_ok(pace_predictor_open(&predictor, run, NULL, &error));
    assert_ok(pace_predict_images(&prediction, predictor, &file, 1, &error));
    pace_predictor_free(predictor);
    return prediction.probability;
}

static void a_run_renders_images_as_it_did_in_training(void **state) {
    (void)state;
    uint8_t shape[8 * 8][2] = {0}, twin[8 * 8] = {0};
    const pace_picture clear = pace_picture_at(*shape, (pace_image_shape){8, 8, 2});
    for (int i = 0; i < 8; i++) {
        pace_path path;
        twin[9 * i] = shape[9 * i][0] = shape[9 * i][1] = 255;
        pace_path_format(&path, NULL, "clear/%d/%d.png", i % 2, i);
        write_png(path.text, clear, (png_form){16, .unused_bits = 8});
    }
    write_png("twin.png", pace_picture_at(twin, (pace_image_shape){8, 8, 1}), (png_form){0});
    assert_ok(train(NULL, "clear", (pace_train_options){.out = "rendered", .steps = 2},
                    (pace_resnet_options){0}));
    assert_near(probability_of("rendered", "clear/1/7.png"), probability_of("rendered", "twin.png"),
                0);

    /* A run that stores no rule keeps the high byte, which leaves nothing on white. */
    memset(twin, 255, sizeof twin);
    write_png("white.png", pace_picture_at(twin, (pace_image_shape){8, 8, 1}), (png_form){0});
    assert_near(probability_of("learnt", "clear/1/7.png"), probability_of("learnt", "white.png"),
                0);
}

static void a_classifier_is_kept_only_for_its_own_classes(void **state) {
    (void)state;
    heard_notes heard;
    pace_run *run = NULL;
    const pace_resnet_options from = {.model = "learnt"};
    pace_train_options options = {
        .out = "again", .steps = 1, .learning_rate = 1e-9, .monitor = listen_for_notes(&heard)};
    assert_ok(train(&run, "small", options, from));
    assert_contains(heard.text, "goes on from the model's own classifier");
    assert_near(number_at(run, "quality.test.accuracy"), 1, 0);
    pace_run_free(run);

    write_class_folders("moved", 3, 3, (pace_image_shape){8, 8, 3});
    assert_int_equal(rename("moved/class0", "moved/last"), 0);
    options.out = "afresh";
    assert_ok(train(NULL, "moved", options, from));
    assert_contains(heard.text, "starts afresh");

    write_class_folders("capital", 3, 3, (pace_image_shape){8, 8, 3});
    assert_int_equal(rename("capital/class0", "capital/other"), 0);
    assert_int_equal(rename("capital/class1", "capital/CLASS1"), 0);
    assert_int_equal(rename("capital/class2", "capital/CLASS2"), 0);
    options.out = "capitals";
    options.monitor = listen_for_notes(&heard);
    assert_ok(train(NULL, "capital", options, from));
    assert_contains(heard.text, "starts afresh");
}

static void a_new_head_is_a_probe_of_the_undamaged_images(void **state) {
    (void)state;
    pace_run *run = NULL;
    write_class_folders("few/train", 2, 4, (pace_image_shape){8, 8, 3});
    write_class_folders("few/val", 2, 2, (pace_image_shape){8, 8, 3});
    write_class_folders("few/test", 2, 5, (pace_image_shape){8, 8, 3});
    pace_train_options options = {.out = "probed", .epochs = 1, .batch = 3};
    assert_ok(train(&run, "few", options, (pace_resnet_options){.model = "learnt"}));
    assert_near(number_at(run, "quality.best_step"), 0, 0);
    assert_near(number_at(run, "quality.test.accuracy"), 1, 0);
    pace_run_free(run);
    write_text("few/train/class0/0-cut.png", "\x89PNG\r\n\x1a\n");
    options.out = "probed-damaged";
    assert_ok(train(NULL, "few", options, (pace_resnet_options){.model = "learnt"}));
    assert_near(probability_of("probed", "few/val/class1/0.png"),
                probability_of("probed-damaged", "few/val/class1/0.png"), 1e-5);
}

static void fine_tuning_does_not_start_from_the_probe(void **state) {
    (void)state;
    double losses[2];
    for (int plain = 0; plain < 2; plain++) {
        pace_run *run = NULL;
        const pace_train_options options = {
            .out = "tuned", .overwrite = true, .epochs = 2, .batch = 3};
        assert_ok(train(&run, "few", options,
                        (pace_resnet_options){.model = "learnt", .no_probe = plain}));
        const json_t *history = field_at(run, "history");
        assert_int_equal(json_array_size(history), 3 - plain);
        losses[plain] = pace_json_number_at(json_array_get(history, 2 - plain), "loss");
        pace_run_free(run);
    }
    assert_near(losses[0], losses[1], 0);
}

static void few_images_get_enough_steps_from_scratch(void **state) {
    (void)state;
    pace_run *run = NULL;
    write_class_folders("icons/train", 2, 2, (pace_image_shape){6, 6, 1});
    write_class_folders("icons/val", 2, 1, (pace_image_shape){6, 6, 1});
    assert_ok(train(&run, "icons", (pace_train_options){.out = "long", .threads = 1},
                    (pace_resnet_options){0}));
    assert_near(number_at(run, "samples"), 300 * 4, 0);
    assert_int_equal(json_array_size(field_at(run, "history")), 20);
    pace_run_free(run);

    const pace_images images = {{{0, 9000}}, .height = 28, 28, true};
    for (int earlier = 0; earlier < 2; earlier++) {
        pace_resnet_config config = pace_resnet_config_for("resnet20", &images);
        pace_classifier classifier = {.model.setup = {.batch = 1024, .defaults_v1 = earlier}};
        pace_resnet_options options = {.model = "resnet20"};
        assert_ok(pace_resnet_settle(&classifier, &options, &config, &images, &error));
        assert_int_equal(classifier.model.least_epochs, earlier ? 0 : 3);
        json_decref(classifier.model.settings);
    }
}

static void photographs_and_few_images_start_pretrained(void **state) {
    (void)state;
    static const struct {
        int64_t side, count;
        bool grey, pretrained;
    } cases[] = {{500, 1281167, false, true}, {28, 200, true, true},     {28, 9000, true, false},
                 {32, 9000, false, true},     {32, 48000, false, false}, {8, 200, true, false}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const pace_images images = {
            {{0, cases[i].count}}, .height = cases[i].side, cases[i].side, cases[i].grey};
        assert_int_equal(pace_resnet_wants_pretrained(&images), cases[i].pretrained);
    }

    setenv("HF_HUB_OFFLINE", "1", 1);
    setenv("HF_HUB_CACHE", "no-cache", 1);
    write_class_folders("photos", 2, 2, (pace_image_shape){70, 70, 3});
    assert_fails(train(NULL, "photos", (pace_train_options){0}, (pace_resnet_options){0}),
                 PACE_ERROR_INPUT, "--model resnet18 starts from random weights");
}

static void long_filters_raise_the_default_rate(void **state) {
    (void)state;
    pace_resnet network;
    const pace_resnet_config config = {pace_resnet_shape_find("resnet20"), 2, {8, 3}};
    assert_ok(pace_resnet_network_open(
        &network, &config, (pace_resnet_setup){.device.threads = 1, .images = 1}, &error));
    const pace_parameters *parameters = &network.parameters;
    for (int i = 0; i < parameters->tensor_count; i++)
        if (parameters->tensors[i].window > 0)
            pace_tensor_draw(parameters, &parameters->tensors[i],
                             6.5 / sqrt((double)parameters->tensors[i].inputs), (uint64_t)i);
    for (int given = 0; given < 2; given++) {
        pace_model model = {.learning_rate = 1, .setup.learning_rate = given};
        assert_ok(pace_resnet_scale_rate(&model, parameters, &error));
        assert_near(model.learning_rate, given ? 1 : 6, 0);
    }
    pace_resnet_network_free(&network);
}

static void each_architecture_has_its_published_size(void **state) {
    (void)state;
    static const int64_t weights[] = {11689512, 21797672, 25557032, 44549160, 60192808, 336824};
    for (int i = 0; pace_resnet_shapes[i].name; i++) {
        pace_resnet network;
        pace_resnet_config config = pace_resnet_usual_config(&pace_resnet_shapes[i]);
        config.classes = 1000;
        assert_ok(pace_resnet_network_open(
            &network, &config, (pace_resnet_setup){.device.threads = 1, .images = 1}, &error));
        assert_int_equal(pace_parameters_count(&network.parameters), weights[i]);
        pace_resnet_network_free(&network);
    }
}

static void the_rate_follows_the_batch(void **state) {
    (void)state;
    const int64_t batches[] = {2, 6, 1000}; /* 42 images train */
    double rates[PACE_COUNT(batches)];
    for (size_t i = 0; i < PACE_COUNT(batches); i++) {
        pace_run *run = NULL;
        const pace_train_options options = {
            .out = "rate", .overwrite = true, .steps = 1, .batch = batches[i]};
        assert_ok(train(&run, "small", options, (pace_resnet_options){0}));
        rates[i] = number_at(run, "settings.lr");
        pace_run_free(run);
    }
    assert_near(rates[1] / rates[0], 3, 1e-9);
    assert_near(rates[2] / rates[0], 21, 1e-9);
}

static bool note_steps(void *context, const pace_progress *progress) {
    if (strncmp(progress->stage, "epoch", 5) == 0)
        snprintf((char *)context + strlen(context), 8, "%d ", (int)progress->done);
    return true;
}

static void no_step_is_tiny(void **state) {
    (void)state;
    char done[64] = "";
    const pace_train_options options = {
        .out = "even",
        .epochs = 1,
        .batch = 20,
        .monitor = &(pace_monitor){.progress = note_steps, .context = done}};
    assert_ok(train(NULL, "small", options, (pace_resnet_options){0}));
    assert_string_equal(done, "20 31 42 ");
}

static bool count_down(void *context, const pace_progress *progress) {
    return strncmp(progress->stage, "epoch", 5) != 0 || --*(int *)context > 0;
}

/* With batch 1, the damaged image's step has no image at all. */
static void damage_is_counted_and_a_resumed_run_has_the_same_bits(void **state) {
    (void)state;
    write_class_folders("flawed/train", 2, 3, (pace_image_shape){6, 6, 1});
    write_class_folders("flawed/val", 2, 1, (pace_image_shape){6, 6, 1});
    write_text("flawed/train/class1/cut.png", "\x89PNG\r\n\x1a\n");
    for (int batch = 1; batch <= 3; batch += 2) {
        heard_notes heard;
        pace_train_options options = {.out = "unbroken",
                                      .overwrite = true,
                                      .epochs = 2,
                                      .batch = batch,
                                      .monitor = listen_for_notes(&heard)};
        assert_ok(train(NULL, "flawed", options, (pace_resnet_options){0}));
        assert_contains(heard.text, "class1/cut.png");
        for (int calls = 1; calls <= 14 / batch; calls += 3) {
            char folder[32];
            pace_run *run = NULL;
            snprintf(folder, sizeof folder, "stopped-%d-%d", batch, calls);
            options = (pace_train_options){
                .out = folder,
                .resume = true,
                .epochs = 2,
                .batch = batch,
                .monitor = &(pace_monitor){.progress = count_down, .context = &(int){calls}}};
            assert_fails(train(NULL, "flawed", options, (pace_resnet_options){0}), PACE_INTERRUPTED,
                         "is saved");
            options.monitor = NULL;
            assert_ok(train(&run, "flawed", options, (pace_resnet_options){0}));
            assert_true(same_file("unbroken", folder, PACE_MODEL_FILE));
            assert_near(number_at(run, "damaged_samples"), 1, 0);
            assert_near(number_at(run, "samples"), 12, 0);
            pace_run_free(run);
        }
    }
}

static void nothing_is_mirrored_unless_asked_for(void **state) {
    (void)state;
    for (int flip = 0; flip < 2; flip++) {
        pace_run *run = NULL;
        const pace_train_options options = {.out = flip ? "flipped" : "plain", .steps = 1};
        assert_ok(train(&run, "small", options, (pace_resnet_options){.flip = flip}));
        assert_int_equal(json_is_true(field_at(run, "settings.flip")), flip);
        assert_int_equal(strlen(text_at(run, "data.val_sha256")), 64);
        pace_run_free(run);
    }
    assert_false(same_file("plain", "flipped", PACE_MODEL_FILE));

    for (int64_t count = 49999; count <= 50000; count++) {
        const pace_images cifar = {{{0, 48000}, {48000, count}},
                                   .class_count = 10,
                                   (const char *[]){"airplane"},
                                   32,
                                   32,
                                   .format = "cifar"};
        pace_resnet_config config = pace_resnet_config_for("resnet20", &cifar);
        pace_classifier classifier = {0};
        pace_resnet_options options = {.model = "resnet20"};
        assert_ok(pace_resnet_settle(&classifier, &options, &config, &cifar, &error));
        assert_int_equal(options.flip, count == 50000);
        json_decref(classifier.model.settings);
    }
}

static void divergence_is_reported(void **state) {
    (void)state;
    assert_fails(train(NULL, "small", (pace_train_options){.out = "wild", .learning_rate = 1e30},
                       (pace_resnet_options){0}),
                 PACE_ERROR_DIVERGED, "diverged");
}

static pace_status read_config(pace_stored_resnet *model, const char *text, const char *processor) {
    remove("config/preprocessor_config.json");
    write_text("config/config.json", text);
    if (processor)
        write_text("config/preprocessor_config.json", processor);
    *model = (pace_stored_resnet){0};
    const pace_status status = pace_resnet_config_read(model, "config", &error);
    json_decref(model->json);
    return status;
}

static void configurations_are_read_or_refused_by_name(void **state) {
    (void)state;
    pace_stored_resnet model;
    static const char transformers[] = "{\"model_type\": \"resnet\"}";
    assert_ok(read_config(&model,
                          "{\"architecture\": \"resnet34\", \"input_size\": [3, 160, 160], "
                          "\"interpolation\": \"bilinear\", \"std\": [1, 2, 3]}",
                          NULL));
    assert_string_equal(model.config.shape->name, "resnet34");
    assert_int_equal(model.config.transform.size, 160);
    assert_false(model.config.transform.bicubic);
    assert_near(model.config.deviations[2], 3, 0);
    assert_ok(read_config(&model,
                          "{\"model_type\": \"resnet\", \"layer_type\": \"basic\", "
                          "\"hidden_sizes\": [64, 128, 256, 512]}",
                          "{\"size\": {\"shortest_edge\": 96}, \"resample\": 2}"));
    assert_string_equal(model.config.shape->name, "resnet34");
    assert_int_equal(model.config.transform.size, 96);
    assert_near(model.config.means[1], 0.5, 0);

    static const char *const refused[][3] = {
        {"architecture is \"resnet50d\"", "{\"architecture\": \"resnet50d\"}"},
        {"model_args", "{\"architecture\": \"resnet50\", \"model_args\": {\"avg_down\": true}}"},
        {"input_size", "{\"architecture\": \"resnet18\", \"input_size\": [3, 1e9, 1e9]}"},
        {"std", "{\"architecture\": \"resnet18\", \"pretrained_cfg\": {\"std\": [1, 0, 1]}}"},
        {"upgrade", "{\"architecture\": \"resnet18\", \"paceline\": {\"format\": 3}}"},
        {"no ResNet", "{\"model_type\": \"bert\"}"},
        {"depths", "{\"model_type\": \"resnet\", \"depths\": [1, 1, 1, 1]}"},
        {"downsample_in_bottleneck",
         "{\"model_type\": \"resnet\", \"downsample_in_bottleneck\": true}"},
        {"do_normalize", transformers, "{\"size\": 224, \"do_normalize\": false}"},
        {"shortest edge", transformers, "{\"size\": {\"height\": 224, \"width\": 224}}"},
    };
    for (size_t i = 0; i < PACE_COUNT(refused); i++)
        assert_fails(read_config(&model, refused[i][1], refused[i][2]), PACE_ERROR_INPUT,
                     refused[i][0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_is_learnt_and_predicted),
        cmocka_unit_test(a_run_renders_images_as_it_did_in_training),
        cmocka_unit_test(a_classifier_is_kept_only_for_its_own_classes),
        cmocka_unit_test(a_new_head_is_a_probe_of_the_undamaged_images),
        cmocka_unit_test(fine_tuning_does_not_start_from_the_probe),
        cmocka_unit_test(few_images_get_enough_steps_from_scratch),
        cmocka_unit_test(photographs_and_few_images_start_pretrained),
        cmocka_unit_test(long_filters_raise_the_default_rate),
        cmocka_unit_test(each_architecture_has_its_published_size),
        cmocka_unit_test(the_rate_follows_the_batch),
        cmocka_unit_test(damage_is_counted_and_a_resumed_run_has_the_same_bits),
        cmocka_unit_test(no_step_is_tiny),
        cmocka_unit_test(nothing_is_mirrored_unless_asked_for),
        cmocka_unit_test(divergence_is_reported),
        cmocka_unit_test(configurations_are_read_or_refused_by_name),
    };
    return cmocka_run_group_tests(tests, enter_with_images, leave_scratch);
}

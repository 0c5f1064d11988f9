/* The forms that a model's folder comes in, and its faults. */
#include "tiny.h"

#include "io/json.h"
#include "io/safetensors.h"
#include "models/bert/config.h"
#include "runs/folder.h"

static pace_error error;

static pace_status one_step(const char *model, const char *out, const pace_monitor *monitor) {
    const pace_train_options options = {
        .out = out, .steps = 1, .overwrite = true, .monitor = monitor};
    return fine_tune(NULL, options, (pace_bert_options){.model = model}, &error);
}

static pace_status open_predictor(const char *model) {
    pace_predictor *predictor = NULL;
    pace_prediction prediction;
    pace_status status = pace_predictor_open(&predictor, model, NULL, &error);
    status = status ? status
                    : pace_predict_texts(&prediction, predictor, (const char *[]){"good"}, NULL, 1,
                                         &error);
    pace_predictor_free(predictor);
    return status;
}

/* Spaces after a name keep the header's length. */
static void old_and_bare_names_give_the_same_model(void **state) {
    (void)state;
    copy_folder("base", "old");
    replace_in("old/model.safetensors", "LayerNorm.weight\"", "LayerNorm.gamma\" ");
    replace_in("old/model.safetensors", "LayerNorm.bias\"", "LayerNorm.beta\"");
    replace_in("old/model.safetensors", "\"bert.", "     \"");
    assert_ok(one_step("base", "usual-run", NULL));
    assert_ok(one_step("old", "old-run", NULL));
    assert_true(same_file("usual-run", "old-run", PACE_MODEL_FILE));
}

static void a_head_is_kept_only_if_it_fits(void **state) {
    (void)state;
    heard_notes heard;
    assert_ok(one_step("base", "kept", listen_for_notes(&heard)));
    assert_contains(heard.text, "goes on from the model's own classifier");

    copy_folder("base", "turned");
    replace_in("turned/config.json", "LABEL_0", "so, so");
    assert_ok(one_step("turned", "fresh", listen_for_notes(&heard)));
    assert_contains(heard.text, "starts afresh");

    copy_folder("base", "headless");
    replace_in("headless/model.safetensors", "\"classifier.", "\"prediction.");
    assert_fails(open_predictor("headless"), PACE_ERROR_INPUT, "fine-tune it first");
    assert_ok(one_step("headless", "new", NULL));
    assert_true(same_file("fresh", "new", PACE_MODEL_FILE));
    assert_false(same_file("kept", "new", PACE_MODEL_FILE));
}

static void assert_settings_become(const char *model, const char *expected) {
    assert_ok(one_step(model, "typed", NULL));
    char *settings = read_bytes("typed/tokenizer_config.json", NULL);
    assert_string_equal(settings, expected);
    free(settings);
    assert_ok(open_predictor("typed"));
}

static void xlnet_is_saved_as_transformers_needs_it(void **state) {
    (void)state;
#define NAMES \
    "\n  \"model_input_names\": [\"input_ids\", \"token_type_ids\", \"attention_mask\"]\n}\n"
#define NO_LIMIT "{\"model_max_length\": 1000000000000000019884624838656"
    copy_folder("base", "xlnet");
    copy_folder(BERT_TESTS "/references/xlnet", "xlnet");
    assert_settings_become("xlnet", "{" NAMES);
    write_text("xlnet/tokenizer_config.json", "{ }");
    assert_settings_become("xlnet", "{" NAMES);
    write_text("xlnet/tokenizer_config.json", NO_LIMIT "\n}\n");
    assert_settings_become("xlnet", NO_LIMIT "," NAMES);
    copy_folder("typed", "again");
    assert_settings_become("again", NO_LIMIT "," NAMES);
    pace_tensor_file *file = NULL;
    float unused[18];
    assert_ok(pace_tensor_file_open_model(&file, "typed", &error));
    assert_ok(pace_tensor_file_read(file, "transformer.mask_emb", (pace_tensor_shape){1, 1, 18},
                                    unused, &error));
    pace_tensor_file_close(file);
    assert_ok(one_step("base", "typed", NULL));
    assert_false(pace_path_exists("typed/tokenizer_config.json"));
}

static void faulty_settings_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"model_type\": \"gpt2\"}", "model_type is \"gpt2\"; Paceline has bert"},
        {"{\"vocab_size\": 41}", "a vocabulary of 41 and a width of 18, but the weights have 40"},
        {"{\"hidden_size\": 1e18}", "hidden_size is 1e18; it can be from 2 to 65536"},
        {"{\"num_hidden_layers\": -1}", "num_hidden_layers is -1"},
        {"{\"num_hidden_layers\": 3}", "encoder.layer.2.attention.self.query.weight"},
        {"{\"num_hidden_layers\": \"2\"}", "num_hidden_layers is \"2\""},
        {"{\"num_attention_heads\": 4}", "the width must be a multiple"},
        {"{\"intermediate_size\": 22}", "intermediate.dense.weight"},
        {"{\"pad_token_id\": 40}", "pad_token_id is 40"},
        {"{\"hidden_act\": \"swish\"}", "hidden_act is \"swish\""},
        {"{\"hidden_dropout_prob\": 1}", "hidden_dropout_prob is 1"},
        {"{\"position_embedding_type\": \"relative_key\"}", "supports only \"absolute\""},
        {"{\"is_decoder\": true}", "is_decoder is true"},
        {"{\"paceline\": {\"format\": 2}}", "upgrade Paceline"},
    };
    copy_folder("base", "faulty");
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        json_t *config = NULL;
        assert_ok(pace_json_read(&config, "base/config.json", &error));
        json_object_update_new(config, json_loads(cases[i][0], 0, NULL));
        json_dump_file(config, "faulty/config.json", 0);
        json_decref(config);
        assert_fails(one_step("faulty", "never", NULL), PACE_ERROR_INPUT, cases[i][1]);
        assert_fails(open_predictor("faulty"), PACE_ERROR_INPUT, cases[i][1]);
    }
    assert_false(pace_path_exists("never"));
}

static void the_summary_of_xlnet_follows_its_settings(void **state) {
    (void)state;
    pace_bert_config config;
    json_t *json = json_pack("{ss sf sf}", "model_type", "xlnet", "dropout", 0.2,
                             "summary_first_dropout", 0.5);
    assert_ok(pace_bert_config_read(&config, json, "config.json", &error));
    assert_near(config.pooling_dropout, 0.6, 1e-12);
    json_object_set_new(json, "summary_activation", json_null());
    assert_fails(pace_bert_config_read(&config, json, "config.json", &error), PACE_ERROR_INPUT,
                 "summary_activation is null");
    json_decref(json);
}

static void faulty_files_are_named(void **state) {
    (void)state;
    copy_folder("base", "wordy");
    replace_in("wordy/vocab.txt", "good\n",
               "b\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\nm\nn\no\np\nq\nr\ns\ngood\n");
    assert_fails(open_predictor("wordy"), PACE_ERROR_INPUT, "the tokenizer has 41 tokens");

    size_t size = 0;
    char *bytes = read_bytes("base/model.safetensors", &size);
    copy_folder("base", "damaged");
    write_bytes("damaged/model.safetensors", bytes, size - 4);
    assert_fails(open_predictor("damaged"), PACE_ERROR_INPUT, "model.safetensors");
    memset(bytes + size - 4, 0xFF, 4);
    write_bytes("damaged/model.safetensors", bytes, size);
    assert_fails(open_predictor("damaged"), PACE_ERROR_DIVERGED, "the weights are damaged");
    free(bytes);

    copy_folder("base", "many");
    replace_in("many/config.json", "\"model_type\"",
               "\"problem_type\": \"multi_label_classification\", \"model_type\"");
    assert_fails(open_predictor("many"), PACE_ERROR_INPUT, "predicts one class a row");
    assert_fails(
        fine_tune(NULL, (pace_train_options){0}, (pace_bert_options){.max_length = 67}, &error),
        PACE_ERROR_USAGE, "it can be from 3 to 66");
}

static void a_pair_needs_room_for_both_texts(void **state) {
    (void)state;
    const pace_predictor_options options = {sizeof options, .max_length = 4};
    const char *const texts[] = {"good"};
    pace_predictor *predictor = NULL;
    pace_prediction prediction;
    assert_ok(pace_predictor_open(&predictor, "base", &options, &error));
    assert_ok(pace_predict_texts(&prediction, predictor, texts, NULL, 1, &error));
    assert_fails(pace_predict_texts(&prediction, predictor, texts, texts, 1, &error),
                 PACE_ERROR_USAGE, "from 5 to 66");
    pace_predictor_free(predictor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_and_bare_names_give_the_same_model),
        cmocka_unit_test(a_head_is_kept_only_if_it_fits),
        cmocka_unit_test(xlnet_is_saved_as_transformers_needs_it),
        cmocka_unit_test(faulty_settings_are_named),
        cmocka_unit_test(the_summary_of_xlnet_follows_its_settings),
        cmocka_unit_test(faulty_files_are_named),
        cmocka_unit_test(a_pair_needs_room_for_both_texts),
    };
    return cmocka_run_group_tests(tests, enter_with_model, leave_scratch);
}

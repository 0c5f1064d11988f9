/* Damaged files, settings that are not understood, and texts that are long or no UTF-8. */
#include "tiny.h"

#include "base/random.h"
#include "io/json.h"

#include <stdio.h>

#define WITH(members) TINY_WORDPIECE ", " members
#define BPE(members) "'model': {'type': 'BPE', 'vocab': {'a': 0, 'aa': 1}, " members "}"
#define UNIGRAM(members) "'model': {'type': 'Unigram', 'vocab': [['a', -1], ['aa', -1]]" members "}"
#define REPLACE(regex, content) \
    "{'type': 'Replace', 'pattern': {'Regex': '" regex "'}, 'content': '" content "'}"
#define TEMPLATE(single) \
    WITH("'post_processor': {'type': 'TemplateProcessing', 'pair': [], 'single': [" single "]}")

static void faults_are_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "tiny/tokenizer.json: the tokenizer lacks \"model\""},
        {WITH("'novelty': 1"), "\"novelty\", which is not known"},
        {WITH("'version': '2.0'"), "version \"2.0\""},
        {WITH("'normalizer': {'type': 'Nmt'}"), "normalizer \"Nmt\" is not supported"},
        {WITH("'normalizer': {'type': 'NFC', 'fast': true}"), "NFC has the setting \"fast\""},
        {WITH("'normalizer': {'type': 'BertNormalizer', 'lowercase': 1}"), "true or false"},
        {WITH("'normalizer': " REPLACE("(", "")), "the pattern \"(\" of Replace"},
        {WITH("'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': '!'}"), "base64"},
        {WITH("'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': ''}"), "cut off"},
        {WITH("'pre_tokenizer': {'type': 'Digits'}"), "pre_tokenizer \"Digits\""},
        {WITH("'pre_tokenizer': {'type': 'Metaspace', 'replacement': ''}"), "one character"},
        {WITH("'added_tokens': [{'id': 3}]"), "lacks \"content\""},
        {WITH("'post_processor': {'type': 'BertProcessing', 'cls': ['c', 13], 'sep': ['s', 2]}"),
         "\"c\" has no id within the vocabulary"},
        {TEMPLATE("{'Sequence': {'id': 'B'}}"), "must hold A once"},
        {TEMPLATE("{'Sequence': {'id': 'A', 'type_id': 256}}"), "above 255"},
        {TEMPLATE("{'SpecialToken': {'id': 'x'}}"), "\"x\", which is not defined"},
        {"'model': {'type': 'WordLevel'}", "model \"WordLevel\""},
        {"'model': {'type': 'WordPiece', 'vocab': {}}", "empty"},
        {"'model': {'type': 'WordPiece', 'vocab': {'a': 0}}", "unknown token, \"[UNK]\""},
        {"'model': {'type': 'WordPiece', 'vocab': {'a': 4294967296}}", "the id of \"a\""},
        {BPE("'merges': ['a']"), "merge 1 is not two tokens"},
        {BPE("'merges': ['a a', 'aa a']"), "merge 2, of \"aa\" and \"a\""},
        {BPE("'merges': [], 'dropout': 0.1"), "\"dropout\""},
        {UNIGRAM(", 'byte_fallback': true"), "\"byte_fallback\""},
        {UNIGRAM(", 'unk_id': 2"), "\"unk_id\" is past"},
        {"'model': {'vocab': [['a']]}", "entry 0"},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_error error;
        pace_tokenizer *tokenizer = NULL;
        assert_fails(try_tiny(&tokenizer, cases[i][0], &error), PACE_ERROR_INPUT, cases[i][1]);
        assert_null(tokenizer);
    }
}

/* Opens a tiny tokenizer and encodes `piece` many times over. */
static pace_status count_tokens(int64_t *count, const char *members, const char *piece,
                                int64_t repeats, pace_error *error) {
    pace_tokenizer *tokenizer = NULL;
    PACE_TRY(try_tiny(&tokenizer, members, error));
    const int64_t length = (int64_t)strlen(piece);
    char *text = malloc((size_t)(length * repeats));
    require(text, "out of memory");
    for (int64_t i = 0; i < length * repeats; i++)
        text[i] = piece[i % length];
    pace_encoding encoding = {0};
    const pace_status status = pace_tokenizer_encode(
        tokenizer, &encoding, &(pace_cell){text, length * repeats}, 1, INT64_MAX, error);
    *count = encoding.count;
    pace_encoding_free(&encoding);
    pace_tokenizer_free(tokenizer);
    free(text);
    return status;
}

static void words_of_a_megabyte(void **state) {
    (void)state;
    enum { MANY = 1 << 20 };
    static const struct {
        const char *members, *piece;
        int64_t count;
    } cases[] = {
        {BPE("'merges': ['a a']"), "a", MANY / 2},
        {UNIGRAM(""), "a", MANY / 2},
        {TINY_WORDPIECE, "b", 1},
        {"'model': {'max_input_chars_per_word': 2000000, 'vocab': {'[UNK]': 0, 'b': 1, '##b': 2}}",
         "b", MANY},
        {WITH("'normalizer': {'type': 'NFC'}"), "\u0301\u0323", 1},
        {WITH("'normalizer': " REPLACE(" {2,}", "a")), " ", 1},
        {WITH("'added_tokens': [{'content': ' ', 'lstrip': true, 'rstrip': true}]"), " ", MANY},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_error error;
        int64_t count = 0;
        assert_ok(count_tokens(&count, cases[i].members, cases[i].piece, MANY, &error));
        assert_int_equal(count, cases[i].count);
    }
}

static void runaway_rules_are_stopped(void **state) {
    (void)state;
#define TIMES_8 REPLACE("a", "aaaaaaaa")
    static const char *const cases[][2] = {
        {WITH("'normalizer': " REPLACE("(a+)+[bc]", "")), "takes too long"},
        {WITH("'normalizer': " REPLACE("a*[bc]", "")), "takes too long"},
        {WITH("'normalizer': {'type': 'Sequence', 'normalizers': [" TIMES_8 "," TIMES_8 "]}"),
         "more than 32 times as long"},
        {"'model': {'vocab': [['b', -1]]}", "no \"unk_id\""},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_error error;
        int64_t count = 0;
        assert_fails(count_tokens(&count, cases[i][0], "a", 20000, &error), PACE_ERROR_INPUT,
                     cases[i][1]);
    }
}

static pace_status use_charsmap(int place, uint32_t value, pace_error *error) {
    char *json = precompiled_json(place, value), members[2048];
    snprintf(members, sizeof members, WITH("'normalizer': %s"), json);
    free(json);
    int64_t count = 0;
    return count_tokens(&count, members, "a\xFF", 2, error);
}

static void a_damaged_charsmap_is_not_followed(void **state) {
    (void)state;
    pace_error error;
    assert_fails(use_charsmap(CHARSMAP_SIZE, 1 << 20, &error), PACE_ERROR_INPUT, "cut off");
    assert_fails(use_charsmap(CHARSMAP_TEXT, 0xC3, &error), PACE_ERROR_INPUT, "not UTF-8");
    assert_fails(use_charsmap(CHARSMAP_LEAF, 1, &error), PACE_ERROR_INPUT, "points outside");
    assert_fails(use_charsmap(CHARSMAP_LEAF, 999, &error), PACE_ERROR_INPUT, "points outside");
    assert_fails(use_charsmap(CHARSMAP_ROOT + 'a', 0x7FFFFF00 | 'a', &error), PACE_ERROR_INPUT,
                 "points outside");
    assert_ok(use_charsmap(CHARSMAP_ROOT, 0xFFFFFE00, &error));
}

static void stray_bytes_become_replacement_characters(void **state) {
    (void)state;
    pace_tokenizer *tokenizer = open_tiny("'model': {'vocab': {'a': 0, '\uFFFD': 1}, 'merges': []},"
                                          "'normalizer': " REPLACE("b", "a"));
    assert_ids(tokenizer,
               "\x80"
               "b\xED\xA0\x80"
               "a\xF0\x9F",
               "1 0 1 1 1 0 1 1");
    pace_tokenizer_free(tokenizer);
}

/* Walks down at random, and puts a value of another kind in the place of what it finds. */
static void damage(json_t *value, pace_random *random) {
    static const char *const others[] = {"null", "true", "-1", "7", "1e99", "\"\"", "[]", "{}"};
    const bool list = json_is_array(value);
    const size_t size = list ? json_array_size(value) : json_object_size(value);
    const size_t place = pace_random_next(random) % size;
    void *at = json_object_iter(value);
    for (size_t i = 0; i < place; i++)
        at = json_object_iter_next(value, at);
    json_t *child = list ? json_array_get(value, place) : json_object_iter_value(at);
    if (json_array_size(child) + json_object_size(child) && pace_random_next(random) % 4) {
        damage(child, random);
        return;
    }
    child =
        json_loads(others[pace_random_next(random) % PACE_COUNT(others)], JSON_DECODE_ANY, NULL);
    if (list)
        json_array_set_new(value, place, child);
    else
        json_object_iter_set_new(value, at, child);
}

static void any_damage_gives_an_error_or_ids_in_range(void **state) {
    (void)state;
#define STEPS \
    ", 'added_tokens': [{'content': 'a', 'lstrip': true, 'single_word': true}]," \
    "'normalizer': {'type': 'Sequence', 'normalizers': [" REPLACE( \
        "b", \
        "a") "]}," \
             "'pre_tokenizer': {'type': 'Metaspace', 'replacement': 'a', 'prepend_scheme': " \
             "'first'}," \
             "'post_processor': {'type': 'RobertaProcessing', 'cls': ['a', 0], 'sep': ['aa', " \
             "1]}}," \
             "{'do_lower_case': true, 'add_prefix_space': true, 'cls_token': {'content': 'x'}," \
             "'added_tokens_decoder': {'2': {'content': 'y'}}, 'extra_special_tokens': ['z']}]"
    static const char *const sound[] = {"[{" TINY_WORDPIECE STEPS,
                                        "[{" BPE("'merges': [['a', 'a']]") STEPS,
                                        "[{" UNIGRAM(", 'unk_id': 0") STEPS};
    pace_error error;
    pace_random random = {0};
    pace_encoding encoding = {0};
    const pace_cell texts[] = {pace_cell_of("a ab é"), pace_cell_of("xyz")};
    int opened = 0, refused = 0;
    for (int round = 0; round < 900; round++) {
        json_t *files = NULL;
        write_json("random/both.json", sound[round % 3]);
        assert_ok(pace_json_read(&files, "random/both.json", &error));
        damage(files, &random);
        json_dump_file(json_array_get(files, 0), "random/tokenizer.json", JSON_ENCODE_ANY);
        json_dump_file(json_array_get(files, 1), "random/tokenizer_config.json", JSON_ENCODE_ANY);
        json_decref(files);
        pace_tokenizer *tokenizer = NULL;
        refused += pace_tokenizer_open(&tokenizer, "random", &error) == PACE_ERROR_INPUT;
        opened += tokenizer != NULL;
        if (tokenizer && pace_tokenizer_encode(tokenizer, &encoding, texts, 2, 99, NULL) == PACE_OK)
            for (int64_t i = 0; i < encoding.count; i++)
                assert_in_range(encoding.ids[i], 0, pace_tokenizer_size(tokenizer) - 1);
        pace_tokenizer_free(tokenizer);
    }
    pace_encoding_free(&encoding);
    assert_int_equal(opened + refused, 900);
    assert_true(opened > 50 && refused > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_are_refused_by_name),
        cmocka_unit_test(words_of_a_megabyte),
        cmocka_unit_test(runaway_rules_are_stopped),
        cmocka_unit_test(a_damaged_charsmap_is_not_followed),
        cmocka_unit_test(stray_bytes_become_replacement_characters),
        cmocka_unit_test(any_damage_gives_an_error_or_ids_in_range),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

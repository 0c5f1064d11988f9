/* Each step of a tokenizer, on vocabularies small enough to work out by eye. */
#include "tiny.h"

#include "io/tokenizer/normalizer.h"

#define BERT \
    TINY_WORDPIECE ", 'normalizer': {'type': 'BertNormalizer', 'lowercase': true}," \
                   "'pre_tokenizer': {'type': 'BertPreTokenizer'}," \
                   "'post_processor': {'type': 'BertProcessing', 'cls': ['[CLS]', 1]," \
                   "'sep': ['[SEP]', 2]}"
#define BPE(merges) \
    "'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': false}," \
    "'model': {'vocab': {'a': 0, 'b': 1, 'Ġ': 2, 'ab': 3, 'Ġa': 4, 'aa': 5, 'Ã': 6, '©': 7," \
    "'Ã©': 8, '\\u0027': 9, 's': 10, '\\u0027s': 11, 'ĠĠ': 12}, 'merges': [" merges "]}"
#define UNIGRAM(metaspace) \
    "'pre_tokenizer': {'type': 'Metaspace', 'replacement': '▁'" metaspace "}," \
    "'added_tokens': [{'content': '<s>', 'special': true}]," \
    "'model': {'type': 'Unigram', 'unk_id': 0, 'vocab': [['<unk>', 0], ['▁', -1], ['a', -2]," \
    "['b', -2], ['c', -9], ['▁ab', -3], ['bc', -2], ['▁a', -2], ['a▁b', -1]]}"

static void assert_tiny(const char *members, const char *text, const char *expected) {
    pace_tokenizer *tokenizer = open_tiny(members);
    assert_ids(tokenizer, text, expected);
    pace_tokenizer_free(tokenizer);
}

static void wordpiece_takes_the_longest_or_gives_up(void **state) {
    (void)state;
    assert_tiny(BERT, "abc Abb,É abx", "1 5 7 5 6 9 11 0 2");
    assert_tiny(BERT, "a中b\ta\x01\u200Db", "1 3 12 4 5 2");
    assert_tiny(BERT, "", "1 2");
    const char *short_words = "'model': {'max_input_chars_per_word': 2,"
                              "'vocab': {'[UNK]': 0, 'é': 1, '##é': 2}}";
    assert_tiny(short_words, "éé", "1 2");
    assert_tiny(short_words, "ééé", "0");
}

static void bpe_merges_in_order_in_both_spellings(void **state) {
    (void)state;
    static const char *const spellings[] = {
        BPE("'a b', 'Ġ a', 'a a', 'Ã ©', '\\u0027 s', 'Ġ Ġ'"),
        BPE("['a', 'b'], ['Ġ', 'a'], ['a', 'a'], ['Ã', '©'], ['\\u0027', 's'], ['Ġ', 'Ġ']")};
    for (size_t i = 0; i < PACE_COUNT(spellings); i++) {
        assert_tiny(spellings[i], "aab ab aaa", "0 3 2 3 4 5");
        assert_tiny(spellings[i], "aaa", "5 0");
        assert_tiny(spellings[i], "é's 's", "8 11 2 9 10");
        assert_tiny(spellings[i], "b   a  ", "1 12 4 12");
    }
}

static void bpe_marks_what_it_lacks(void **state) {
    (void)state;
#define LACKING(more) "'model': {'vocab': {'?': 0, 'a': 1, 'aa': 2}, 'merges': []" more "}"
    assert_tiny(LACKING(""), "axya", "1 1");
    assert_tiny(LACKING(", 'unk_token': '?'"), "axya", "1 0 0 1");
    assert_tiny(LACKING(", 'unk_token': '?', 'fuse_unk': true"), "axya", "1 0 1");
    assert_tiny(LACKING(", 'ignore_merges': true"), "aa", "2");
}

static void unigram_finds_the_best_sum(void **state) {
    (void)state;
    assert_tiny(UNIGRAM(""), "ab abc", "5 7 6");
    assert_tiny(UNIGRAM(""), "ax😀b  b", "7 0 3 1 1 3");
}

static void metaspace_in_every_spelling(void **state) {
    (void)state;
    assert_tiny(UNIGRAM(", 'add_prefix_space': true, 'str_rep': '▁'"), "a<s>a", "7 9 7");
    assert_tiny(UNIGRAM(", 'add_prefix_space': false"), "a<s>a", "2 9 2");
    assert_tiny(UNIGRAM(", 'prepend_scheme': 'first'"), "a<s>a", "7 9 2");
    assert_tiny(UNIGRAM(", 'prepend_scheme': 'never'"), "a b", "2 1 3");
    assert_tiny(UNIGRAM(", 'prepend_scheme': 'never', 'split': false"), "a b", "8");
}

static void added_tokens_follow_their_flags(void **state) {
    (void)state;
    pace_tokenizer *tokenizer = open_tiny(
        "'model': {'vocab': {'a': 0, ' ': 1, 'w': 2, '<l>': 3}, 'merges': []},"
        "'normalizer': {'type': 'Lowercase'}, 'added_tokens': ["
        "{'content': '<l>', 'lstrip': true, 'normalized': false},"
        "{'content': '<r>', 'rstrip': true}, {'content': 'ww', 'single_word': true},"
        "{'content': 'AW', 'normalized': false}, {'content': 'AAA'}, {'content': '<r>a'}]");
    assert_int_equal(pace_tokenizer_size(tokenizer), 9);
    assert_ids(tokenizer, "a  <l> a <r>  a", "0 3 1 0 1 4 0");
    assert_ids(tokenizer, "ww wwa", "5 1 2 2 0");
    assert_ids(tokenizer, "AW aw aAa<r>a", "6 1 0 2 1 7 8");
    pace_tokenizer_free(tokenizer);
}

static void pairs_are_cut_longest_first(void **state) {
    (void)state;
    pace_tokenizer *tokenizer = open_tiny(BERT ", 'truncation': {'max_length': 3}");
    assert_int_equal(pace_tokenizer_special_count(tokenizer, false), 2);
    assert_int_equal(pace_tokenizer_special_count(tokenizer, true), 3);
    assert_row(tokenizer, "a b e", NULL, 5, "1 3 4 11 2");
    assert_row(tokenizer, "a b e", NULL, 4, "1 3 4 2 cut");
    assert_row(tokenizer, "a a a a", "b", 7, "1 3 3 3 2 4:1 2:1 cut");
    assert_row(tokenizer, "a a a a", "b b b", 6, "1 3 3 2 4:1 2:1 cut");
    assert_row(tokenizer, "a a a", "b b b", 6, "1 3 2 4:1 4:1 2:1 cut");
    assert_row(tokenizer, "a", "b", 3, "1 2 2:1 cut");
    pace_error error;
    pace_encoding encoding = {0};
    const pace_cell texts[] = {pace_cell_of("a"), pace_cell_of("b")};
    assert_fails(pace_tokenizer_encode(tokenizer, &encoding, texts, 2, 2, &error), PACE_ERROR_USAGE,
                 "3 special tokens");
    pace_tokenizer_free(tokenizer);
}

static void templates_of_roberta_and_xlnet(void **state) {
    (void)state;
    pace_tokenizer *tokenizer = open_tiny(
        TINY_WORDPIECE ", 'post_processor': {'type': 'Sequence', 'processors': ["
                       "{'type': 'ByteLevel'}, {'type': 'RobertaProcessing', 'cls': ['[CLS]', 1],"
                       "'sep': ['[SEP]', 2]}]}");
    assert_row(tokenizer, "a", "b", 9, "1 3 2 2 4 2");
    pace_tokenizer_free(tokenizer);
#define ITEM(kind, id, type) "{'" kind "': {'id': '" id "', 'type_id': " #type "}}"
#define START ITEM("Sequence", "A", 0) "," ITEM("SpecialToken", "sep", 0) ","
#define SECOND ITEM("Sequence", "B", 1) "," ITEM("SpecialToken", "sep", 1) ","
#define END ITEM("SpecialToken", "cls", 2)
    tokenizer =
        open_tiny(TINY_WORDPIECE ", 'post_processor': {'type': 'TemplateProcessing',"
                                 "'single': [" START END "], 'pair': [" START SECOND END "],"
                                 "'special_tokens': {'sep': {'ids': [2]}, 'cls': {'ids': [1]}}}");
    assert_row(tokenizer, "abc", NULL, 3, "5 2 1:2 cut");
    assert_row(tokenizer, "a", "b", 9, "3 2 4:1 2:1 1:2");
    pace_tokenizer_free(tokenizer);
}

static void assert_normalizes(const char *json, const char *text, const char *expected) {
    pace_error error;
    json_t *part = NULL;
    write_json("normalizer.json", json);
    assert_ok(pace_json_read(&part, "normalizer.json", &error));
    pace_normalizer normalizer = {0};
    pace_tokenizer_scratch *scratch = calloc(1, sizeof *scratch);
    pace_cell found = pace_cell_of(text);
    assert_ok(pace_normalizer_read(&normalizer, part, &error));
    assert_ok(pace_normalize(&normalizer, &found, scratch, &error));
    require(pace_cell_equals(found, pace_cell_of(expected)), "%s gives \"%.*s\", not \"%s\"", json,
            (int)found.length, found.text, expected);
    pace_scratch_free(scratch);
    pace_normalizer_free(&normalizer);
    json_decref(part);
}

static void normalizers_rewrite_text(void **state) {
    (void)state;
    assert_normalizes("{'type': 'NFD'}", "é\u0323ﬁ", "e\u0323\u0301ﬁ");
    assert_normalizes("{'type': 'NFKD'}", "éﬁ", "e\u0301fi");
    assert_normalizes("{'type': 'NFC'}", "e\u0301\u1100\u1161\u11A7", "é가\u11A7");
    assert_normalizes("{'type': 'NFKC'}", "ｶﾞ", "ガ");
    assert_normalizes("{'type': 'NFKC'}", "\u32FF", "\u32FF"); /* newer than the library's table */
    assert_normalizes("{'type': 'Lowercase'}", "İÀΣ", "i\u0307àσ");
    assert_normalizes("{'type': 'StripAccents'}", "e\u0301é", "eé");
    assert_normalizes("{'type': 'Strip', 'strip_left': false, 'strip_right': true}", " a\u3000\n",
                      " a");
    assert_normalizes("{'type': 'Sequence', 'normalizers': ["
                      "{'type': 'Replace', 'pattern': {'String': '.*'}, 'content': ' '},"
                      "{'type': 'Replace', 'pattern': {'Regex': ' {2,}'}, 'content': '$0'}]}",
                      "a .*b c", "a$0b c");
    assert_normalizes("{'type': 'Replace', 'pattern': {'Regex': 'x*'}, 'content': '-'}", "éxa",
                      "-é-a-");
}

static void precompiled_replaces_clusters(void **state) {
    (void)state;
    char *json = precompiled_json(0, 0);
    assert_normalizes(json, "xa ay", "xé éy");
    assert_normalizes(json, "a\u0301", "é");
    assert_normalizes(json, "a\u0301\u0301\u0301", "é\u0301\u0301\u0301");
    assert_normalizes(json, "a\u1AD8", "é"); /* a mark of Unicode 17 */
    free(json);
}

static void threads_share_a_tokenizer(void **state) {
    (void)state;
    pace_tokenizer *tokenizer = open_tiny(BERT);
    int right = 0;
#pragma omp parallel num_threads(2) reduction(+ : right)
    {
        pace_encoding encoding = {0};
#pragma omp for
        for (int i = 0; i < 2000; i++) {
            const pace_cell text = pace_cell_of(i % 2 ? "É" : "ABC b");
            right += pace_tokenizer_encode(tokenizer, &encoding, &text, 1, 9, NULL) == PACE_OK &&
                     encoding.count == (i % 2 ? 3 : 5) && encoding.ids[1] == (i % 2 ? 11 : 5);
        }
        pace_encoding_free(&encoding);
    }
    assert_int_equal(right, 2000);
    pace_tokenizer_free(tokenizer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wordpiece_takes_the_longest_or_gives_up),
        cmocka_unit_test(bpe_merges_in_order_in_both_spellings),
        cmocka_unit_test(bpe_marks_what_it_lacks),
        cmocka_unit_test(unigram_finds_the_best_sum),
        cmocka_unit_test(metaspace_in_every_spelling),
        cmocka_unit_test(added_tokens_follow_their_flags),
        cmocka_unit_test(pairs_are_cut_longest_first),
        cmocka_unit_test(templates_of_roberta_and_xlnet),
        cmocka_unit_test(normalizers_rewrite_text),
        cmocka_unit_test(precompiled_replaces_clusters),
        cmocka_unit_test(threads_share_a_tokenizer),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

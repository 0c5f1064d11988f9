/* WordPiece: greedy longest match from the left. A word that cannot be matched in full is
 * unknown. */
#include "io/tokenizer/subwords.h"

static bool has_more_characters(pace_cell word, int64_t limit) {
    if (word.length <= limit)
        return false;
    int64_t count = 0;
    for (int64_t at = 0; at < word.length; count++)
        pace_character_next(word, &at);
    return count > limit;
}

static pace_status encode_word(const pace_subwords *subwords, pace_cell word,
                               pace_tokenizer_scratch *scratch, pace_error *error) {
    (void)error;
    const int64_t before = scratch->token_count;
    bool known = !has_more_characters(word, subwords->wordpiece.longest_word);
    for (int64_t at = 0; known && at < word.length;) {
        const int32_t node = at ? subwords->wordpiece.inner_node : 0;
        const int32_t id = pace_trie_longest(&subwords->trie, node, word, &at);
        pace_scratch_add_token(scratch, id);
        known = id != PACE_NO_TOKEN;
    }
    if (!known) {
        scratch->token_count = before;
        pace_scratch_add_token(scratch, subwords->unknown);
    }
    return PACE_OK;
}

pace_status pace_wordpiece_read(pace_subwords *subwords, json_t *part, pace_error *error) {
    json_t *ids = NULL;
    pace_cell unknown = pace_cell_of("[UNK]"), prefix = pace_cell_of("##");
    subwords->encode_word = encode_word;
    subwords->wordpiece.longest_word = 100;
    PACE_TRY(pace_settings_read(
        part, "WordPiece",
        PACE_SETTINGS({"vocab", .object = &ids, .required = true}, {"unk_token", .text = &unknown},
                      {"continuing_subword_prefix", .text = &prefix},
                      {"max_input_chars_per_word", .number = &subwords->wordpiece.longest_word}),
        error));
    PACE_TRY(pace_subwords_add_all(subwords, ids, unknown, error));
    if (prefix.length) {
        const pace_link *link = pace_trie_follow(&subwords->trie, 0, prefix);
        subwords->wordpiece.inner_node = link ? link->order : -1;
    }
    return PACE_OK;
}

#include "io/tokenizer/subwords.h"

#include <stdlib.h>

/* Early files name no type, and are told apart by their settings. */
static const char *type_by_settings(const json_t *part) {
    if (json_object_get(part, "merges"))
        return "BPE";
    if (json_is_array(json_object_get(part, "vocab")))
        return "Unigram";
    return json_object_get(part, "max_input_chars_per_word") ? "WordPiece" : "";
}

pace_status pace_subwords_read(pace_subwords *subwords, json_t *part, pace_error *error) {
    const char *type = pace_json_text_at(part, "type");
    if (!type)
        type = type_by_settings(part);
    subwords->unknown = PACE_NO_TOKEN;
    if (strcmp(type, "WordPiece") == 0)
        return pace_wordpiece_read(subwords, part, error);
    if (strcmp(type, "BPE") == 0)
        return pace_bpe_read(subwords, part, error);
    if (strcmp(type, "Unigram") == 0)
        return pace_unigram_read(subwords, part, error);
    return pace_part_refuse(part, "model", error);
}

pace_status pace_subwords_add_all(pace_subwords *subwords, json_t *ids, pace_cell unknown,
                                  pace_error *error) {
    const char *token = NULL;
    json_t *value = NULL;
    json_object_foreach(ids, token, value) {
        const int32_t id = pace_setting_id(value);
        if (id < 0)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "the id of %s must be from 0 to %d",
                             pace_cell_quote(pace_cell_of(token)).text, PACE_HIGHEST_TOKEN_ID);
        PACE_TRY(pace_trie_add(&subwords->trie, pace_cell_of(token), id, error));
        subwords->count++;
        subwords->size = (int32_t)pace_max(subwords->size, id + 1);
    }
    if (subwords->count == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the vocabulary is empty");
    subwords->unknown = pace_trie_find(&subwords->trie, unknown);
    if (unknown.text && subwords->unknown == PACE_NO_TOKEN)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the vocabulary lacks its unknown token, %s",
                         pace_cell_quote(unknown).text);
    return PACE_OK;
}

void pace_subwords_free(pace_subwords *subwords) {
    pace_links_free(&subwords->trie);
    pace_links_free(&subwords->bpe.merges);
    free(subwords->unigram.scores);
}

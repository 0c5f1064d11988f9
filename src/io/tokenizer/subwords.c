#include "io/tokenizer/subwords.h"

#include <stdlib.h>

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

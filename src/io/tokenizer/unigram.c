/* Unigram: the Viterbi search for the segmentation whose tokens' scores have the highest sum. */
#include "io/tokenizer/subwords.h"

#include <math.h>

/* How far an unknown character scores below the rarest token, as in SentencePiece. */
enum { UNKNOWN_PENALTY = 10 };

/* The best way to reach a byte of the word, by its last token. */
typedef struct path {
    double score;
    int32_t id;
    int32_t length; /* of the token; 0 while there is no way */
} path;

static inline void offer(path *paths, int64_t start, int64_t end, int32_t id, double score) {
    score += paths[start].score;
    if (!paths[end].length || score > paths[end].score)
        paths[end] = (path){score, id, (int32_t)(end - start)};
}

static void find_paths(const pace_subwords *subwords, pace_cell word, path *paths) {
    memset(paths, 0, (size_t)(word.length + 1) * sizeof *paths);
    for (int64_t start = 0, next = 0; start < word.length; start = next) {
        pace_character_next(word, &next);
        bool known = false;
        int32_t node = 0;
        for (int64_t end = start; end < word.length;) {
            const pace_link *link =
                pace_links_find(&subwords->trie, node, (uint8_t)word.text[end++]);
            if (!link)
                break;
            node = link->order;
            if (link->id == PACE_NO_TOKEN)
                continue;
            offer(paths, start, end, link->id, subwords->unigram.scores[link->id]);
            known |= end == next;
        }
        if (!known)
            offer(paths, start, next, subwords->unknown, subwords->unigram.unknown_score);
    }
}

static pace_status encode_word(const pace_subwords *subwords, pace_cell word,
                               pace_tokenizer_scratch *scratch, pace_error *error) {
    PACE_TRY(pace_work_array_reserve(&scratch->work[0], word.length + 1, sizeof(path), error));
    PACE_TRY(pace_work_array_reserve(&scratch->work[1], word.length, sizeof(int32_t), error));
    path *paths = scratch->work[0].items;
    int32_t *backwards = scratch->work[1].items;
    find_paths(subwords, word, paths);
    int64_t count = 0;
    for (int64_t end = word.length; end > 0; end -= paths[end].length) {
        const int32_t id = paths[end].id;
        if (id == PACE_NO_TOKEN)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "the tokenizer has no token for a part of %s, and no \"unk_id\"",
                             pace_cell_quote(word).text);
        if (id != subwords->unknown || count == 0 || backwards[count - 1] != id)
            backwards[count++] = id;
    }
    while (count)
        pace_scratch_add_token(scratch, backwards[--count]);
    return PACE_OK;
}

pace_status pace_unigram_read(pace_subwords *subwords, json_t *part, pace_error *error) {
    json_t *entries = NULL;
    subwords->encode_word = encode_word;
    PACE_TRY(pace_settings_read(part, "Unigram",
                                PACE_SETTINGS({"vocab", .list = &entries, .required = true},
                                              {"unk_id", .number = &subwords->unknown},
                                              {"byte_fallback", .off = true}),
                                error));
    subwords->size = subwords->count = (int32_t)json_array_size(entries);
    if (subwords->size == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the vocabulary is empty");
    if (subwords->unknown >= subwords->size)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"unk_id\" is past the vocabulary's end");
    double *scores = subwords->unigram.scores =
        pace_allocate(subwords->size, sizeof *scores, "the vocabulary", error);
    if (!scores)
        return PACE_ERROR_MEMORY;
    double lowest = INFINITY;
    for (int32_t id = 0; id < subwords->size; id++) {
        const json_t *entry = json_array_get(entries, id);
        const json_t *token = json_array_get(entry, 0), *score = json_array_get(entry, 1);
        if (json_array_size(entry) != 2 || !json_is_string(token) || !json_is_number(score))
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "entry %d of the vocabulary is not a token and a score", id);
        PACE_TRY(pace_trie_add(&subwords->trie, pace_setting_text(token), id, error));
        scores[id] = json_number_value(score);
        lowest = fmin(lowest, scores[id]);
    }
    subwords->unigram.unknown_score = lowest - UNKNOWN_PENALTY;
    return PACE_OK;
}

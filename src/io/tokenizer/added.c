/* The "added_tokens" of tokenizer.json, which are taken out of a text whole before it is split. */
#include "io/tokenizer/state.h"

typedef struct pace_added_token {
    int32_t id;
    pace_cell content; /* valid while the list is read */
    bool whole_word, strips_left, strips_right, normalized;
} added_token;

static pace_status read_token(added_token *token, json_t *entry, pace_error *error) {
    token->normalized = !json_is_true(json_object_get(entry, "special"));
    return pace_settings_read(entry, "an added token",
                              PACE_SETTINGS({"content", .text = &token->content, .required = true},
                                            {"single_word", .flag = &token->whole_word},
                                            {"lstrip", .flag = &token->strips_left},
                                            {"rstrip", .flag = &token->strips_right},
                                            {"normalized", .flag = &token->normalized}, {"special"},
                                            {"id"}, {"__type"}),
                              error);
}

/* As in the library, a token keeps the vocabulary's id or takes the next, whatever the file says.
 * A later entry for a token replaces the earlier. */
static pace_status read_tokens(pace_added_tokens *added, json_t *list,
                               const pace_subwords *subwords, pace_links *seen, pace_error *error) {
    for (int32_t i = 0; (size_t)i < json_array_size(list); i++) {
        added_token *token = &added->tokens[i];
        PACE_TRY(read_token(token, json_array_get(list, i), error));
        if (token->content.length == 0)
            continue;
        const int32_t earlier = pace_trie_find(seen, token->content);
        token->id = pace_trie_find(&subwords->trie, token->content);
        if (earlier != PACE_NO_TOKEN) {
            token->id = added->tokens[earlier].id;
            added->tokens[earlier].content.length = 0;
        } else if (token->id == PACE_NO_TOKEN) {
            token->id = (int32_t)pace_max(added->size, subwords->count);
        }
        added->size = (int32_t)pace_max(added->size, token->id + 1);
        PACE_TRY(pace_trie_add(seen, token->content, i, error));
    }
    return PACE_OK;
}

static pace_status index_token(pace_added_tokens *added, int32_t place,
                               const pace_normalizer *normalizer, pace_tokenizer_scratch *scratch,
                               pace_error *error) {
    const bool normalized = added->tokens[place].normalized;
    pace_cell content = added->tokens[place].content;
    if (normalized)
        PACE_TRY(pace_normalize(normalizer, &content, scratch, error));
    if (content.length == 0 || pace_trie_find(&added->tries[normalized], content) != PACE_NO_TOKEN)
        return PACE_OK;
    added->starts[normalized][(uint8_t)content.text[0]] = true;
    return pace_trie_add(&added->tries[normalized], content, place, error);
}

pace_status pace_added_tokens_read(pace_tokenizer *tokenizer, json_t *list, pace_error *error) {
    pace_added_tokens *added = &tokenizer->added;
    const int32_t count = (int32_t)json_array_size(list);
    pace_links seen = {0};
    pace_tokenizer_scratch *scratch = pace_allocate(1, sizeof *scratch, "added tokens", error);
    added->tokens = pace_allocate(count, sizeof *added->tokens, "added tokens", error);
    pace_status status = scratch && added->tokens
                             ? read_tokens(added, list, &tokenizer->subwords, &seen, error)
                             : PACE_ERROR_MEMORY;
    for (int32_t i = 0; i < count && status == PACE_OK; i++)
        status = index_token(added, i, &tokenizer->normalizer, scratch, error);
    pace_links_free(&seen);
    pace_scratch_free(scratch);
    return status;
}

/* The leftmost match from `*end` on, and of those the longest. It lies from `*start` to `*end`. */
static const added_token *next_match(const pace_added_tokens *added, bool normalized,
                                     pace_cell text, int64_t *start, int64_t *end) {
    for (int64_t at = *end; at < text.length;) {
        *start = at;
        const int32_t place = added->starts[normalized][(uint8_t)text.text[at]]
                                  ? pace_trie_longest(&added->tries[normalized], 0, text, &at)
                                  : PACE_NO_TOKEN;
        if (place == PACE_NO_TOKEN) {
            at++;
            continue;
        }
        *end = at;
        if (!added->tokens[place].whole_word ||
            !((pace_traits_before(text, *start) | pace_traits_after(text, at)) & PACE_TRAIT_WORD))
            return &added->tokens[place];
    }
    return NULL;
}

/* Added tokens are sought twice: in the text as it came, and then in each normalized piece between
 * those found. */
pace_status pace_split_added(const pace_encoder *work, pace_cell text, bool normalized,
                             bool first) {
    const pace_tokenizer *tokenizer = work->tokenizer;
    for (int64_t taken = 0, start = 0, end = 0;; first = false) {
        const added_token *token = next_match(&tokenizer->added, normalized, text, &start, &end);
        pace_cell piece = pace_cell_part(text, taken, token ? pace_max(start, taken) : text.length);
        if (token && token->strips_left)
            piece = pace_strip_spaces(piece, false, true);
        if (normalized) {
            PACE_TRY(pace_split_words(work, 0, piece, first));
        } else {
            PACE_TRY(pace_normalize(&tokenizer->normalizer, &piece, work->scratch, work->error));
            PACE_TRY(pace_split_added(work, piece, true, first));
        }
        if (!token)
            return PACE_OK;
        PACE_TRY(pace_scratch_expect(work->scratch, 1, work->error));
        pace_scratch_add_token(work->scratch, token->id);
        taken = pace_max(end, taken);
        if (token->strips_right)
            taken = pace_skip_traits(text, taken, PACE_TRAIT_SPACE, PACE_TRAIT_SPACE);
    }
}

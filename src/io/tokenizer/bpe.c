/* Byte-pair encoding: a word starts as its characters, and neighbours merge in the order of a list.
 * The possible merges wait in a heap, so a word of n characters takes n log n. */
#include "io/tokenizer/subwords.h"

typedef struct symbol {
    int32_t id;             /* PACE_NO_TOKEN once it has merged into the one before */
    int32_t previous, next; /* -1 at the ends */
} symbol;

typedef struct merging {
    const pace_links *merges;
    symbol *symbols;
    uint64_t *heap; /* a merge's order, and in the low half the place of its left symbol */
    int64_t waiting;
} merging;

static const pace_link *merge_at(const merging *word, int32_t place) {
    if (place < 0 || word->symbols[place].next < 0)
        return NULL;
    const symbol left = word->symbols[place];
    return pace_links_find(word->merges, left.id, word->symbols[left.next].id);
}

static void offer(merging *word, int32_t place) {
    const pace_link *merge = merge_at(word, place);
    if (!merge)
        return;
    const uint64_t entry = (uint64_t)merge->order << 32 | (uint32_t)place;
    int64_t at = word->waiting++;
    for (; at > 0 && word->heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        word->heap[at] = word->heap[(at - 1) / 2];
    word->heap[at] = entry;
}

static uint64_t take_first(merging *word) {
    const uint64_t first = word->heap[0], last = word->heap[--word->waiting];
    int64_t at = 0;
    for (int64_t child = 1; child < word->waiting; at = child, child = 2 * at + 1) {
        child += child + 1 < word->waiting && word->heap[child + 1] < word->heap[child];
        if (word->heap[child] >= last)
            break;
        word->heap[at] = word->heap[child];
    }
    word->heap[at] = last;
    return first;
}

static void merge_all(merging *word, int32_t count) {
    for (int32_t place = 0; place < count; place++)
        offer(word, place);
    while (word->waiting) {
        const uint64_t entry = take_first(word);
        const int32_t place = (int32_t)(entry & INT32_MAX);
        const pace_link *merge = merge_at(word, place);
        if (!merge || merge->order != (int32_t)(entry >> 32))
            continue; /* one of the two has merged since */
        symbol *left = &word->symbols[place], *right = &word->symbols[left->next];
        left->id = merge->id;
        left->next = right->next;
        right->id = PACE_NO_TOKEN;
        if (left->next >= 0)
            word->symbols[left->next].previous = place;
        offer(word, left->previous);
        offer(word, place);
    }
}

/* Where the vocabulary has no unknown token, a character that it lacks is left out. */
static int32_t spell(const pace_subwords *subwords, pace_cell word, symbol *symbols) {
    int32_t count = 0;
    bool after_unknown = false;
    for (int64_t start = 0, end = 0; start < word.length; start = end) {
        pace_character_next(word, &end);
        int32_t id = pace_trie_find(&subwords->trie, pace_cell_part(word, start, end));
        const bool fused = after_unknown && subwords->bpe.fuses_unknown;
        after_unknown = id == PACE_NO_TOKEN;
        if (after_unknown && !fused)
            id = subwords->unknown;
        if (id == PACE_NO_TOKEN)
            continue;
        symbols[count] = (symbol){id, count - 1, count + 1};
        count++;
    }
    if (count)
        symbols[count - 1].next = -1;
    return count;
}

static pace_status encode_word(const pace_subwords *subwords, pace_cell word,
                               pace_tokenizer_scratch *scratch, pace_error *error) {
    const int32_t whole =
        subwords->bpe.tries_whole_word ? pace_trie_find(&subwords->trie, word) : PACE_NO_TOKEN;
    if (whole != PACE_NO_TOKEN) {
        pace_scratch_add_token(scratch, whole);
        return PACE_OK;
    }
    PACE_TRY(pace_work_array_reserve(&scratch->work[0], word.length, sizeof(symbol), error));
    /* A merge takes one entry off the heap and offers two. */
    PACE_TRY(pace_work_array_reserve(&scratch->work[1], 2 * word.length, sizeof(uint64_t), error));
    merging state = {&subwords->bpe.merges, scratch->work[0].items, scratch->work[1].items};
    const int32_t count = spell(subwords, word, state.symbols);
    merge_all(&state, count);
    for (int32_t place = count ? 0 : -1; place >= 0; place = state.symbols[place].next)
        pace_scratch_add_token(scratch, state.symbols[place].id);
    return PACE_OK;
}

/* A merge is spelled "a b" or ["a", "b"]. */
static bool take_halves(const json_t *merge, pace_cell halves[2]) {
    if (json_is_array(merge)) {
        for (int i = 0; i < 2; i++)
            halves[i] = pace_setting_text(json_array_get(merge, i));
        return json_array_size(merge) == 2;
    }
    const pace_cell both = pace_setting_text(merge);
    const char *space = strchr(both.text, ' ');
    if (!space)
        return false;
    halves[0] = pace_cell_part(both, 0, space - both.text);
    halves[1] = pace_cell_of(space + 1);
    return !strchr(space + 1, ' ');
}

static pace_status add_merge(pace_subwords *subwords, const json_t *merge, int32_t order,
                             pace_error *error) {
    pace_cell halves[2];
    if (!take_halves(merge, halves))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "merge %d is not two tokens", order);
    const pace_link *left = pace_trie_follow(&subwords->trie, 0, halves[0]);
    const pace_link *both = left ? pace_trie_follow(&subwords->trie, left->order, halves[1]) : NULL;
    const int32_t right = pace_trie_find(&subwords->trie, halves[1]);
    if (!both || left->id == PACE_NO_TOKEN || right == PACE_NO_TOKEN || both->id == PACE_NO_TOKEN)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "merge %d, of %s and %s, needs a token that the vocabulary lacks", order,
                         pace_cell_quote(halves[0]).text, pace_cell_quote(halves[1]).text);
    pace_link *link = NULL;
    PACE_TRY(pace_links_add(&subwords->bpe.merges, left->id, right, &link, error));
    link->order = order;
    link->id = both->id;
    return PACE_OK;
}

pace_status pace_bpe_read(pace_subwords *subwords, json_t *part, pace_error *error) {
    json_t *ids = NULL, *merges = NULL;
    pace_cell unknown = {0};
    subwords->encode_word = encode_word;
    PACE_TRY(pace_settings_read(
        part, "BPE",
        PACE_SETTINGS(
            {"vocab", .object = &ids, .required = true},
            {"merges", .list = &merges, .required = true}, {"unk_token", .text = &unknown},
            {"fuse_unk", .flag = &subwords->bpe.fuses_unknown},
            {"ignore_merges", .flag = &subwords->bpe.tries_whole_word}, {"dropout", .off = true},
            {"byte_fallback", .off = true}, {"continuing_subword_prefix", .off = true},
            {"end_of_word_suffix", .off = true}),
        error));
    PACE_TRY(pace_subwords_add_all(subwords, ids, unknown, error));
    for (size_t i = 0; i < json_array_size(merges); i++)
        PACE_TRY(add_merge(subwords, json_array_get(merges, i), (int32_t)i + 1, error));
    return PACE_OK;
}

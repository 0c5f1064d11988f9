/* The "pre_tokenizer" of tokenizer.json: steps that split a text into words, which no token spans.
 * Each step splits the words of the one before. */
#include "io/tokenizer/state.h"

typedef pace_pre_tokenizer_step step;

/* Older files say add_prefix_space, and newer ones prepend_scheme. */
static pace_status read_metaspace(step *added, json_t *part, pace_error *error) {
    pace_cell space = pace_cell_of(""), scheme = pace_cell_of("always");
    *added = (step){PACE_SPLIT_METASPACE, .splits = true, .prefixes = true};
    PACE_TRY(pace_settings_read(part, "Metaspace",
                                PACE_SETTINGS({"replacement", .text = &space, .required = true},
                                              {"add_prefix_space", .flag = &added->prefixes},
                                              {"prepend_scheme", .text = &scheme},
                                              {"split", .flag = &added->splits}, {"str_rep"}),
                                error));
    int64_t end = 0;
    added->space = space.length ? pace_character_next(space, &end) : 0;
    if (space.length == 0 || end != space.length)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "\"replacement\" of Metaspace must be one character");
    if (!pace_cell_is_one_of(scheme, "always first never"))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "\"prepend_scheme\" of Metaspace must be always, first or never, not %s",
                         pace_cell_quote(scheme).text);
    added->prefixes &= !pace_cell_is_one_of(scheme, "never");
    added->prefixes_first = pace_cell_is_one_of(scheme, "first");
    return PACE_OK;
}

static pace_status read_step(void *into, json_t *part, pace_error *error) {
    pace_tokenizer *tokenizer = into;
    if (tokenizer->pre_tokenizer_count == PACE_MAX_PRE_TOKENIZERS)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the pre_tokenizer has more than %d steps",
                         PACE_MAX_PRE_TOKENIZERS);
    step *added = &tokenizer->pre_tokenizers[tokenizer->pre_tokenizer_count++];
    if (pace_part_is(part, "Metaspace"))
        return read_metaspace(added, part, error);
    if (pace_part_is(part, "ByteLevel")) {
        *added = (step){PACE_SPLIT_BYTES, .splits = true, .prefixes = true};
        return pace_settings_read(part, "ByteLevel",
                                  PACE_SETTINGS({"add_prefix_space", .flag = &added->prefixes},
                                                {"use_regex", .flag = &added->splits},
                                                {"trim_offsets"}),
                                  error);
    }
    if (pace_part_is(part, "BertPreTokenizer"))
        added->parting = PACE_TRAIT_PUNCTUATION;
    else if (pace_part_is(part, "Whitespace"))
        added->parting = PACE_TRAIT_WORD;
    else if (!pace_part_is(part, "WhitespaceSplit"))
        return pace_part_refuse(part, "pre_tokenizer", error);
    return pace_settings_read(part, "the pre_tokenizer", PACE_NO_SETTINGS, error);
}

pace_status pace_pre_tokenizer_read(pace_tokenizer *tokenizer, json_t *part, pace_error *error) {
    return pace_parts_read(part, "pretokenizers", read_step, tokenizer, error);
}

/* Spaces go. Punctuation stands alone for BERT; for Whitespace, whatever is no word forms runs. */
static int64_t end_of_word(unsigned parting, pace_cell piece, int64_t at) {
    const unsigned traits = pace_character_traits(pace_character_next(piece, &at)) & parting;
    return traits == PACE_TRAIT_PUNCTUATION
               ? at
               : pace_skip_traits(piece, at, PACE_TRAIT_SPACE | parting, traits);
}

static pace_status split_at_spaces(const pace_encoder *work, int depth, pace_cell piece,
                                   bool first) {
    for (int64_t end = 0;;) {
        const int64_t start = pace_skip_traits(piece, end, PACE_TRAIT_SPACE, PACE_TRAIT_SPACE);
        if (start == piece.length)
            return PACE_OK;
        end = end_of_word(work->tokenizer->pre_tokenizers[depth].parting, piece, start);
        PACE_TRY(pace_split_words(work, depth + 1, pace_cell_part(piece, start, end),
                                  first && start == 0));
    }
}

static pace_status split_metaspace(const pace_encoder *work, int depth, pace_cell piece,
                                   bool first) {
    const step *rule = &work->tokenizer->pre_tokenizers[depth];
    pace_text_buffer *word = &work->scratch->words[depth];
    pace_text_reset(word, piece.length, work->error);
    for (int64_t at = 0; at < piece.length;) {
        const bool at_start = at == 0;
        const int32_t character = pace_character_next(piece, &at);
        const bool is_space = character == ' ' || character == rule->space;
        if (is_space && rule->splits && !at_start) {
            PACE_TRY(word->status);
            PACE_TRY(pace_split_words(work, depth + 1, pace_text_view(word), first));
            word->length = 0;
            first = false;
        }
        if (is_space || (at_start && rule->prefixes && (first || !rule->prefixes_first)))
            pace_text_append_character(word, rule->space);
        if (!is_space)
            pace_text_append_character(word, character);
    }
    PACE_TRY(word->status);
    return pace_split_words(work, depth + 1, pace_text_view(word), first);
}

static int64_t length_of_contraction(pace_cell piece, int64_t at) {
    static const char *const contractions[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (size_t i = 0; piece.text[at] == '\'' && i < PACE_COUNT(contractions); i++) {
        const pace_cell wanted = pace_cell_of(contractions[i]);
        const int64_t end = pace_min(at + wanted.length, piece.length);
        if (pace_cell_equals(pace_cell_part(piece, at, end), wanted))
            return wanted.length;
    }
    return 0;
}

/* GPT-2's words: a contraction; letters, numbers or other signs, with one space before them; or
 * spaces, less the last if something follows. PCRE2 would class characters by another Unicode.
 * `prefixed` says that a space which is not in `piece` has begun the word. */
static int64_t end_of_byte_word(pace_cell piece, int64_t at, bool prefixed) {
    enum { CLASSES = PACE_TRAIT_SPACE | PACE_TRAIT_LETTER | PACE_TRAIT_NUMBER };
    const int64_t contraction = prefixed ? 0 : length_of_contraction(piece, at);
    if (contraction)
        return at + contraction;
    const int64_t body = at + (piece.text[at] == ' ' && at + 1 < piece.length);
    const unsigned class = pace_traits_after(piece, body) & CLASSES;
    const int64_t end = pace_skip_traits(piece, body, CLASSES, class);
    if (class != PACE_TRAIT_SPACE || end == piece.length)
        return end;
    const int64_t last = pace_character_back(piece, end);
    return last > at || prefixed ? last : end;
}

/* Bytes that are not visible in Latin-1 take the characters from U+0100 on, in their order. */
static int32_t character_of_byte(uint8_t byte) {
    if (byte <= ' ')
        return 0x100 + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121 + (byte - 0x7F);
    return byte == 0xAD ? 0x143 : byte;
}

static pace_status split_bytes(const pace_encoder *work, int depth, pace_cell piece, bool first) {
    const step *rule = &work->tokenizer->pre_tokenizers[depth];
    pace_text_buffer *word = &work->scratch->words[depth];
    bool prefixed = rule->prefixes && piece.text[0] != ' ';
    for (int64_t at = 0; at < piece.length; prefixed = first = false) {
        const int64_t end = rule->splits ? end_of_byte_word(piece, at, prefixed) : piece.length;
        pace_text_reset(word, end - at, work->error);
        if (prefixed)
            pace_text_append_character(word, character_of_byte(' '));
        for (; at < end; at++)
            pace_text_append_character(word, character_of_byte((uint8_t)piece.text[at]));
        PACE_TRY(word->status);
        PACE_TRY(pace_split_words(work, depth + 1, pace_text_view(word), first));
    }
    return PACE_OK;
}

pace_status pace_split_words(const pace_encoder *work, int depth, pace_cell piece, bool first) {
    if (piece.length == 0)
        return PACE_OK;
    if (depth == work->tokenizer->pre_tokenizer_count) {
        PACE_TRY(pace_scratch_expect(work->scratch, piece.length, work->error));
        const pace_subwords *subwords = &work->tokenizer->subwords;
        return subwords->encode_word(subwords, piece, work->scratch, work->error);
    }
    switch (work->tokenizer->pre_tokenizers[depth].kind) {
    case PACE_SPLIT_METASPACE:
        return split_metaspace(work, depth, piece, first);
    case PACE_SPLIT_BYTES:
        return split_bytes(work, depth, piece, first);
    default:
        return split_at_spaces(work, depth, piece, first);
    }
}

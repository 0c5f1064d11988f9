#include "io/tokenizer/character.h"

#include <stdlib.h>

/* The library's crates know several Unicode versions, older and newer than utf8proc's. */
typedef struct correction {
    int32_t first, last;
    uint16_t gained, lost; /* traits */
    int32_t to_lower;      /* added to the character; 0 leaves that to utf8proc */
} correction;

static const correction corrections[] = {
#include "io/tokenizer/corrections.inc"
};

static int compare_with_range(const void *key, const void *element) {
    const int32_t character = *(const int32_t *)key;
    const correction *range = element;
    return (character > range->last) - (character < range->first);
}

static correction correction_of(int32_t character) {
    const correction *found = character < corrections[0].first
                                  ? NULL
                                  : bsearch(&character, corrections, PACE_COUNT(corrections),
                                            sizeof *corrections, compare_with_range);
    return found ? *found : (correction){0};
}

static unsigned traits_of_category(utf8proc_category_t category) {
    static const uint8_t others[UTF8PROC_CATEGORY_CO + 1] = {
        [UTF8PROC_CATEGORY_MN] = PACE_TRAIT_ACCENT | PACE_TRAIT_MARK | PACE_TRAIT_WORD,
        [UTF8PROC_CATEGORY_MC] = PACE_TRAIT_MARK | PACE_TRAIT_WORD,
        [UTF8PROC_CATEGORY_ME] = PACE_TRAIT_MARK | PACE_TRAIT_WORD,
        [UTF8PROC_CATEGORY_ND] = PACE_TRAIT_NUMBER | PACE_TRAIT_WORD,
        [UTF8PROC_CATEGORY_NL] = PACE_TRAIT_NUMBER | PACE_TRAIT_WORD,
        [UTF8PROC_CATEGORY_NO] = PACE_TRAIT_NUMBER,
        [UTF8PROC_CATEGORY_PC] = PACE_TRAIT_PUNCTUATION | PACE_TRAIT_WORD,
        [UTF8PROC_CATEGORY_ZS] = PACE_TRAIT_SPACE,
        [UTF8PROC_CATEGORY_ZL] = PACE_TRAIT_SPACE,
        [UTF8PROC_CATEGORY_ZP] = PACE_TRAIT_SPACE,
        [UTF8PROC_CATEGORY_CC] = PACE_TRAIT_CONTROL,
        [UTF8PROC_CATEGORY_CF] = PACE_TRAIT_CONTROL,
        [UTF8PROC_CATEGORY_CO] = PACE_TRAIT_CONTROL,
    };
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
        return PACE_TRAIT_LETTER | PACE_TRAIT_WORD;
    if (category >= UTF8PROC_CATEGORY_PD && category <= UTF8PROC_CATEGORY_PO)
        return PACE_TRAIT_PUNCTUATION;
    return others[category];
}

static inline unsigned traits_of_ascii(char c) {
    if (pace_is_letter(c))
        return PACE_TRAIT_LETTER | PACE_TRAIT_WORD;
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r')
        return PACE_TRAIT_SPACE;
    if (pace_is_digit(c))
        return PACE_TRAIT_NUMBER | PACE_TRAIT_WORD;
    if (c < ' ' || c == 0x7F)
        return PACE_TRAIT_CONTROL | (c == '\v' || c == '\f' ? PACE_TRAIT_SPACE : 0);
    return PACE_TRAIT_PUNCTUATION | (c == '_' ? PACE_TRAIT_WORD : 0);
}

unsigned pace_character_traits(int32_t character) {
    if (character < 0x80)
        return traits_of_ascii((char)character);
    const correction change = correction_of(character);
    return (traits_of_category(utf8proc_category(character)) | change.gained) & ~change.lost;
}

int32_t pace_character_lower(int32_t character) {
    if (character < 0x80)
        return pace_lower((char)character);
    const int32_t distance = correction_of(character).to_lower;
    return distance ? character + distance : utf8proc_tolower(character);
}

bool pace_is_ascii(pace_cell text) {
    unsigned char all_bits = 0;
    for (int64_t at = 0; at < text.length; at++)
        all_bits |= (unsigned char)text.text[at];
    return all_bits < 0x80;
}

bool pace_is_utf8(pace_cell text) {
    for (int64_t start = 0, end = 0; start < text.length; start = end)
        if (pace_character_next(text, &end) == PACE_REPLACEMENT_CHARACTER && end - start == 1)
            return false;
    return true;
}

unsigned pace_traits_after(pace_cell text, int64_t at) {
    return at < text.length ? pace_character_traits(pace_character_next(text, &at)) : 0;
}

unsigned pace_traits_before(pace_cell text, int64_t at) {
    return at > 0 ? pace_traits_after(text, pace_character_back(text, at)) : 0;
}

int64_t pace_skip_traits(pace_cell text, int64_t at, unsigned mask, unsigned wanted) {
    for (int64_t next = at; at < text.length; at = next)
        if ((pace_character_traits(pace_character_next(text, &next)) & mask) != wanted)
            break;
    return at;
}

pace_cell pace_strip_spaces(pace_cell text, bool left, bool right) {
    while (right && pace_traits_before(text, text.length) & PACE_TRAIT_SPACE)
        text.length = pace_character_back(text, text.length);
    const int64_t start = left ? pace_skip_traits(text, 0, PACE_TRAIT_SPACE, PACE_TRAIT_SPACE) : 0;
    return pace_cell_part(text, start, text.length);
}

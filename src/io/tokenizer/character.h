/* Unicode's characters, classed as the `tokenizers` library classes them. */
#ifndef PACE_IO_TOKENIZER_CHARACTER_H
#define PACE_IO_TOKENIZER_CHARACTER_H

#include "io/table/cell.h"

#include <utf8proc.h>

enum { PACE_REPLACEMENT_CHARACTER = 0xFFFD };

typedef enum pace_trait {
    PACE_TRAIT_SPACE = 1,
    PACE_TRAIT_CONTROL = 2,     /* also format and private use; not tabs and line ends */
    PACE_TRAIT_PUNCTUATION = 4, /* also ASCII's symbols */
    PACE_TRAIT_ACCENT = 8,      /* a mark that takes no space */
    PACE_TRAIT_MARK = 16,
    PACE_TRAIT_LETTER = 32,
    PACE_TRAIT_NUMBER = 64,
    PACE_TRAIT_WORD = 128,  /* \w */
    PACE_TRAIT_INERT = 256, /* the normal forms leave it alone, though utf8proc would not */
    PACE_TRAIT_JOINS = 512, /* it joins the cluster before it, though utf8proc would part them */
} pace_trait;

unsigned pace_character_traits(int32_t character);

/* U+0130, whose lower case is two characters, gives the first. */
int32_t pace_character_lower(int32_t character);

/* Reads the character at `*at` and moves past it. A byte of no character gives U+FFFD. */
static inline int32_t pace_character_next(pace_cell text, int64_t *at) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.text + *at;
    utf8proc_int32_t character = *bytes;
    const int64_t length =
        character < 0x80 ? 1 : utf8proc_iterate(bytes, text.length - *at, &character);
    *at += length > 0 ? length : 1;
    return length > 0 ? character : PACE_REPLACEMENT_CHARACTER;
}

bool pace_is_ascii(pace_cell text);
bool pace_is_utf8(pace_cell text);

/* Those of the character that starts at `at`, or that ends there; 0 where there is none. */
unsigned pace_traits_after(pace_cell text, int64_t at);
unsigned pace_traits_before(pace_cell text, int64_t at);

/* Where the characters from `at` on stop having `traits & mask == wanted`. */
int64_t pace_skip_traits(pace_cell text, int64_t at, unsigned mask, unsigned wanted);

pace_cell pace_strip_spaces(pace_cell text, bool left, bool right);

/* Where the character that ends at `at` starts. */
static inline int64_t pace_character_back(pace_cell text, int64_t at) {
    do
        at--;
    while (at > 0 && (text.text[at] & 0xC0) == 0x80);
    return at;
}

static inline pace_cell pace_cell_part(pace_cell text, int64_t start, int64_t end) {
    return (pace_cell){text.text + start, end - start};
}

#endif

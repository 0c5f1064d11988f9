/* The Precompiled normalizer: SentencePiece's table of replacements, in a double-array trie. */
#ifndef PACE_IO_TOKENIZER_CHARSMAP_H
#define PACE_IO_TOKENIZER_CHARSMAP_H

#include "io/tokenizer/scratch.h"

typedef struct pace_charsmap pace_charsmap;

/* `*out` is to be released with free(), even after a failure. */
pace_status pace_charsmap_read(pace_charsmap **out, pace_cell base64, pace_error *error);
pace_status pace_charsmap_apply(const pace_charsmap *map, pace_cell text, pace_text_buffer *out);

#endif

/* The "pre_tokenizer" of tokenizer.json: steps that split a text into words, which no token spans.
 * Each step splits the words of the one before. */
#ifndef PACE_IO_TOKENIZER_PRE_TOKENIZER_H
#define PACE_IO_TOKENIZER_PRE_TOKENIZER_H

#include "io/tokenizer/subwords.h"

typedef struct pace_pre_tokenizer_step {
    enum { PACE_SPLIT_SPACES, PACE_SPLIT_METASPACE, PACE_SPLIT_BYTES } kind;
    pace_trait parting; /* besides spaces, a word ends where this trait starts or stops */
    /* The rest is for Metaspace and ByteLevel. */
    bool splits;
    bool prefixes;       /* a space goes before a piece that starts with none */
    bool prefixes_first; /* but only at the start of the text */
    int32_t space;       /* what Metaspace writes for one */
} pace_pre_tokenizer_step;

typedef struct pace_pre_tokenizer {
    pace_pre_tokenizer_step steps[PACE_MAX_PRE_TOKENIZERS];
    int count;
} pace_pre_tokenizer;

/* Fills in a zeroed one. */
pace_status pace_pre_tokenizer_read(pace_pre_tokenizer *pre_tokenizer, json_t *part,
                                    pace_error *error);

/* Adds the tokens of each word to `scratch`. `first` says that `piece` starts its text. */
pace_status pace_pre_tokenize(const pace_pre_tokenizer *pre_tokenizer,
                              const pace_subwords *subwords, pace_cell piece, bool first,
                              pace_tokenizer_scratch *scratch, pace_error *error);

#endif

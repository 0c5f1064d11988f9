/* Text to token ids, as the tokenizer of a Hugging Face model gives them. */
#ifndef PACE_IO_TOKENIZER_TOKENIZER_H
#define PACE_IO_TOKENIZER_TOKENIZER_H

#include "base/cleanup.h"
#include "io/table/cell.h"

typedef struct pace_tokenizer pace_tokenizer;

/* Reads `folder`/tokenizer.json, or else vocab.txt, or vocab.json with merges.txt, together with
 * tokenizer_config.json if there is one. The caller frees `*out`. */
pace_status pace_tokenizer_open(pace_tokenizer **out, const char *folder, pace_error *error);
void pace_tokenizer_free(pace_tokenizer *tokenizer);
PACE_DEFINE_AUTO(pace_tokenizer)

/* The highest id + 1. */
int64_t pace_tokenizer_size(const pace_tokenizer *tokenizer);

/* How many tokens the template adds to one text, or to a pair. */
int64_t pace_tokenizer_special_count(const pace_tokenizer *tokenizer, bool pair);

/* Starts zeroed, and is reused from call to call. */
typedef struct pace_encoding {
    int32_t *ids;   /* [count] */
    uint8_t *types; /* [count], the segment of each token */
    int64_t count;
    bool cut; /* whether tokens were dropped to fit */
    struct pace_tokenizer_scratch *scratch;
} pace_encoding;

/* Encodes one text or a pair, with the template's special tokens, in at most `max_length` tokens:
 * the longer text is cut first. Threads may share a tokenizer, each with an encoding of its own. */
pace_status pace_tokenizer_encode(const pace_tokenizer *tokenizer, pace_encoding *encoding,
                                  const pace_cell *texts, int text_count, int64_t max_length,
                                  pace_error *error);
void pace_encoding_free(pace_encoding *encoding);

#endif

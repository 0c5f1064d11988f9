/* The "added_tokens" of tokenizer.json, which are taken out of a text whole before it is split. */
#ifndef PACE_IO_TOKENIZER_ADDED_H
#define PACE_IO_TOKENIZER_ADDED_H

#include "io/tokenizer/normalizer.h"
#include "io/tokenizer/subwords.h"

typedef struct pace_added_tokens {
    struct pace_added_token *tokens;
    pace_links tries[2]; /* lead to places in `tokens`: for text as it came, and normalized */
    bool starts[2][256]; /* whether a token starts with the byte */
    int32_t size;        /* the highest id + 1 */
} pace_added_tokens;

/* Fills in zeroed `added`, which is to be freed even after a failure. */
pace_status pace_added_tokens_read(pace_added_tokens *added, json_t *list,
                                   const pace_normalizer *normalizer, const pace_subwords *subwords,
                                   pace_error *error);
void pace_added_tokens_free(pace_added_tokens *added);

/* A search through one text. Set `text` and `normalized`, and leave the rest zero. */
typedef struct pace_added_search {
    pace_cell text;
    bool normalized;
    int64_t searched, taken;
} pace_added_search;

/* Returns the next token, and the text before it; PACE_NO_TOKEN with the rest of the text. */
int32_t pace_added_tokens_next(const pace_added_tokens *added, pace_added_search *search,
                               pace_cell *before);

#endif

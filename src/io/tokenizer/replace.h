/* The Replace normalizer: every match of a string or a regular expression becomes a given text. */
#ifndef PACE_IO_TOKENIZER_REPLACE_H
#define PACE_IO_TOKENIZER_REPLACE_H

#include "io/tokenizer/scratch.h"
#include "io/tokenizer/settings.h"

typedef struct pace_replacer pace_replacer;

/* `*out` is to be freed even after a failure. */
pace_status pace_replacer_read(pace_replacer **out, json_t *part, pace_error *error);
pace_status pace_replacer_apply(const pace_replacer *replacer, pace_cell text,
                                pace_text_buffer *out);
void pace_replacer_free(pace_replacer *replacer);

#endif

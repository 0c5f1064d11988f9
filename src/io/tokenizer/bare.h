/* Converts vocabulary files that predate tokenizer.json into its form. The caller releases `*out`,
 * even after a failure. `config` is tokenizer_config.json's, and gains the family's special
 * tokens. */
#ifndef PACE_IO_TOKENIZER_BARE_H
#define PACE_IO_TOKENIZER_BARE_H

#include "io/tokenizer/settings.h"

/* BERT's vocab.txt. */
pace_status pace_describe_word_list(json_t **out, const char *path, json_t *config,
                                    pace_error *error);

/* RoBERTa's vocab.json and merges.txt. */
pace_status pace_describe_merges(json_t **out, const char *path, const char *merges_path,
                                 json_t *config, pace_error *error);

#endif

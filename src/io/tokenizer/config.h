/* tokenizer_config.json, which Transformers lets override the tokenizer's own file. */
#ifndef PACE_IO_TOKENIZER_CONFIG_H
#define PACE_IO_TOKENIZER_CONFIG_H

#include "io/tokenizer/settings.h"

/* "tokenizer_class" without "Fast" at its end. */
pace_cell pace_config_class(const json_t *config);

/* A token is given as a string, or as an object with "content". */
pace_cell pace_config_content(const json_t *token);

/* Changes `whole`, which has tokenizer.json's form. */
pace_status pace_config_apply(json_t *whole, json_t *config, pace_error *error);

#endif

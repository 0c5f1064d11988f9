/* Tiny tokenizers, written into the scratch folder. In their JSON, ' stands for ". */
#ifndef PACE_TESTS_IO_TOKENIZER_TINY_H
#define PACE_TESTS_IO_TOKENIZER_TINY_H

#include "io/tokenizer/tokenizer.h"
#include "support/support.h"

#define TINY_WORDPIECE \
    "'model': {'type': 'WordPiece', 'vocab': {'[UNK]': 0, '[CLS]': 1, '[SEP]': 2, 'a': 3, " \
    "'b': 4, 'ab': 5, '##b': 6, '##c': 7, 'A': 8, ',': 9, 'é': 10, 'e': 11, '中': 12}}"
#define TINY_SPACES "'pre_tokenizer': {'type': 'WhitespaceSplit'}"

void write_json(const char *path, const char *json);

/* A Precompiled normalizer that turns a into é, for the caller to free. A `value` other than 0
 * takes the place of its word number `place`. */
enum { CHARSMAP_SIZE = 0, CHARSMAP_ROOT = 1, CHARSMAP_LEAF = 2, CHARSMAP_TEXT = 129 };
char *precompiled_json(int place, uint32_t value);

/* Writes `members` as tiny/tokenizer.json, and opens that folder. */
pace_status try_tiny(pace_tokenizer **out, const char *members, pace_error *error);
pace_tokenizer *open_tiny(const char *members);
pace_tokenizer *open_folder(const char *folder);

/* `second` may be NULL. `expected` reads "1 5 2 4:1 2:1 cut", with the types that are not 0. */
void assert_row(const pace_tokenizer *tokenizer, const char *first, const char *second,
                int64_t max_length, const char *expected);
void assert_ids(const pace_tokenizer *tokenizer, const char *text, const char *expected);

#endif

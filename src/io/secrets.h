/* Masking tokens, keys, passwords and the credentials in URLs. The mask is the same for every
 * secret, so that texts that differ only in their secrets become equal. */
#ifndef PACE_IO_SECRETS_H
#define PACE_IO_SECRETS_H

#include "io/table/cell.h"

#define PACE_MASK "***"

static inline bool pace_is_alphanumeric(char c) {
    return pace_is_letter(c) || pace_is_digit(c);
}

/* Any text: a message, a name, a URL, or a script with its quotes. The caller frees the copy. NULL
 * when memory runs out. */
char *pace_mask_text(const char *text);

/* The same for a command's words, as the program gets them. Free them with pace_words_free. */
char **pace_mask_words(const char *const *words);

/* Masks within a buffer, and cuts what then does not fit. Without memory it masks it all. */
void pace_mask_in_place(char *text, size_t size);

/* Whether a setting of this name and value is a secret. */
bool pace_is_secret(const char *name, const char *value);

#endif

/* The words of a command: filling in its {placeholders}, quoting it, and naming it. */
#ifndef PACE_MEASURE_WORDS_H
#define PACE_MEASURE_WORDS_H

#include "base/error.h"
#include "io/shell.h"

/* Whether a word holds {`name`}. A shell's ${name} is no placeholder. */
bool pace_words_use(const char *const *words, const char *name);

/* A copy with each {name} among `values`, an object of strings, filled in. A value stays within its
 * word, and is not searched again. NULL when memory runs out. */
char **pace_words_fill(const char *const *words, const json_t *values);

/* As one would type them in a shell, as a JSON string. */
json_t *pace_words_quote(const char *const *words);

/* "train" for `python -u src/train.py`: the script or module, else the program. */
void pace_words_name(char *name, size_t size, const char *const *words);

#endif

/* A command's arguments: expanding their {placeholders}, quoting them, and naming the command. */
#ifndef PACE_MEASURE_ARGV_H
#define PACE_MEASURE_ARGV_H

#include <jansson.h>
#include <stdbool.h>

/* Whether an argument holds {`name`}. A shell's ${name} is not a placeholder. */
bool pace_argv_has_placeholder(const char *const *argv, const char *name);

/* Replaces each {name} that is a key of `values`. A value is neither split nor expanded again.
 * The caller frees the result, which is NULL when memory runs out. */
char *pace_argument_expand(const char *word, const json_t *values);

/* The command as one would type it in a shell, as a JSON string. */
json_t *pace_argv_quote(const char *const *argv);

/* "train" for `python -u src/train.py`: the script or module, or else the program. */
void pace_argv_name(char *name, size_t size, const char *const *argv);

#endif

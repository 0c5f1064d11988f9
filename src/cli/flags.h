/* Reading a command line from a table of flags, which also gives the help, the manual page and the
 * shells' completions. */
#ifndef PACE_CLI_FLAGS_H
#define PACE_CLI_FLAGS_H

#include "commands.h"

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum flag_kind {
    FLAG_HEADING,      /* only a line of the help */
    FLAG_SWITCH,       /* bool */
    FLAG_TEXT,         /* const char * */
    FLAG_CHOICE,       /* int: the place among the words of `value`, as in "auto|fp32|bf16" */
    FLAG_COUNT,        /* int64_t above 0; may end in k, M or G */
    FLAG_WHOLE,        /* int64_t from 0 */
    FLAG_COUNT_OR_OFF, /* like FLAG_COUNT, and 0 gives PACE_OFF */
    FLAG_NUMBER,       /* double above 0 */
    FLAG_NUMBER_OR_OFF,
    FLAG_ANY_NUMBER, /* double */
    FLAG_LIST,       /* word_list: the flag may be given many times */
} flag_kind;

/* Words of the command line. `words` is NULL or ends with NULL; release it with free(). */
typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

typedef struct flag_form {
    flag_kind kind;
    const char *name;
    const char *value; /* its name in the help */
    void *target;
    const char *help;
} flag_form;

typedef struct command_form {
    const char *name;    /* "paceline train tgn" */
    const char *operand; /* the name of its operand; NULL if it takes none */
    bool optional;       /* whether that may be left out */
    bool takes_rest;     /* whether the first operand ends the flags, as a command to run does */
    const char *about;
    const char *example;
    const flag_form *flags;
    size_t flag_count;
} command_form;

typedef struct usage_line {
    char text[128]; /* "paceline train tgn DATA [flags]" */
} usage_line;

usage_line usage_of(const command_form *form);

/* The flag that `word` names, as --flag or --flag=value, or NULL. */
const flag_form *find_flag(const command_form *form, const char *word);

/* False when the command is over, with `*exit_status`: the help or a complaint was printed. */
bool parse_flags(const command_form *form, command_line line, const char **operand,
                 int *exit_status);

/* The same for a command that takes many operands. */
bool parse_flags_and_list(const command_form *form, command_line line, word_list *operands,
                          int *exit_status);

/* Keeps the nearest of the known words that could be what `typed` meant. */
typedef struct suggestion {
    const char *word;
    size_t distance;
} suggestion;

void consider(suggestion *best, const char *typed, const char *known);

#endif

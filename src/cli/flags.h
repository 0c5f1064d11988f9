/* Parsing a command line by a list of flags, which also gives the help, the manual page and the
 * shells' completions. */
#ifndef PACE_CLI_FLAGS_H
#define PACE_CLI_FLAGS_H

#include "../base/error.h"
#include "../base/suggestion.h"

typedef enum flag_kind {
    FLAG_HEADING,      /* only a line of the help */
    FLAG_SWITCH,       /* bool */
    FLAG_TEXT,         /* const char * */
    FLAG_CHOICE,       /* int: an index among the words of `value`, as in "auto|fp32|bf16" */
    FLAG_COUNT,        /* int64_t above 0; may end in k, M or G */
    FLAG_WHOLE,        /* int64_t from 0 */
    FLAG_COUNT_OR_OFF, /* like FLAG_COUNT, and 0 gives PACE_OFF */
    FLAG_NUMBER,       /* double above 0 */
    FLAG_NUMBER_OR_OFF,
    FLAG_ANY_NUMBER, /* double */
    FLAG_LIST,       /* const char **, NULL or ending with NULL: the flag may be repeated */
} flag_kind;

typedef struct flag_spec {
    flag_kind kind;
    const char *name;
    const char *value; /* its name in the help */
    void *target;
    const char *help;
} flag_spec;

/* Of every command that reads a table. */
#define ENCODING_FLAG(target) \
    { \
        FLAG_TEXT, "--encoding", "NAME", target, \
            "of tables that are not UTF-8, such as windows-1252" \
    }

typedef struct command_help {
    /* Its operands, or NULL. They are counted by this text: "RUN [DATA]" takes one or two, and
     * "PATH..." one or more. */
    const char *operands;
    bool takes_rest; /* whether the first operand ends the flags, as a command to run does */
    const char *about, *example;
} command_help;

enum { MAX_FLAGS = 96 };

typedef struct command_line {
    char **words;  /* ends with NULL */
    int first;     /* the first word after the command's name */
    char name[64]; /* "paceline train tgn" */
    /* If it is set, parsing only shows the command's flags and help to this. */
    void (*inspect)(const struct command_line *line);

    /* What the command declares. */
    flag_spec flags[MAX_FLAGS];
    size_t flag_count;
    command_help help;

    /* What parsing gives. The flags that most commands have are stored here. */
    char usage[128];       /* "paceline train tgn DATA [flags]" */
    const char **operands; /* ends with NULL */
    bool json, quiet;
    bool is_answered;        /* by the help or by `inspect`, so the command has not failed */
    struct word_list *lists; /* owns the operands, and the values of repeated flags */

    /* What the command's calls give. */
    char *output;
    pace_error error;
} command_line;

void add_flags(command_line *line, const flag_spec *flags, size_t count);
#define ADD_FLAGS(line, flags) add_flags(line, flags, PACE_COUNT(flags))

/* Gives PACE_INTERRUPTED if the line `is_answered`. */
pace_status parse_command_line(command_line *line, command_help help);
void free_command_line(command_line *line);

/* Fills in `line->error`, and gives PACE_ERROR_USAGE. */
pace_status refuse(command_line *line, const char *format, ...) PACE_PRINTF(2);
pace_status out_of_memory(command_line *line);

/* The flag that `word` names, as --flag or --flag=value, or NULL. */
const flag_spec *find_flag(const command_line *line, const char *word);

#endif

/* paceline --manual: the manual page, in roff, on standard output. Call these in their order. */
#ifndef PACE_CLI_MANUAL_H
#define PACE_CLI_MANUAL_H

#include "flags.h"

typedef struct command_entry {
    const char *words[4]; /* of its name; ends with NULL */
    const char *usage, *about;
    pace_status (*run)(command_line *line);
} command_entry;

void print_manual_head(const command_entry *commands, size_t count);
void print_manual_section(const command_line *line);
void print_manual_foot(void);

#endif

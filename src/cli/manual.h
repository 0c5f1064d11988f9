#ifndef PACE_CLI_MANUAL_H
#define PACE_CLI_MANUAL_H

#include "flags.h"

/* Writes the manual page, in roff, to standard output. */
int print_manual(const command_entry *commands, size_t count);

#endif

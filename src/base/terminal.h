/* Keeping control characters away from a terminal, where text from a user's file could otherwise
 * move the cursor, retitle the window or write to the clipboard.
 *
 * libpaceline and the command both compile this, so it uses nothing else of base/. */
#ifndef PACE_BASE_TERMINAL_H
#define PACE_BASE_TERMINAL_H

#include <stdio.h>

/* A stream to `descriptor` that spells out every C0, DEL and C1 character but tabs and line feeds,
 * as in \u001b, so that JSON stays valid. Closing it closes the descriptor. NULL if memory ran out.
 */
FILE *pace_terminal_open(int descriptor);

#endif

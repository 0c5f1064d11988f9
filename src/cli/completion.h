/* What the scripts in completions/ ask: `paceline --complete WORD...`, whose last word is being
 * typed. The answer's first line is one of
 *
 *     "words": a line follows for each candidate, with a tab and its meaning.
 *
 *     "files" or "folders": the shell completes a path.
 *
 *     "command N": the last N words are another command's line. */
#ifndef PACE_CLI_COMPLETION_H
#define PACE_CLI_COMPLETION_H

#include "flags.h"

/* Prints one line of a "words" answer. */
void offer(const char *word, const char *meaning);

void complete_arguments(const command_line *line);

#endif

/* What the scripts in completions/ ask: `paceline --complete WORD...`, whose last word is being
 * typed. The answer's first line is one of
 *
 *     words        a line follows for each, with a tab and what it means; the shell picks among
 * them files folders command N    the last N words are another command's line */
#ifndef PACE_CLI_COMPLETION_H
#define PACE_CLI_COMPLETION_H

#include "flags.h"

void offer(const char *word, const char *meaning);

/* `words` are those after the command's name. */
void complete_arguments(const command_form *form, char **words);

#endif

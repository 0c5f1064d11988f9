/* A command's words: as a list that ends with NULL, as one would type them in a shell, and as JSON.
 */
#ifndef PACE_IO_SHELL_H
#define PACE_IO_SHELL_H

#include <jansson.h>

/* Frees the words one by one, and the list. */
void pace_words_free(char **words);

/* NULL for NULL, and when memory runs out. */
json_t *pace_words_json(const char *const *words);

/* One line, for the caller to free. NULL when memory runs out. */
char *pace_shell_join(const char *const *words);

/* Undoes pace_shell_join, and knows no other quoting. The list ends with NULL, and one free()
 * releases it with its words. NULL when memory runs out. */
char **pace_shell_split(const char *line);

#endif

/* For "did you mean". */
#ifndef PACE_BASE_SUGGESTION_H
#define PACE_BASE_SUGGESTION_H

#include <stddef.h>

typedef struct pace_suggestion {
    const char *word; /* NULL if none is near */
    size_t distance;
} pace_suggestion;

/* Keeps the known word that is nearest to `typed`. Dashes before either, and what follows "=" in
 * `typed`, do not count. */
void pace_suggest(pace_suggestion *best, const char *typed, const char *known);

#endif

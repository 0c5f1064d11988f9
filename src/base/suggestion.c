#include "suggestion.h"

#include <string.h>

enum { LONGEST_WORD = 40 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The Damerau-Levenshtein distance: insertions, deletions, substitutions and transpositions. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t table[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = least(least(table[i - 1][j], table[i][j - 1]) + 1,
                             table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a_length][b_length];
}

void pace_suggest(pace_suggestion *best, const char *typed, const char *known) {
    const char *a = typed + strspn(typed, "-"), *b = known + strspn(known, "-");
    const size_t a_length = least(strcspn(a, "="), LONGEST_WORD);
    const size_t b_length = least(strlen(b), LONGEST_WORD);
    const size_t shared = least(a_length, b_length), near = 1 + shared / 4;
    size_t distance = edit_distance(a, a_length, b, b_length);
    if (shared >= 3 && strncmp(a, b, shared) == 0) /* --batch-size, --emb */
        distance = least(distance, near);
    if (distance <= near && (!best->word || distance < best->distance))
        *best = (pace_suggestion){known, distance};
}

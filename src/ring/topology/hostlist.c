#include "ring/topology/hostlist.h"

#include "ring/topology/tree.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 1 << 20, MAX_DIGITS = 9 };

typedef struct expansion {
    pace_hostlist_visitor *visit;
    void *context;
    const char *start, *end; /* of the pattern */
    int names;
    char name[PACE_NAME_SIZE + MAX_DIGITS]; /* a number is added before the length is checked */
} expansion;

static pace_status refuse(const expansion *state, const char *reason, pace_error *error) {
    const int length = state->end - state->start < 100 ? (int)(state->end - state->start) : 100;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%.*s\" %s", length, state->start, reason);
}

/* Returns the count of digits, or 0. */
static int read_number(const char **at, long *number) {
    *at += strspn(*at, " ");
    const size_t digits = strspn(*at, "0123456789");
    *number = digits <= MAX_DIGITS ? strtol(*at, NULL, 10) : 0;
    *at += digits;
    *at += strspn(*at, " ");
    return digits <= MAX_DIGITS ? (int)digits : 0;
}

/* Makes every name that has the first `length` characters of `name`, and then the pattern's rest.
 */
static pace_status expand(expansion *state, size_t length, const char *at, pace_error *error) {
    for (; at < state->end && *at != '[' && length < PACE_NAME_SIZE; at++)
        state->name[length++] = *at;
    if (length >= PACE_NAME_SIZE)
        return refuse(state, "is too long a name", error);
    if (at == state->end) {
        char name[PACE_NAME_SIZE];
        pace_name_set(name, state->name, length);
        if (++state->names > MAX_NAMES)
            return refuse(state, "makes over a million names", error);
        return state->visit(state->context, name, error);
    }
    const char *close = memchr(at, ']', (size_t)(state->end - at));
    do {
        long first = 0, last = 0;
        at++;
        const int width = read_number(&at, &first);
        const bool range = *at == '-';
        at += range;
        if (!close || width == 0 || (range && (!read_number(&at, &last) || last < first)) ||
            (*at != ',' && at != close))
            return refuse(state, "has a faulty range; write it as node[1-4,7]", error);
        for (long number = first; number <= (range ? last : first); number++) {
            const int added =
                snprintf(state->name + length, MAX_DIGITS + 1, "%0*ld", width, number);
            PACE_TRY(expand(state, length + (size_t)added, close + 1, error));
        }
    } while (at != close);
    return PACE_OK;
}

pace_status pace_hostlist_visit(const char *list, pace_hostlist_visitor *visit, void *context,
                                pace_error *error) {
    static const char gaps[] = ",; ";
    expansion state = {visit, context, .end = list};
    while (*(state.start = state.end + strspn(state.end, gaps))) {
        bool in_range = false;
        for (state.end = state.start; *state.end && (in_range || !strchr(gaps, *state.end));
             state.end++)
            in_range = *state.end == '[' || (in_range && *state.end != ']');
        PACE_TRY(expand(&state, 0, state.start, error));
    }
    return PACE_OK;
}

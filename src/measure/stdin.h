/* Standard input for several runs. Each run must get the same input, or a later one would find
 * nothing to do and look fast.
 *
 * A file is reopened, and a pipe whose writer has finished is copied. Any other pipe or socket may
 * be idle, as under ssh, or hold data that is not meant for the command, as in a shell's `while
 * read` loop. The runs then get a guard pipe with a copy of the first byte that arrives, and it is
 * an error only if a run reads that byte. Nothing is ever consumed from the real input. */
#ifndef PACE_MEASURE_STDIN_H
#define PACE_MEASURE_STDIN_H

#include "base/error.h"

#include <sys/types.h>

typedef enum pace_stdin_kind {
    PACE_STDIN_SHARED, /* one run, a terminal or a device */
    PACE_STDIN_FILE,
    PACE_STDIN_COPIED,
    PACE_STDIN_GUARDED,
} pace_stdin_kind;

/* A zeroed one lets the command share our standard input. */
typedef struct pace_stdin {
    pace_stdin_kind kind;
    off_t start;     /* in a file */
    bool concurrent; /* several jobs run at the same time */
    int ends[2];     /* of the guard pipe; the second is -1 once the input has ended */
    bool offered;    /* the first byte is in it */
} pace_stdin;

/* Refuses words that name an inherited pipe, as <(...) does. `words` may be NULL. */
pace_status pace_stdin_refuse_pipes(const char *const *words, pace_error *error);

pace_status pace_stdin_prepare(pace_stdin *input, bool concurrent, pace_error *error);
void pace_stdin_release(pace_stdin *input);

/* A run's standard input, for the caller to close; -1 to share ours. */
pace_status pace_stdin_open(int *file, const pace_stdin *input, pace_error *error);

/* Call it while a run lasts and after it. It fails once a run has read what cannot be repeated. */
pace_status pace_stdin_check(pace_stdin *input, pace_error *error);

/* Whether to check as soon as our standard input is readable. */
static inline bool pace_stdin_is_awaited(const pace_stdin *input) {
    return input->kind == PACE_STDIN_GUARDED && !input->offered && input->ends[1] >= 0;
}

#endif

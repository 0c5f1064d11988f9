/* Standard input for several runs. Each must get the same, or a later one finds nothing to do and
 * looks fast.
 *
 * A file is read anew, and a pipe whose writer has finished is copied. Any other pipe or socket may
 * be idle, as under ssh, or hold what is not meant for the command, as in a shell's `while read`.
 * So the runs get a pipe of ours, with a copy of the first byte that comes, and it is an error only
 * if one takes that. Nothing is ever taken from the real input. */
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

/* Zeros share our input. */
typedef struct pace_stdin {
    pace_stdin_kind kind;
    off_t start;  /* in a file */
    bool at_once; /* several copies run at the same time */
    int ends[2];  /* of our pipe; the second is -1 once the input has ended */
    bool offered; /* the first byte is in it */
} pace_stdin;

/* For several runs. Also refuses a command that names a pipe, as <(...) does. */
pace_status pace_stdin_prepare(pace_stdin *input, const char *const *const *commands, bool at_once,
                               pace_error *error);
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

/* Forwards one of a command's output streams unchanged, and lets us read it on the way. The command
 * writes to a pipe, or to a pseudo-terminal, on which programs flush each line. */
#ifndef PACE_MEASURE_TEE_H
#define PACE_MEASURE_TEE_H

#include "io/table/cell.h"

typedef struct pace_tee {
    int source;      /* -1 after its end */
    int destination; /* -1 for none, and after a failure */
    bool to_file;    /* a file never blocks a writer */
    int failure;     /* the errno of a failed write */
    char *queue;     /* NULL until the tee is open */
    int64_t start, end;
} pace_tee;

/* `*inlet` is the command's end, which the caller closes. Where there are no pseudo-terminals, a
 * pipe stands in. */
pace_status pace_tee_open(pace_tee *tee, int *inlet, int destination, bool terminal,
                          pace_error *error);
void pace_tee_close(pace_tee *tee);

/* Gives the pseudo-terminal the size of the real one, if there is one. */
void pace_tee_copy_size(const pace_tee *tee);

/* Queues and returns what the command has written, without waiting. Valid until the next call. */
pace_cell pace_tee_read(pace_tee *tee);

/* Reads no more. The queue can still be written. */
void pace_tee_end(pace_tee *tee);

/* Writes as much of the queue as the destination takes without waiting. */
void pace_tee_write(pace_tee *tee);

/* A full queue blocks the command. */
bool pace_tee_is_full(const pace_tee *tee);

static inline bool pace_tee_is_empty(const pace_tee *tee) {
    return tee->start == tee->end;
}

#endif

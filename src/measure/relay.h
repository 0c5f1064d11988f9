/* One of a command's output streams on its way through us, byte for byte. The command writes to a
 * pipe, or to a pseudo-terminal, on which programs do not hold their lines back. */
#ifndef PACE_MEASURE_RELAY_H
#define PACE_MEASURE_RELAY_H

#include "io/table/cell.h"

typedef struct pace_relay {
    int source;      /* -1 after its end */
    int destination; /* -1 for none, and after a failure */
    bool to_file;    /* which never keeps a writer waiting for a reader */
    int failure;     /* the errno of a write */
    char *queue;     /* NULL until the relay is open */
    int64_t start, end;
} pace_relay;

/* `*inlet` is the command's end, which the caller closes. Where there are no pseudo-terminals, a
 * pipe stands in. */
pace_status pace_relay_open(pace_relay *relay, int *inlet, int destination, bool terminal,
                            pace_error *error);
void pace_relay_close(pace_relay *relay);

/* Gives the pseudo-terminal the size of the real one, if there is one. */
void pace_relay_copy_size(const pace_relay *relay);

/* Queues and returns what the command has written, without waiting. Valid until the next call. */
pace_cell pace_relay_read(pace_relay *relay);

/* Reads no more. The queue can still be written. */
void pace_relay_end(pace_relay *relay);

/* Writes as much of the queue as the destination takes without waiting. */
void pace_relay_write(pace_relay *relay);

/* A full queue holds the command up. */
bool pace_relay_is_full(const pace_relay *relay);

static inline bool pace_relay_is_empty(const pace_relay *relay) {
    return relay->start == relay->end;
}

#endif

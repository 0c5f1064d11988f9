/* What the ring commands share: a ring on all ranks, of which the first prints. */
#ifndef PACE_CLI_RING_SESSION_H
#define PACE_CLI_RING_SESSION_H

#include "../ring/library.h"
#include "commands.h"

typedef struct ring_session {
    pace_ring_options options;
    bool json, quiet;
    const char *save; /* a topology file that the work will write, or NULL */
    bool overwrite;
    pace_ring_library library;
    pace_ring *ring;
    bool prints;
    pace_error error;
} ring_session;

/* Opens the ring and measures its links, does the work, and gives the exit status. */
int run_ring_session(ring_session *session, pace_status (*work)(ring_session *, const void *),
                     const void *request);

/* Writes a view of the ring to standard output, on the rank that prints. */
pace_status print_ring(ring_session *session, pace_ring_view view);

#endif

/* Shutdown: a rank tells the others that it makes no more calls, so that none waits for it. */
#ifndef PACE_RING_SHUTDOWN_H
#define PACE_RING_SHUTDOWN_H

#include "ring/handle.h"

/* Makes MPI_Finalize shut the ring down, if it is still open then. Collective. */
void pace_shutdown_register(pace_ring *ring);

/* Finishes the ring's calls, and waits for the other ranks. The ring is dead unless all of them
 * did the same. */
void pace_shutdown(pace_ring *ring);

#endif

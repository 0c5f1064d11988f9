/* Telling the other ranks that this one makes no more calls, so that none waits for it. */
#ifndef PACE_RING_LEAVING_H
#define PACE_RING_LEAVING_H

#include "ring/handle.h"

/* Makes MPI_Finalize leave the ring, if it is still open then. Collective. */
void pace_leaving_arrange(pace_ring *ring);

/* Finishes the ring's calls, and waits for the other ranks. The ring is dead unless all of them
 * did the same. */
void pace_leave(pace_ring *ring);

#endif

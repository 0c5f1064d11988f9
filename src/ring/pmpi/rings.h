/* The ring of each of the program's communicators. It is closed when the communicator is freed, or
 * when MPI is finalised. */
#ifndef PACE_RING_PMPI_RINGS_H
#define PACE_RING_PMPI_RINGS_H

#include "ring/handle.h"

typedef struct pace_comm_ring {
    MPI_Comm comm;
    pace_ring *ring; /* NULL until it is opened */
    bool unusable;
    int64_t offered, taken; /* large calls */
    struct pace_comm_ring *next;
} pace_comm_ring;

/* NULL for a communicator that a ring cannot serve. */
pace_comm_ring *pace_comm_ring_for(MPI_Comm comm);

/* Collective. After a failure, which rank 0 reports, the entry is marked unusable. */
void pace_comm_ring_open(pace_comm_ring *entry);

#endif

/* The rings that stand in for a program's communicators. Each is closed when its communicator is
 * freed, or when MPI is finalised. */
#ifndef PACE_RING_PMPI_RINGS_H
#define PACE_RING_PMPI_RINGS_H

#include "ring/handle.h"

typedef struct pace_stand_in {
    MPI_Comm comm;
    pace_ring *ring; /* NULL until it is opened */
    bool unusable;
    int64_t offered, taken; /* large calls */
    struct pace_stand_in *next;
} pace_stand_in;

/* NULL for a communicator that a ring cannot serve. */
pace_stand_in *pace_stand_in_for(MPI_Comm comm);

/* Collective. After a failure, which rank 0 reports, the stand-in is unusable. */
void pace_stand_in_open(pace_stand_in *stand_in);

#endif

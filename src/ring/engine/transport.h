/* A rank's pending MPI requests. They only ever touch the ring's own buffers, which are abandoned
 * when a ring dies, so a rank that wakes later can neither read nor write a caller's memory. */
#ifndef PACE_RING_ENGINE_TRANSPORT_H
#define PACE_RING_ENGINE_TRANSPORT_H

#include "base/memory.h"

#include <mpi.h>

enum { PACE_TAG_SHORT, PACE_TAG_STALL, PACE_TAG_PROBE, PACE_TAG_SUBSET, PACE_TAG_LANES };

typedef struct pace_transport {
    MPI_Comm comm;
    int count;
    MPI_Request *requests;
    int **counters; /* incremented when a request is posted, decremented when it is done */
    int *finished;
} pace_transport;

void pace_transport_take_memory(pace_transport *transport, pace_arena *arena, int most_messages);

void pace_isend(pace_transport *transport, const void *bytes, size_t size, int rank, int tag,
                int *counter);
void pace_irecv(pace_transport *transport, void *bytes, size_t size, int rank, int tag,
                int *counter);

/* Reserves a request that the caller posts itself. */
MPI_Request *pace_transport_add(pace_transport *transport, int *counter);

/* Whether any message has finished. With `block`, it waits for one. */
bool pace_transport_poll(pace_transport *transport, bool block);

#endif

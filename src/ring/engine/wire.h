/* The messages that a rank has under way. They only ever touch the ring's own buffers: when a ring
 * dies those are abandoned, so a rank that wakes later can neither read nor write a caller's. */
#ifndef PACE_RING_ENGINE_WIRE_H
#define PACE_RING_ENGINE_WIRE_H

#include "base/memory.h"

#include <mpi.h>

enum { PACE_TAG_SHORT, PACE_TAG_ROLL_CALL, PACE_TAG_PROBE, PACE_TAG_SUBSET, PACE_TAG_LANES };

typedef struct pace_wire {
    MPI_Comm comm;
    int count;
    MPI_Request *requests;
    int **counters; /* each is raised when its message is posted, and lowered when it is done */
    int *finished;
} pace_wire;

void pace_wire_take_memory(pace_wire *wire, pace_arena *arena, int most_messages);

void pace_wire_send(pace_wire *wire, const void *bytes, size_t size, int rank, int tag,
                    int *counter);
void pace_wire_receive(pace_wire *wire, void *bytes, size_t size, int rank, int tag, int *counter);

/* The place for a request that the caller posts itself. */
MPI_Request *pace_wire_expect(pace_wire *wire, int *counter);

/* Whether any message has finished. With `block`, it waits for one. */
bool pace_wire_poll(pace_wire *wire, bool block);

#endif

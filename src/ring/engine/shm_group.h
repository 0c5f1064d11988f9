/* The ranks of a host that share memory, and that memory. Without sharing, each rank is a group of
 * one. */
#ifndef PACE_RING_ENGINE_SHM_GROUP_H
#define PACE_RING_ENGINE_SHM_GROUP_H

#include "ring/engine/task.h"
#include "ring/topology/tuner.h"

#include <mpi.h>
#include <stdatomic.h>

/* A message of the short path. Up to 32 bytes of elements share the header's cache line. */
typedef struct pace_message {
    _Atomic uint64_t sequence; /* in a mailbox: the number of the call */
    uint64_t mismatch;         /* whether any two ranks merged into it made different calls */
    pace_signature signature;
    char elements[PACE_SHORT_BYTES + 96];
} pace_message;

/* Synchronises access to a slot. It fills two cache lines, since processors fetch them in pairs. */
typedef struct pace_slot_flag {
    _Alignas(2 * PACE_CACHE_LINE) _Atomic uint64_t state;
} pace_slot_flag;

typedef struct pace_shm_group {
    int place, size;
    MPI_Comm comm; /* with the window, only if `size` is over 1 */
    MPI_Win window;
    void *private_memory;

    pace_slot_flag *flags;   /* one for each lane of the pipeline */
    pace_message *mailboxes; /* two for each rank, for odd and even calls */
    char *slots;
} pace_shm_group;

/* Collective over `comm`. The ranks of a group get the same status. */
pace_status pace_shm_group_open(pace_shm_group *shm, MPI_Comm comm, const pace_tree *tree,
                                bool shared, int64_t slot_bytes, pace_error *error);
void pace_shm_group_close(pace_shm_group *shm);

#endif

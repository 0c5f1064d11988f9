/* The ranks that share memory, and that memory. Without sharing, a rank is an island of its own. */
#ifndef PACE_RING_ENGINE_ISLAND_H
#define PACE_RING_ENGINE_ISLAND_H

#include "ring/engine/task.h"
#include "ring/shape/plan.h"

#include <mpi.h>
#include <stdatomic.h>

/* What travels on the short path. Up to 32 bytes of elements share the stamp's cache line. */
typedef struct pace_letter {
    _Atomic uint64_t stamp; /* in a mailbox: the number of the call */
    uint64_t disputed;      /* whether two of the signatures behind it differ */
    pace_signature signature;
    char elements[PACE_SHORT_BYTES + 96];
} pace_letter;

/* Two cache lines, since processors fetch them in pairs. */
typedef struct pace_gate {
    _Alignas(2 * PACE_LINE) _Atomic uint64_t state;
} pace_gate;

typedef struct pace_island {
    int place, size;
    MPI_Comm comm; /* with the window, only if `size` is over 1 */
    MPI_Win window;
    void *private_memory;

    pace_gate *gates;       /* one for each lane of the pipeline */
    pace_letter *mailboxes; /* two for each rank, for odd and even calls */
    char *slots;
} pace_island;

/* All ranks of `comm` call this. The status is the same within an island. */
pace_status pace_island_open(pace_island *island, MPI_Comm comm, const pace_tree *tree, bool shared,
                             int64_t slot_bytes, pace_error *error);
void pace_island_close(pace_island *island);

#endif

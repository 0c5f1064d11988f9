#include "ring/engine/island.h"

#include "base/label.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

enum { PAGE = 4096 };

_Static_assert(sizeof(pace_letter) % sizeof(pace_gate) == 0, "mailboxes share no cache line");
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics must work between processes");

/* MPI ends the job, or lets it crash later, when a window does not fit. */
static pace_status check_room(const pace_island *island, int64_t bytes, pace_error *error) {
    struct statvfs disk;
    int64_t room = INT64_MAX;
    if (island->place == 0 && statvfs("/dev/shm", &disk) == 0 && disk.f_blocks > 0)
        room = pace_times((int64_t)disk.f_bavail, (int64_t)disk.f_frsize);
    MPI_Bcast(&room, 1, MPI_INT64_T, 0, island->comm);
    if (room >= bytes + bytes / 8)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_MEMORY,
                     "/dev/shm has %s free, and the ring needs %s; enlarge it (docker run "
                     "--shm-size), or set PACELINE_SHARED_MEMORY=0",
                     pace_bytes_label((double)room).text, pace_bytes_label((double)bytes).text);
}

static char *share(pace_island *island, int64_t bytes) {
    char *base = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_allocate_shared(island->place == 0 ? bytes : 0, 1, MPI_INFO_NULL, island->comm, &base,
                            &island->window);
    MPI_Win_shared_query(island->window, 0, &size, &unit, &base);
    return base;
}

pace_status pace_island_open(pace_island *island, MPI_Comm comm, const pace_tree *tree, bool shared,
                             int64_t slot_bytes, pace_error *error) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const pace_node *host = pace_tree_host(tree, rank);
    *island = (pace_island){.size = 1, .comm = MPI_COMM_NULL, .window = MPI_WIN_NULL};
    if (shared) {
        island->place = tree->leaves[rank] - host->first;
        island->size = host->count;
        MPI_Comm_split(comm, host->count > 1 ? host->rank : MPI_UNDEFINED, rank, &island->comm);
    }
    const int64_t gate_bytes = PACE_MOST_WINDOW * sizeof(pace_gate);
    const int64_t mailbox_bytes = pace_round_up(2 * island->size * sizeof(pace_letter), PAGE);
    const int64_t bytes = PAGE + gate_bytes + mailbox_bytes + slot_bytes;
    if (island->size > 1)
        PACE_TRY(check_room(island, bytes, error));
    else
        island->private_memory = pace_allocate(bytes, 1, "the ring's buffers", error);
    char *base = island->size > 1 ? share(island, bytes) : island->private_memory;
    if (!base)
        return PACE_ERROR_MEMORY;

    base += -(uintptr_t)base % PAGE; /* mappings begin on a page, so all ranks skip the same */
    island->gates = (pace_gate *)base;
    island->mailboxes = (pace_letter *)(base + gate_bytes);
    island->slots = base + gate_bytes + mailbox_bytes;
    for (int i = 0; i < PACE_MOST_WINDOW && island->place == 0; i++)
        atomic_store(&island->gates[i].state, 0);
    for (int i = 0; i < 2; i++)
        atomic_store(&island->mailboxes[2 * island->place + i].stamp, 0);
    if (island->size > 1)
        MPI_Barrier(island->comm);
    return PACE_OK;
}

void pace_island_close(pace_island *island) {
    if (island->size > 1 && island->window != MPI_WIN_NULL)
        MPI_Win_free(&island->window);
    if (island->size > 1)
        MPI_Comm_free(&island->comm);
    free(island->private_memory);
}

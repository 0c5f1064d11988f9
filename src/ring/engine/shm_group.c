#include "ring/engine/shm_group.h"

#include "base/format.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

enum { PAGE = 4096 };

_Static_assert(sizeof(pace_message) % sizeof(pace_slot_flag) == 0, "mailboxes share no cache line");
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics must work between processes");

/* MPI ends the job, or lets it crash later, when a window does not fit. */
static pace_status check_room(const pace_shm_group *shm, int64_t bytes, pace_error *error) {
    struct statvfs disk;
    int64_t room = INT64_MAX;
    if (shm->place == 0 && statvfs("/dev/shm", &disk) == 0 && disk.f_blocks > 0)
        room = pace_times((int64_t)disk.f_bavail, (int64_t)disk.f_frsize);
    MPI_Bcast(&room, 1, MPI_INT64_T, 0, shm->comm);
    if (room >= bytes + bytes / 8)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_MEMORY,
                     "/dev/shm has %s free, and the ring needs %s; enlarge it (docker run "
                     "--shm-size), or set PACELINE_SHARED_MEMORY=0",
                     pace_format_bytes((double)room).text, pace_format_bytes((double)bytes).text);
}

static char *share(pace_shm_group *shm, int64_t bytes) {
    char *base = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_allocate_shared(shm->place == 0 ? bytes : 0, 1, MPI_INFO_NULL, shm->comm, &base,
                            &shm->window);
    MPI_Win_shared_query(shm->window, 0, &size, &unit, &base);
    return base;
}

pace_status pace_shm_group_open(pace_shm_group *shm, MPI_Comm comm, const pace_tree *tree,
                                bool shared, int64_t slot_bytes, pace_error *error) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const pace_node *host = pace_tree_host(tree, rank);
    *shm = (pace_shm_group){.size = 1, .comm = MPI_COMM_NULL, .window = MPI_WIN_NULL};
    if (shared) {
        shm->place = tree->leaves[rank] - host->first;
        shm->size = host->count;
        MPI_Comm_split(comm, host->count > 1 ? host->rank : MPI_UNDEFINED, rank, &shm->comm);
    }
    const int64_t flag_bytes = PACE_MAX_WINDOW * sizeof(pace_slot_flag);
    const int64_t mailbox_bytes = pace_round_up(2 * shm->size * sizeof(pace_message), PAGE);
    const int64_t bytes = PAGE + flag_bytes + mailbox_bytes + slot_bytes;
    if (shm->size > 1)
        PACE_TRY(check_room(shm, bytes, error));
    else
        shm->private_memory = pace_allocate(bytes, 1, "the ring's buffers", error);
    char *base = shm->size > 1 ? share(shm, bytes) : shm->private_memory;
    if (!base)
        return PACE_ERROR_MEMORY;

    base += -(uintptr_t)base % PAGE; /* mappings begin on a page, so all ranks skip the same */
    shm->flags = (pace_slot_flag *)base;
    shm->mailboxes = (pace_message *)(base + flag_bytes);
    shm->slots = base + flag_bytes + mailbox_bytes;
    for (int i = 0; i < PACE_MAX_WINDOW && shm->place == 0; i++)
        atomic_store(&shm->flags[i].state, 0);
    for (int i = 0; i < 2; i++)
        atomic_store(&shm->mailboxes[2 * shm->place + i].sequence, 0);
    if (shm->size > 1)
        MPI_Barrier(shm->comm);
    return PACE_OK;
}

void pace_shm_group_close(pace_shm_group *shm) {
    if (shm->size > 1 && shm->window != MPI_WIN_NULL)
        MPI_Win_free(&shm->window);
    if (shm->size > 1)
        MPI_Comm_free(&shm->comm);
    free(shm->private_memory);
}

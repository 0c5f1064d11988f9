#include "ring/pmpi/rings.h"

#include "ring/runtime.h"

#include <stdlib.h>
#include <string.h>

/* A preloaded library has no caller to hold its state. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    int key;
    pace_stand_in *opened;
    pace_ring *_Atomic world;
} process = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER};

static void report(const pace_stand_in *stand_in) {
    const char *verbose = getenv("PACELINE_VERBOSE");
    const pace_task_setting *place = &stand_in->ring->place;
    if (verbose && *verbose && strcmp(verbose, "0") != 0 && place->rank == 0)
        fprintf(stderr,
                "paceline: took %lld of %lld large allreduces among %d ranks on %d host%s\n",
                (long long)stand_in->taken, (long long)stand_in->offered, place->ranks,
                place->hosts, place->hosts > 1 ? "s" : "");
}

static int forget(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)unused;
    pace_stand_in *stand_in = value;
    if (stand_in->ring) {
        pthread_mutex_lock(&process.lock);
        pace_stand_in **link = &process.opened;
        while (*link != stand_in)
            link = &(*link)->next;
        *link = stand_in->next;
        pthread_mutex_unlock(&process.lock);
        report(stand_in);
        pace_ring_close(stand_in->ring);
    }
    free(stand_in);
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while all of MPI still works. */
static int forget_all(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)value, (void)unused;
    process.world = NULL;
    while (process.opened)
        MPI_Comm_delete_attr(process.opened->comm, process.key);
    return MPI_SUCCESS;
}

static void make_keys(void) {
    int finalizing = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &process.key, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_all, &finalizing, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, finalizing, NULL);
}

pace_stand_in *pace_stand_in_for(MPI_Comm comm) {
    pthread_once(&process.once, make_keys);
    pace_stand_in *stand_in = NULL;
    int found = 0, between_groups = 0, ranks = 0;
    MPI_Comm_get_attr(comm, process.key, &stand_in, &found);
    if (found)
        return stand_in->unusable ? NULL : stand_in;
    MPI_Comm_test_inter(comm, &between_groups);
    MPI_Comm_size(comm, &ranks);
    if (between_groups || ranks == 1)
        return NULL;
    stand_in = calloc(1, sizeof *stand_in);
    if (!stand_in) { /* passing the call through would leave the other ranks waiting */
        MPI_Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
        return NULL;
    }
    stand_in->comm = comm;
    MPI_Comm_set_attr(comm, process.key, stand_in);
    return stand_in;
}

/* Each rank's number in MPI_COMM_WORLD, if all are of one world and that has a ring. Else NULL. */
static int *world_ranks(MPI_Comm comm) {
    int count = 0, known = 0, all_known = 0;
    MPI_Comm_size(comm, &count);
    int *ranks = process.world ? calloc(2 * (size_t)count, sizeof *ranks) : NULL;
    if (ranks) {
        MPI_Group own, world;
        MPI_Comm_group(comm, &own);
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        for (int i = 0; i < count; i++)
            ranks[count + i] = i;
        MPI_Group_translate_ranks(own, count, ranks + count, world, ranks);
        MPI_Group_free(&own);
        MPI_Group_free(&world);
        known = 1;
        for (int i = 0; i < count; i++)
            known &= ranks[i] != MPI_UNDEFINED;
    }
    PMPI_Allreduce(&known, &all_known, 1, MPI_INT, MPI_MIN, comm);
    if (!all_known)
        free(ranks);
    return all_known ? ranks : NULL;
}

void pace_stand_in_open(pace_stand_in *stand_in) {
    const pace_ring_options options = {sizeof options, &stand_in->comm, .no_thread = true};
    pace_error error;
    int *ranks = world_ranks(stand_in->comm), rank = 0;
    const pace_status status =
        ranks ? pace_ring_open_part(&stand_in->ring, process.world,
                                    pace_runtime_own(stand_in->comm), ranks, &error)
              : pace_ring_open_unchecked(&stand_in->ring, &options, &error);
    free(ranks);
    MPI_Comm_rank(stand_in->comm, &rank);
    stand_in->unusable = status != PACE_OK;
    if (status != PACE_OK) {
        if (rank == 0)
            fprintf(stderr, "paceline: leaving MPI_Allreduce to MPI: %s\n", error.message);
        return;
    }
    if (rank == 0 && pace_ring_probe_doubt(stand_in->ring))
        fprintf(stderr, "paceline: %s\n", pace_ring_probe_doubt(stand_in->ring));
    pthread_mutex_lock(&process.lock);
    pace_stand_in **link = &process.opened;
    while (*link)
        link = &(*link)->next;
    *link = stand_in;
    pthread_mutex_unlock(&process.lock);
    if (stand_in->comm == MPI_COMM_WORLD)
        process.world = stand_in->ring;
}

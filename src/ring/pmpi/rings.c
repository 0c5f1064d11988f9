#include "ring/pmpi/rings.h"

#include "ring/runtime.h"

#include <stdlib.h>
#include <string.h>

/* A preloaded library has no caller to hold its state. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    int key;
    pace_comm_ring *opened;
    pace_ring *_Atomic world;
} process = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER};

static void report(const pace_comm_ring *entry) {
    const char *verbose = getenv("PACELINE_VERBOSE");
    const pace_rank_info *place = &entry->ring->place;
    if (verbose && *verbose && strcmp(verbose, "0") != 0 && place->rank == 0)
        fprintf(stderr,
                "paceline: took %lld of %lld large allreduces among %d ranks on %d host%s\n",
                (long long)entry->taken, (long long)entry->offered, place->ranks, place->hosts,
                place->hosts > 1 ? "s" : "");
}

static int forget(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)unused;
    pace_comm_ring *entry = value;
    if (entry->ring) {
        pthread_mutex_lock(&process.lock);
        pace_comm_ring **link = &process.opened;
        while (*link != entry)
            link = &(*link)->next;
        *link = entry->next;
        pthread_mutex_unlock(&process.lock);
        report(entry);
        pace_ring_close(entry->ring);
    }
    free(entry);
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

pace_comm_ring *pace_comm_ring_for(MPI_Comm comm) {
    pthread_once(&process.once, make_keys);
    pace_comm_ring *entry = NULL;
    int found = 0, between_groups = 0, ranks = 0;
    MPI_Comm_get_attr(comm, process.key, &entry, &found);
    if (found)
        return entry->unusable ? NULL : entry;
    MPI_Comm_test_inter(comm, &between_groups);
    MPI_Comm_size(comm, &ranks);
    if (between_groups || ranks == 1)
        return NULL;
    entry = calloc(1, sizeof *entry);
    if (!entry) { /* passing the call through would leave the other ranks waiting */
        MPI_Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
        return NULL;
    }
    entry->comm = comm;
    MPI_Comm_set_attr(comm, process.key, entry);
    return entry;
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

void pace_comm_ring_open(pace_comm_ring *entry) {
    const pace_ring_options options = {sizeof options, &entry->comm, .no_thread = true};
    pace_error error;
    int *ranks = world_ranks(entry->comm), rank = 0;
    const pace_status status =
        ranks ? pace_ring_open_part(&entry->ring, process.world, pace_runtime_dup(entry->comm),
                                    ranks, &error)
              : pace_ring_open_unchecked(&entry->ring, options, &error);
    free(ranks);
    MPI_Comm_rank(entry->comm, &rank);
    entry->unusable = status != PACE_OK;
    if (status != PACE_OK) {
        if (rank == 0)
            fprintf(stderr, "paceline: leaving MPI_Allreduce to MPI: %s\n", error.message);
        return;
    }
    if (rank == 0 && pace_ring_probe_doubt(entry->ring))
        fprintf(stderr, "paceline: %s\n", pace_ring_probe_doubt(entry->ring));
    pthread_mutex_lock(&process.lock);
    pace_comm_ring **link = &process.opened;
    while (*link)
        link = &(*link)->next;
    *link = entry;
    pthread_mutex_unlock(&process.lock);
    if (entry->comm == MPI_COMM_WORLD)
        process.world = entry->ring;
}

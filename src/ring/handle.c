/* Builds a ring from a known topology, and closes it. In closing, a rank tells the others that it
 * makes no more calls, so that none waits for it. */
#include "ring/engine/queue.h"
#include "ring/runtime.h"

#include <stdlib.h>

/* MPI_Finalize belongs to the process, and so does the list of what it must end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pace_ring *open_rings; /* by serial number, so in one order on all ranks */

static bool all_are_done(pace_ring *rings) {
    bool done = true;
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        done &= pace_ring_test(&ring->close_request);
    return done;
}

/* Shutdown starts on all rings at once, since another rank may be waiting in any of them. Windows
 * are freed here, because that is collective on a host, and MPI would free them in an order that
 * differs from rank to rank. */
static void shut_down_all(pace_ring *rings) {
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        pace_queue_begin_closing(ring, PACE_RING_ENDING);
    while (!all_are_done(rings))
        pace_sleep(100e-6);
    for (pace_ring *ring = rings; ring; ring = ring->next_open) {
        pace_queue_close(ring);
        if (!ring->dead) {
            pace_shm_group_close(&ring->shm);
            pace_error_set(&ring->fatal_error, "MPI has been finalised, and the ring is dead");
        }
        ring->is_shut_down = ring->dead = true;
    }
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the youngest first. The rings end
 * with the last of theirs, so that the program's own callbacks can use them until then. */
static int on_deletion(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)unused;
    pthread_mutex_lock(&lock);
    ((pace_ring *)value)->has_attribute = false;
    bool last = true;
    for (const pace_ring *ring = open_rings; ring; ring = ring->next_open)
        last &= !ring->has_attribute;
    pace_ring *ending = last ? open_rings : NULL;
    open_rings = last ? NULL : open_rings;
    pthread_mutex_unlock(&lock);
    shut_down_all(ending);
    return MPI_SUCCESS;
}

/* The ring's first rank gives it a number that no other ring of the job has. */
static uint64_t agree_on_serial(const pace_ring *ring) {
    static _Atomic uint64_t opened;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    uint64_t serial = opened++ << 32 | (uint64_t)rank;
    MPI_Bcast(&serial, 1, MPI_UINT64_T, 0, ring->comm);
    return serial;
}

/* Makes MPI_Finalize shut the ring down, if it is still open then. Collective. */
static void register_ring(pace_ring *ring) {
    ring->serial = agree_on_serial(ring);
    ring->has_attribute = true;
    pthread_mutex_lock(&lock);
    pace_ring **link = &open_rings;
    while (*link && (*link)->serial < ring->serial)
        link = &(*link)->next_open;
    ring->next_open = *link;
    *link = ring;
    pthread_mutex_unlock(&lock);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &ring->finalize_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, ring->finalize_key, ring);
}

/* Finishes the ring's calls, and waits for the other ranks. The ring is dead unless all of them
 * did the same. */
static void shut_down(pace_ring *ring) {
    pthread_mutex_lock(&lock);
    pace_ring **link = &open_rings;
    while (*link != ring)
        link = &(*link)->next_open;
    *link = ring->next_open;
    pthread_mutex_unlock(&lock);
    pace_queue_begin_closing(ring, PACE_RING_CLOSING);
    pace_queue_close(ring);
    ring->is_shut_down = true;
    if (ring->has_attribute)
        MPI_Comm_delete_attr(MPI_COMM_SELF, ring->finalize_key);
    MPI_Comm_free_keyval(&ring->finalize_key);
}

static void take_memory(pace_ring *ring) {
    const int ranks = ring->place.ranks;
    const int lane_messages = PACE_MAX_WINDOW * PACE_MAX_DEPTH;
    pace_transport_take_memory(&ring->transport, &ring->arena, lane_messages + ranks);
    pace_short_take_memory(&ring->short_path, &ring->arena, &ring->tree);
    pace_pipeline_take_memory(&ring->pipeline, &ring->arena, ring->tuner.slot_bytes);
    ring->signatures = pace_arena_take(&ring->arena, ranks, sizeof *ring->signatures);
    ring->answers = pace_arena_take(&ring->arena, ranks, sizeof *ring->answers);
    ring->named = pace_arena_take(&ring->arena, ranks, sizeof *ring->named);
}

static pace_status prepare(pace_ring *ring, pace_error *error) {
    const int rank = ring->place.rank, ranks = ring->place.ranks;
    ring->transport.comm = ring->comm;
    ring->short_path = (pace_short_path){&ring->shm, &ring->transport, rank, ranks};
    ring->pipeline =
        (pace_pipeline){&ring->shm, &ring->transport, rank, ranks, ring->settings.shared};
    take_memory(ring);
    PACE_TRY(pace_arena_commit(&ring->arena, "the ring's buffers", error));
    take_memory(ring);
    PACE_TRY(pace_short_prepare(&ring->short_path, &ring->tree, error));
    return pace_route_interleave(ring->pipeline.order, &ring->tree, error);
}

/* Messages to and from a dead ring's buffers may still move, so those are left as they are. */
static void release(pace_ring *ring) {
    pace_queue_free(&ring->queue);
    pace_tuner_free(&ring->tuner);
    pace_tree_free(&ring->tree);
    if (!ring->dead) {
        pace_shm_group_close(&ring->shm);
        pace_arena_free(&ring->arena);
        MPI_Comm_free(&ring->comm);
    }
    free(ring);
}

pace_status pace_ring_assemble(pace_ring **out, MPI_Comm comm, pace_tree *tree,
                               pace_ring_settings settings, pace_status status, pace_error *error) {
    pace_ring *ring = status ? NULL : pace_allocate(1, sizeof *ring, "the ring", error);
    status = pace_runtime_agree(comm, status || ring ? status : PACE_ERROR_MEMORY, error);
    if (!ring || status != PACE_OK) {
        free(ring);
        pace_tree_free(tree);
        MPI_Comm_free(&comm);
        return status ? status : PACE_ERROR_MEMORY;
    }
    *ring = (pace_ring){
        comm, {0, tree->nodes[0].ranks, tree->nodes[0].hosts, settings.kernels}, settings, *tree};
    MPI_Comm_rank(comm, &ring->place.rank);
    pace_queue_init(&ring->queue);
    status = pace_runtime_agree(comm, pace_tuner_init(&ring->tuner, tree, error), error);
    if (status == PACE_OK) {
        status = pace_shm_group_open(&ring->shm, comm, tree, settings.shared,
                                     ring->tuner.slot_bytes, error);
        status = pace_runtime_agree(comm, status ? status : prepare(ring, error), error);
    }
    if (status != PACE_OK) {
        release(ring);
        return status;
    }
    register_ring(ring);
    *out = ring;
    return PACE_OK;
}

pace_status pace_ring_open_part(pace_ring **out, const pace_ring *parent, MPI_Comm comm,
                                const int *ranks, pace_error *error) {
    int count = 0;
    MPI_Comm_size(comm, &count);
    pace_tree tree;
    const pace_status status = pace_tree_subset(&tree, &parent->tree, ranks, count, error);
    PACE_TRY(pace_ring_assemble(out, comm, &tree, parent->settings, status, error));
    (*out)->probe.origin = parent->probe.origin;
    return PACE_OK;
}

void pace_ring_close(pace_ring *ring) {
    if (!ring)
        return;
    if (!ring->is_shut_down)
        shut_down(ring);
    release(ring);
}

void pace_ring_close_after_failure(pace_ring *ring) {
    if (ring && !ring->dead)
        pace_runtime_fail_together();
    pace_ring_close(ring);
}

int pace_ring_rank(const pace_ring *ring) {
    return ring->place.rank;
}

int pace_ring_size(const pace_ring *ring) {
    return ring->place.ranks;
}

int pace_ring_local_rank(const pace_ring *ring) {
    return ring->tree.leaves[ring->place.rank] -
           pace_tree_host(&ring->tree, ring->place.rank)->first;
}

int pace_ring_local_size(const pace_ring *ring) {
    return pace_tree_host(&ring->tree, ring->place.rank)->count;
}

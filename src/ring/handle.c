/* Builds a ring from a known topology, and closes it. */
#include "ring/engine/queue.h"
#include "ring/runtime.h"
#include "ring/shutdown.h"

#include <stdlib.h>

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
    pace_shutdown_register(ring);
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
        pace_shutdown(ring);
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

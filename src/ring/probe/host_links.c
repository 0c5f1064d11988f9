#include "ring/probe/host_links.h"

#include "base/monitor.h"
#include "ring/runtime.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLOATS = 1 << 20, TRIES = 8, BARRIERS = 20 };

typedef struct host_links {
    double rate, latency;
} host_links;

static pace_status least_time(double *seconds, pace_ring *ring, const pace_ring_call *call,
                              int repeats, pace_error *error) {
    *seconds = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        PACE_TRY(pace_ring_barrier(ring, error));
        const double began = pace_clock();
        for (int i = 0; i < repeats; i++)
            PACE_TRY(pace_ring_run(ring, call, error));
        *seconds = fmin(*seconds, (pace_clock() - began) / repeats);
    }
    return PACE_OK;
}

static pace_status time_host(host_links *links, pace_ring *ring, pace_error *error) {
    float *values = pace_allocate(2 * FLOATS, sizeof *values, "timing the host", error);
    pace_status status =
        pace_runtime_agree(ring->comm, values ? PACE_OK : PACE_ERROR_MEMORY, error);
    if (status == PACE_OK && values) {
        memset(values, 1, FLOATS * sizeof *values); /* untouched pages would all be one */
        const pace_ring_call barrier = {sizeof barrier, PACE_RING_BARRIER};
        const pace_ring_call sum = {sizeof sum, .input = values, .output = values + FLOATS,
                                    .count = FLOATS};
        double seconds = 0;
        status = least_time(&links->latency, ring, &barrier, BARRIERS, error);
        status = status ? status : least_time(&seconds, ring, &sum, 1, error);
        const int ranks = ring->place.ranks;
        links->latency /= ring->settings.shared ? 1 : ranks;
        links->rate = 2.0 * (ranks - 1) / ranks * FLOATS * sizeof *values / seconds;
    }
    free(values);
    return status;
}

static pace_status measure_own(host_links *links, const pace_tree *tree, MPI_Comm comm,
                               pace_ring_settings settings, pace_error *error) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const pace_node *host = pace_tree_host(tree, rank);
    MPI_Comm own;
    MPI_Comm_split(comm, host->count > 1 ? host->rank : MPI_UNDEFINED, rank, &own);
    if (own == MPI_COMM_NULL)
        return PACE_OK;
    pace_tree alone = {0};
    pace_tree_add(&alone, (pace_node){PACE_NODE_HOST, -1});
    for (int i = 0; i < host->count; i++)
        pace_tree_add(&alone, (pace_node){PACE_NODE_RANK, 0, i});
    pace_status status = pace_tree_normalise(&alone, error);
    pace_ring *ring = NULL;
    PACE_TRY(pace_ring_assemble(&ring, own, &alone, settings, status, error));
    status = time_host(links, ring, error);
    pace_ring_close(ring);
    return status;
}

pace_status pace_measure_hosts(pace_tree *tree, MPI_Comm comm, pace_ring_settings settings,
                               pace_error *error) {
    const int ranks = tree->nodes[0].ranks;
    host_links own = {0};
    pace_status status = measure_own(&own, tree, comm, settings, error);
    host_links *all = status ? NULL : pace_allocate(ranks, sizeof own, "the hosts' rates", error);
    status = pace_runtime_agree(comm, status || all ? status : PACE_ERROR_MEMORY, error);
    if (status == PACE_OK && all) {
        MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, comm);
        for (int rank = 0; rank < ranks; rank++) {
            pace_node *leaf = &tree->nodes[tree->leaves[rank]], *host = &tree->nodes[leaf->parent];
            leaf->rate = all[host->rank].rate;
            host->latency = all[host->rank].latency;
        }
    }
    free(all);
    return status;
}

#include "ring/probe/probe.h"

#include "base/cleanup.h"
#include "base/monitor.h"
#include "ring/probe/stream.h"
#include "ring/runtime.h"
#include "ring/topology/file.h"

#include <math.h>
#include <string.h>

enum { FLOATS = 1 << 20, TRIES = 8, BARRIERS = 20 };

typedef struct address {
    int machine; /* the lowest rank that can share memory with this one */
    char name[PACE_NAME_SIZE];
} address;

static address own_address(MPI_Comm comm, const char *given) {
    address own = {0};
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    int length = 0;
    MPI_Get_processor_name(name, &length);
    const char *text = given && *given ? given : name;
    pace_name_set(own.name, text, strnlen(text, PACE_NAME_SIZE - 12));
    MPI_Comm machine;
    MPI_Comm_rank(comm, &own.machine);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, own.machine, MPI_INFO_NULL, &machine);
    MPI_Bcast(&own.machine, 1, MPI_INT, 0, machine);
    MPI_Comm_free(&machine);
    return own;
}

/* Ranks are on the same host if they can share memory and report the same name. Containers on
 * different machines may share a name; the later ones become "name~2" and so on. */
static int find_host(pace_tree *tree, const address *addresses, int rank) {
    int namesakes = 0;
    for (int i = 0; i < tree->count; i++) {
        const address *other = &addresses[tree->nodes[i].rank];
        if (tree->nodes[i].kind != PACE_NODE_HOST || strcmp(other->name, addresses[rank].name) != 0)
            continue;
        if (other->machine == addresses[rank].machine)
            return i;
        namesakes++;
    }
    pace_node host = {PACE_NODE_HOST, -1, rank};
    memcpy(host.name, addresses[rank].name, sizeof host.name);
    if (namesakes > 0)
        snprintf(host.name + strlen(host.name), 12, "~%u", (unsigned)namesakes + 1);
    return pace_tree_add(tree, host);
}

/* Collective. Every rank gets NULL if any rank lacks the memory. */
static void *allocate_on_all(MPI_Comm comm, int64_t count, size_t size, const char *what,
                             pace_error *error) {
    PACE_AUTO_FREE void *memory = pace_allocate(count, size, what, error);
    if (pace_runtime_agree(comm, memory ? PACE_OK : PACE_ERROR_MEMORY, error) != PACE_OK)
        return NULL;
    return PACE_STEAL(memory);
}

static pace_status find_hosts(pace_tree *tree, MPI_Comm comm, const char *name, pace_error *error) {
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    const address own = own_address(comm, name);
    PACE_AUTO_FREE address *addresses =
        allocate_on_all(comm, ranks, sizeof own, "the ranks' hosts", error);
    if (!addresses)
        return PACE_ERROR_MEMORY;
    MPI_Allgather(&own, sizeof own, MPI_BYTE, addresses, sizeof own, MPI_BYTE, comm);
    for (int rank = 0; rank < ranks && !tree->exhausted; rank++)
        pace_tree_add(tree, (pace_node){PACE_NODE_RANK, find_host(tree, addresses, rank), rank});
    return pace_runtime_agree(comm, pace_tree_normalise(tree, error), error);
}

/* Gives rank 0's tree, or its failure, to all. */
static pace_status broadcast_tree(pace_probe *probe, pace_tree *tree, MPI_Comm comm, int rank,
                                  pace_status status, pace_error *error) {
    int facts[] = {tree->count, probe->rounds, probe->in_doubt};
    pace_runtime_idle_bcast(comm, facts, sizeof facts);
    if (status == PACE_OK && rank > 0)
        status = pace_reserve(&tree->nodes, &tree->capacity, facts[0], sizeof *tree->nodes,
                              "the network's tree", error);
    PACE_TRY(pace_runtime_agree(comm, status, error));
    tree->count = facts[0];
    probe->rounds = facts[1];
    probe->in_doubt = facts[2];
    MPI_Bcast(tree->nodes, tree->count * (int)sizeof *tree->nodes, MPI_BYTE, 0, comm);
    return pace_runtime_agree(comm, pace_tree_normalise(tree, error), error);
}

/* The first rank of each host takes part, and rank 0 leads. */
static pace_status probe_network(pace_probe *probe, pace_tree *tree, MPI_Comm comm, int rank,
                                 bool discover, bool measure, pace_error *error) {
    MPI_Comm firsts;
    MPI_Comm_split(comm, pace_tree_host(tree, rank)->rank == rank ? 0 : MPI_UNDEFINED, rank,
                   &firsts);
    pace_status status = PACE_OK;
    if (firsts != MPI_COMM_NULL) {
        pace_streams streams;
        status = pace_streams_open(&streams, firsts, error);
        const pace_prober prober = {pace_streams_round, &streams};
        if (status == PACE_OK && rank == 0 && discover)
            status = pace_discover(tree, prober, &probe->in_doubt, error);
        if (status == PACE_OK && rank == 0 && measure)
            status = pace_measure_links(tree, prober, &probe->in_doubt, error);
        pace_streams_serve(&streams);
        probe->rounds = streams.rounds;
        MPI_Comm_free(&firsts);
    }
    return broadcast_tree(probe, tree, comm, rank, status, error);
}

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
    PACE_AUTO_FREE float *values =
        allocate_on_all(ring->comm, 2 * FLOATS, sizeof *values, "timing the host", error);
    if (!values)
        return PACE_ERROR_MEMORY;
    memset(values, 1, FLOATS * sizeof *values); /* untouched pages would all be one */
    const pace_ring_call barrier = {sizeof barrier, PACE_RING_BARRIER};
    const pace_ring_call sum = {sizeof sum, .input = values, .output = values + FLOATS,
                                .count = FLOATS};
    double seconds = 0;
    PACE_TRY(least_time(&links->latency, ring, &barrier, BARRIERS, error));
    PACE_TRY(least_time(&seconds, ring, &sum, 1, error));
    const int ranks = ring->place.ranks;
    links->latency /= ring->settings.shared ? 1 : ranks;
    links->rate = 2.0 * (ranks - 1) / ranks * FLOATS * sizeof *values / seconds;
    return PACE_OK;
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

/* Sets every host's latency and every rank's bandwidth, by timing an allreduce within each host.
 * Collective. */
static pace_status measure_hosts(pace_tree *tree, MPI_Comm comm, pace_ring_settings settings,
                                 pace_error *error) {
    const int ranks = tree->nodes[0].ranks;
    host_links own = {0};
    PACE_TRY(pace_runtime_agree(comm, measure_own(&own, tree, comm, settings, error), error));
    PACE_AUTO_FREE host_links *all =
        allocate_on_all(comm, ranks, sizeof own, "the hosts' rates", error);
    if (!all)
        return PACE_ERROR_MEMORY;
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, comm);
    for (int rank = 0; rank < ranks; rank++) {
        pace_node *leaf = &tree->nodes[tree->leaves[rank]], *host = &tree->nodes[leaf->parent];
        leaf->rate = all[host->rank].rate;
        host->latency = all[host->rank].latency;
    }
    return PACE_OK;
}

pace_status pace_probe_run(pace_probe *probe, pace_tree *tree, MPI_Comm comm,
                           const pace_ring_options *options, pace_ring_settings settings,
                           pace_error *error) {
    const double began = pace_clock();
    int rank = 0, stated = options->topology != NULL;
    MPI_Comm_rank(comm, &rank);
    MPI_Bcast(&stated, 1, MPI_INT, 0, comm);
    PACE_TRY(find_hosts(tree, comm, options->host, error));
    if (stated) {
        const pace_status status =
            rank == 0 ? pace_tree_read(tree, options->topology, error) : PACE_OK;
        PACE_TRY(broadcast_tree(probe, tree, comm, rank, status, error));
    }
    const int hosts = tree->nodes[0].hosts;
    const bool discover = !stated && hosts > 2; /* two hosts have only one shape */
    probe->origin = stated ? "file" : discover ? "probe" : "hosts";
    if (discover || (options->measure && hosts > 1)) {
        pace_note(rank == 0 ? options->monitor : NULL, "probing the links between %d hosts", hosts);
        PACE_TRY(probe_network(probe, tree, comm, rank, discover, options->measure, error));
    }
    if (options->measure)
        PACE_TRY(measure_hosts(tree, comm, settings, error));
    probe->seconds = pace_clock() - began;
    return PACE_OK;
}

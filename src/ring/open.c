/* Opens a ring: the ranks agree on the options, and then find the topology. */
#include "base/isa.h"
#include "base/monitor.h"
#include "ring/probe/probe.h"
#include "ring/runtime.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *variable(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static pace_status read_environment(pace_ring_options *options, pace_error *error) {
    const char *deadline = variable("PACELINE_DEADLINE"),
               *sharing = variable("PACELINE_SHARED_MEMORY");
    options->topology = options->topology ? options->topology : variable("PACELINE_TOPOLOGY");
    options->host = options->host ? options->host : variable("PACELINE_HOST");
    if (sharing && strcmp(sharing, "0") != 0 && strcmp(sharing, "1") != 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "PACELINE_SHARED_MEMORY is \"%s\"; it can be 0 or 1", sharing);
    options->no_shared_memory |= sharing && *sharing == '0';
    if (options->deadline == 0 && deadline) {
        char *end = NULL;
        options->deadline = strtod(deadline, &end);
        if (end == deadline || (*end && strcmp(end, "s") != 0) || !(options->deadline >= 0))
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "PACELINE_DEADLINE is \"%s\"; give it in seconds, such as 300",
                             deadline);
    }
    if (!(options->deadline >= 0))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "the deadline is %g seconds; give 0 or more",
                         options->deadline);
    return PACE_OK;
}

static pace_status check_framework(int expected, MPI_Comm comm, pace_error *error) {
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    if (expected == 0 || expected == ranks)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "the framework has %d ranks, but MPI has %d, so they would not work together; "
                     "start the job with mpirun -n %d, or with srun --mpi=pmix",
                     expected, ranks, expected);
}

/* An option that any rank asks for applies to all, and so does the shortest deadline. */
static pace_status agree_on_settings(pace_ring_settings *settings, pace_ring_options *options,
                                     MPI_Comm comm, pace_error *error) {
    pace_status status = read_environment(options, error);
    pace_isa isa = PACE_ISA_BASELINE;
    status = status ? status : pace_isa_choose(&isa, error);
    status = status ? status : check_framework(options->expected_ranks, comm, error);
    PACE_TRY(pace_runtime_agree(comm, status, error));
    const double own[] = {options->deadline > 0 ? options->deadline : INFINITY,
                          !options->no_shared_memory, !options->measure};
    double least[PACE_COUNT(own)];
    PMPI_Allreduce(own, least, PACE_COUNT(own), MPI_DOUBLE, MPI_MIN, comm);
    int level = 0;
    MPI_Query_thread(&level);
    settings->deadline = isinf(least[0]) ? 0 : least[0];
    settings->kernels = pace_ring_kernels_for(isa);
    settings->shared = least[1] != 0;
    settings->spare_cores = options->spare_cores;
    settings->thread = !options->no_thread && level == MPI_THREAD_MULTIPLE;
    options->measure = least[2] == 0;
    return PACE_OK;
}

pace_status pace_ring_open_unchecked(pace_ring **out, pace_ring_options options,
                                     pace_error *error) {
    pace_error unseen; /* another rank may want this one's message */
    error = error ? error : &unseen;
    *out = NULL;
    MPI_Comm given =
        options.communicator ? *(const MPI_Comm *)options.communicator : MPI_COMM_WORLD;
    int is_inter = given == MPI_COMM_NULL;
    if (!is_inter)
        MPI_Comm_test_inter(given, &is_inter);
    MPI_Comm comm = is_inter ? MPI_COMM_NULL : pace_runtime_dup(given);
    if (comm == MPI_COMM_NULL)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "the communicator is null, joins two groups, or cannot be copied");
    pace_ring_settings settings = {0};
    pace_tree tree = {0};
    pace_probe probe = {0};
    pace_status status = agree_on_settings(&settings, &options, comm, error);
    status = status ? status : pace_probe_run(&probe, &tree, comm, &options, settings, error);
    PACE_TRY(pace_ring_assemble(out, comm, &tree, settings, status, error));
    (*out)->probe = probe;
    if (probe.in_doubt && (*out)->place.rank == 0)
        pace_note(options.monitor, "%s", pace_ring_probe_doubt(*out));
    return PACE_OK;
}

pace_status pace_ring_open(pace_ring **out, const pace_ring_options *options, pace_error *error) {
    pace_ring_options own;
    *out = NULL;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    PACE_TRY(pace_runtime_start(!own.no_thread, error));
    return pace_ring_open_unchecked(out, own, error);
}

static pace_status check_subset(const pace_ring *parent, const int *ranks, int count,
                                pace_error *error) {
    bool member = false;
    for (int i = 0; ranks && i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= parent->place.ranks)
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "the subset has rank %d, but the ranks are 0 to %d", ranks[i],
                             parent->place.ranks - 1);
        for (int j = 0; j < i; j++)
            if (ranks[j] == ranks[i])
                return PACE_FAIL(error, PACE_ERROR_USAGE, "the subset has rank %d twice", ranks[i]);
        member |= ranks[i] == parent->place.rank;
    }
    if (!member)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "rank %d is not in the subset that it opens",
                         parent->place.rank);
    return parent->dead ? PACE_FAIL(error, PACE_ERROR_STALLED, "%s", parent->fatal_error.message)
                        : PACE_OK;
}

pace_status pace_ring_open_subset(pace_ring **out, const pace_ring *parent, const int *ranks,
                                  int count, pace_error *error) {
    *out = NULL;
    PACE_TRY(check_subset(parent, ranks, count, error));
    MPI_Group all, some;
    MPI_Comm comm;
    MPI_Comm_group(parent->comm, &all);
    MPI_Group_incl(all, count, ranks, &some);
    MPI_Comm_create_group(parent->comm, some, PACE_TAG_SUBSET, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
    return pace_ring_open_part(out, parent, comm, ranks, error);
}

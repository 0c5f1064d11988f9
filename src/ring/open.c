/* Opening and closing a ring. */
#include "base/isa.h"
#include "base/monitor.h"
#include "ring/engine/queue.h"
#include "ring/leaving.h"
#include "ring/runtime.h"
#include "ring/survey/survey.h"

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

/* What only some ranks ask for holds for all, and so does the shortest deadline. */
static pace_status settle(pace_ring_settings *settings, pace_ring_options *options, MPI_Comm comm,
                          pace_error *error) {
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

static void take_memory(pace_ring *ring) {
    const int ranks = ring->place.ranks;
    const int lane_messages = PACE_MOST_WINDOW * PACE_MOST_DEPTH;
    pace_wire_take_memory(&ring->wire, &ring->arena, lane_messages + ranks);
    pace_short_take_memory(&ring->short_path, &ring->arena, &ring->tree);
    pace_pipeline_take_memory(&ring->pipeline, &ring->arena, ring->planner.slot_bytes);
    ring->signatures = pace_arena_take(&ring->arena, ranks, sizeof *ring->signatures);
    ring->answers = pace_arena_take(&ring->arena, ranks, sizeof *ring->answers);
    ring->named = pace_arena_take(&ring->arena, ranks, sizeof *ring->named);
}

static pace_status prepare(pace_ring *ring, pace_error *error) {
    const int rank = ring->place.rank, ranks = ring->place.ranks;
    ring->wire.comm = ring->comm;
    ring->short_path = (pace_short_path){&ring->island, &ring->wire, rank, ranks};
    ring->pipeline =
        (pace_pipeline){&ring->island, &ring->wire, rank, ranks, ring->settings.shared};
    take_memory(ring);
    PACE_TRY(pace_arena_commit(&ring->arena, "the ring's buffers", error));
    take_memory(ring);
    PACE_TRY(pace_short_prepare(&ring->short_path, &ring->tree, error));
    return pace_route_interleave(ring->pipeline.order, &ring->tree, error);
}

/* Messages to and from a dead ring's buffers may still move, so those are left as they are. */
static void release(pace_ring *ring) {
    pace_queue_free(&ring->queue);
    pace_planner_free(&ring->planner);
    pace_tree_free(&ring->tree);
    if (!ring->dead) {
        pace_island_close(&ring->island);
        pace_arena_free(&ring->arena);
        MPI_Comm_free(&ring->comm);
    }
    free(ring);
}

pace_status pace_ring_assemble(pace_ring **out, MPI_Comm comm, pace_tree *tree,
                               pace_ring_settings settings, pace_error *error) {
    pace_ring *ring = pace_allocate(1, sizeof *ring, "the ring", error);
    pace_status status = pace_runtime_agree(comm, ring ? PACE_OK : PACE_ERROR_MEMORY, error);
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
    status = pace_runtime_agree(comm, pace_planner_make(&ring->planner, tree, error), error);
    if (status == PACE_OK) {
        status = pace_island_open(&ring->island, comm, tree, settings.shared,
                                  ring->planner.slot_bytes, error);
        status = pace_runtime_agree(comm, status ? status : prepare(ring, error), error);
    }
    if (status != PACE_OK) {
        release(ring);
        return status;
    }
    pace_leaving_arrange(ring);
    *out = ring;
    return PACE_OK;
}

static pace_status open_on(pace_ring **out, pace_ring_options options, pace_error *error) {
    MPI_Comm given =
        options.communicator ? *(const MPI_Comm *)options.communicator : MPI_COMM_WORLD;
    int between_groups = given == MPI_COMM_NULL;
    if (!between_groups)
        MPI_Comm_test_inter(given, &between_groups);
    MPI_Comm comm = between_groups ? MPI_COMM_NULL : pace_runtime_own(given);
    if (comm == MPI_COMM_NULL)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "the communicator is null, joins two groups, or cannot be copied");
    pace_ring_settings settings = {0};
    pace_survey survey = {0};
    pace_status status = settle(&settings, &options, comm, error);
    status = status ? status : pace_survey_run(&survey, comm, &options, settings, error);
    if (status != PACE_OK) {
        pace_tree_free(&survey.tree);
        MPI_Comm_free(&comm);
        return status;
    }
    PACE_TRY(pace_ring_assemble(out, comm, &survey.tree, settings, error));
    (*out)->origin = survey.origin;
    (*out)->probe_rounds = survey.rounds;
    (*out)->probe_in_doubt = survey.in_doubt;
    (*out)->probe_seconds = survey.seconds;
    if (survey.in_doubt && (*out)->place.rank == 0)
        pace_note(options.monitor, "%s", pace_ring_probe_doubt(*out));
    return PACE_OK;
}

pace_status pace_ring_open_unchecked(pace_ring **out, const pace_ring_options *options,
                                     pace_error *error) {
    pace_error unseen; /* another rank may want this one's message */
    *out = NULL;
    return open_on(out, *options, error ? error : &unseen);
}

pace_status pace_ring_open(pace_ring **out, const pace_ring_options *options, pace_error *error) {
    pace_ring_options own;
    *out = NULL;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    PACE_TRY(pace_runtime_start(!own.no_thread, error));
    return pace_ring_open_unchecked(out, &own, error);
}

pace_status pace_ring_open_part(pace_ring **out, const pace_ring *parent, MPI_Comm comm,
                                const int *ranks, pace_error *error) {
    int count = 0;
    MPI_Comm_size(comm, &count);
    pace_tree tree;
    const pace_status status = pace_runtime_agree(
        comm, pace_tree_subset(&tree, &parent->tree, ranks, count, error), error);
    if (status != PACE_OK) {
        pace_tree_free(&tree);
        MPI_Comm_free(&comm);
        return status;
    }
    PACE_TRY(pace_ring_assemble(out, comm, &tree, parent->settings, error));
    (*out)->origin = parent->origin;
    return PACE_OK;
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
    return parent->dead ? PACE_FAIL(error, PACE_ERROR_STALLED, "%s", parent->epitaph.message)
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

void pace_ring_close(pace_ring *ring) {
    if (!ring)
        return;
    if (!ring->has_left)
        pace_leave(ring);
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

#include "ring/runtime.h"

#include "base/launcher.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* MPI belongs to the process, and so does this. */
static atomic_bool abandoned, failing_together;

void pace_runtime_abandon(void) {
    abandoned = true;
}

void pace_runtime_fail_together(void) {
    failing_together = true;
}

static bool is_running(void) {
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

/* A rank that fails alone must not wait for the others in MPI_Finalize, nor must a forked child. */
static void finalize(int exit_status, void *process) {
    if ((exit_status == 0 || failing_together) && !abandoned && (intptr_t)process == getpid() &&
        is_running())
        MPI_Finalize();
}

static pace_status check_count(pace_launcher launcher, int64_t ranks, pace_error *error) {
    if (!launcher.name || launcher.size == ranks)
        return PACE_OK;
    const char *fix = "start the job with the mpirun of the MPI that Paceline was built with";
    if (strcmp(launcher.name, "Slurm") == 0)
        fix = "use srun --mpi=pmix (--mpi=pmi2 with MPICH), or mpirun";
    else if (strcmp(launcher.name, "torchrun") == 0)
        fix = "start the job with mpirun -n N python ... instead, or unset RANK and WORLD_SIZE";
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "%s started %lld ranks, but MPI has %lld, so they would not work together; %s",
                     launcher.name, (long long)launcher.size, (long long)ranks, fix);
}

pace_status pace_runtime_start(bool threads, pace_error *error) {
    int started = 0, level = 0, ranks = 0;
    MPI_Initialized(&started);
    if (started && !is_running())
        return PACE_FAIL(error, PACE_ERROR_USAGE, "MPI has been finalised, and cannot start again");
    /* Workers that torchrun forks from one rank of MPI would crash in MPI_Init. */
    const pace_launcher launcher = pace_launcher_find(), torch = pace_launcher_find_torch();
    if (!started) {
        if (launcher.name)
            PACE_TRY(check_count(torch, launcher.size, error));
        MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
        on_exit(finalize, (void *)(intptr_t)getpid()); // NOLINT(performance-no-int-to-ptr)
    }
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    PACE_TRY(check_count(launcher, ranks, error));
    return check_count(torch, ranks, error);
}

MPI_Comm pace_runtime_dup(MPI_Comm comm) {
    MPI_Comm own = MPI_COMM_NULL;
    if (MPI_Comm_split(comm, 0, 0, &own) == MPI_SUCCESS) /* MPI_Comm_dup would copy attributes */
        MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
    return own;
}

pace_status pace_runtime_agree(MPI_Comm comm, pace_status status, pace_error *error) {
    int rank = 0, ranks = 0, first = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const int own = status == PACE_OK ? ranks : rank;
    PMPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, comm);
    if (first == ranks)
        return PACE_OK;
    struct {
        pace_status status;
        pace_error error;
    } failure = {status};
    if (rank == first && error)
        pace_error_set(&failure.error, "%s", error->message);
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, comm);
    if (first == 0)
        return PACE_FAIL(error, failure.status, "%s", failure.error.message);
    return PACE_FAIL(error, failure.status, "rank %d: %s", first, failure.error.message);
}

void pace_sleep(double seconds) {
    const struct timespec length = {.tv_nsec = (long)(1e9 * seconds)};
    nanosleep(&length, NULL);
}

void pace_runtime_idle_bcast(MPI_Comm comm, void *bytes, size_t size) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, 0, comm, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        pace_sleep(0.005);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* it is done; this is for static analysis */
}

/* Initialising and finalising MPI, and the collective helpers that opening a ring needs. */
#ifndef PACE_RING_RUNTIME_H
#define PACE_RING_RUNTIME_H

#include "base/error.h"

#include <mpi.h>

/* Starts MPI unless it runs, and fails if it has not as many ranks as the launcher started. */
pace_status pace_runtime_start(bool threads, pace_error *error);

/* Skips MPI_Finalize, which would wait for ever for a stalled rank. The launcher then ends the
 * job. */
void pace_runtime_abandon(void);

/* Calls MPI_Finalize even on a failing exit, which is safe when all ranks fail together. */
void pace_runtime_fail_together(void);

/* A copy of `comm` on which a failure of MPI ends the job, so that none goes unnoticed. */
MPI_Comm pace_runtime_dup(MPI_Comm comm);

/* Gives all ranks the status and the message of the lowest rank that failed. */
pace_status pace_runtime_agree(MPI_Comm comm, pace_status status, pace_error *error);

void pace_sleep(double seconds);

/* MPI_Bcast from rank 0 that sleeps instead of spinning, for ranks that may have to wait long. */
void pace_runtime_idle_bcast(MPI_Comm comm, void *bytes, size_t size);

#endif

/* Starting and ending MPI, and what every step of opening a ring needs from it. */
#ifndef PACE_RING_RUNTIME_H
#define PACE_RING_RUNTIME_H

#include "base/error.h"

#include <mpi.h>

/* Starts MPI unless it runs, and fails if it has not as many ranks as the launcher started. */
pace_status pace_runtime_start(bool threads, pace_error *error);

/* A rank has stalled, so MPI_Finalize would wait for ever. Leaving it out ends the job. */
void pace_runtime_abandon(void);

/* All ranks are about to exit with a failure, so none would wait for ever in MPI_Finalize. */
void pace_runtime_fail_together(void);

bool pace_runtime_is_running(void);

/* A copy of `comm` on which a failure of MPI ends the job, so that none goes unnoticed. */
MPI_Comm pace_runtime_own(MPI_Comm comm);

/* Gives all ranks the status and the message of the lowest rank that failed. */
pace_status pace_runtime_agree(MPI_Comm comm, pace_status status, pace_error *error);

void pace_nap(double seconds);

/* MPI_Bcast from rank 0 for ranks that may have to wait long: they sleep. */
void pace_runtime_await(MPI_Comm comm, void *bytes, size_t size);

#endif

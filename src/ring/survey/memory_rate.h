/* The links within a host are timed by an allreduce among its ranks. */
#ifndef PACE_RING_SURVEY_MEMORY_RATE_H
#define PACE_RING_SURVEY_MEMORY_RATE_H

#include "ring/handle.h"

/* Sets every host's latency and every rank's rate. All ranks of `comm` call this. */
pace_status pace_measure_hosts(pace_tree *tree, MPI_Comm comm, pace_ring_settings settings,
                               pace_error *error);

#endif

/* Measures the latency and bandwidth within each host, by timing an allreduce among its ranks. */
#ifndef PACE_RING_PROBE_HOST_LINKS_H
#define PACE_RING_PROBE_HOST_LINKS_H

#include "ring/handle.h"

/* Sets every host's latency and every rank's bandwidth. Collective. */
pace_status pace_measure_hosts(pace_tree *tree, MPI_Comm comm, pace_ring_settings settings,
                               pace_error *error);

#endif

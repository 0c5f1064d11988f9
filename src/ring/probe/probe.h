/* Finds the topology: the hosts from MPI, and the switches from a file or by probing the
 * network. */
#ifndef PACE_RING_PROBE_PROBE_H
#define PACE_RING_PROBE_PROBE_H

#include "ring/handle.h"

/* All ranks call this, and get the same tree or the same failure. The caller frees the tree. */
pace_status pace_probe_run(pace_probe *probe, pace_tree *tree, MPI_Comm comm,
                           const pace_ring_options *options, pace_ring_settings settings,
                           pace_error *error);

#endif

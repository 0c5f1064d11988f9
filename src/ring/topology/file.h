/* The topology file: Slurm's topology.conf, with optional rates. docs/topology.md describes it. */
#ifndef PACE_RING_TOPOLOGY_FILE_H
#define PACE_RING_TOPOLOGY_FILE_H

#include "ring/topology/tree.h"

enum { PACE_TOPOLOGY_FORMAT = 1 };

/* Adds the file's switches and rates to a tree in which all hosts hang from the top. Hosts of the
 * file that the tree lacks are passed over; a host that the file lacks is an error. */
pace_status pace_tree_read(pace_tree *tree, const char *path, pace_error *error);

/* A tree of the file's first `hosts` hosts, with a rank each. Free it also after a failure. */
pace_status pace_tree_read_first(pace_tree *tree, const char *path, int hosts, pace_error *error);

#endif

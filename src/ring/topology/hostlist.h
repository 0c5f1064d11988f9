/* Slurm's hostlist syntax: "login,node[01-16,20],r[1-2]n[1-4]". */
#ifndef PACE_RING_TOPOLOGY_HOSTLIST_H
#define PACE_RING_TOPOLOGY_HOSTLIST_H

#include "base/error.h"

typedef pace_status pace_hostlist_visitor(void *context, const char *name, pace_error *error);

/* Commas, semicolons or spaces separate the names. Stops at the visitor's first failure. */
pace_status pace_hostlist_visit(const char *list, pace_hostlist_visitor *visit, void *context,
                                pace_error *error);

#endif

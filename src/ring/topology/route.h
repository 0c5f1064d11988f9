/* The route of one chunk of a buffer through the tree.
 *
 * At every node the chunk goes round the ring of children, each adding its part, and ends at one of
 * them, which carries it to the next tier. From the root it goes round the same rings again, on its
 * way down. Chunks end at different children, so that all rings are busy at once: together they
 * make a reduce-scatter and an all-gather for each tier. */
#ifndef PACE_RING_TOPOLOGY_ROUTE_H
#define PACE_RING_TOPOLOGY_ROUTE_H

#include "ring/topology/tree.h"

typedef struct pace_chunk_key {
    int64_t index;
    int pinned; /* the rank at which the chunk must end, or begin; -1 for any */
} pace_chunk_key;

/* One rank's part of the route. Ranks are -1 where there is none. */
typedef struct pace_route {
    int turn; /* its place in its host's ring. The last carries the chunk further. */
    int source_count, sink_count;
    struct {
        int rank;
        int weight; /* the ranks summed in what it sends */
    } sources[PACE_MAX_DEPTH];
    int target;   /* gets this rank's sum */
    int upstream; /* sends it the result */
    int sinks[PACE_MAX_DEPTH];
} pace_route;

/* With `shared`, a host's ring goes through memory: `turn` is set, and it has no messages. */
void pace_route_find(pace_route *route, const pace_tree *tree, pace_chunk_key chunk, int rank,
                     bool shared);

/* Orders all ranks so that neighbours in `order` are far apart in the tree. */
pace_status pace_route_interleave(int *order, const pace_tree *tree, pace_error *error);

int64_t pace_lcm(int64_t a, int64_t b);

#endif

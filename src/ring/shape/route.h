/* The way of one piece of a buffer through the tree.
 *
 * At every node the piece goes round the ring of children, each adding its part, and ends at one
 * of them, which carries it to the next tier. From the top it goes round the same rings again, on
 * its way down. Pieces end at different children, so that all rings are busy at once: together
 * they make a reduce-scatter and an all-gather for each tier. */
#ifndef PACE_RING_SHAPE_ROUTE_H
#define PACE_RING_SHAPE_ROUTE_H

#include "ring/shape/tree.h"

typedef struct pace_piece_key {
    int64_t index;
    int pinned; /* the rank at which the piece must end, or begin; -1 for any */
} pace_piece_key;

/* One rank's share in the way. Ranks are -1 where there is none. */
typedef struct pace_route {
    int turn; /* its place in its host's ring. The last carries the piece further. */
    int source_count, sink_count;
    struct {
        int rank;
        int weight; /* the ranks summed in what it sends */
    } sources[PACE_MOST_DEPTH];
    int target; /* gets this rank's sum */
    int feeder; /* sends it the result */
    int sinks[PACE_MOST_DEPTH];
} pace_route;

/* With `shared`, a host's ring goes through memory: `turn` is set, and it has no messages. */
void pace_route_find(pace_route *route, const pace_tree *tree, pace_piece_key piece, int rank,
                     bool shared);

/* Orders all ranks so that neighbours in `order` are far apart in the tree. */
pace_status pace_route_interleave(int *order, const pace_tree *tree, pace_error *error);

int64_t pace_common_multiple(int64_t a, int64_t b);

#endif

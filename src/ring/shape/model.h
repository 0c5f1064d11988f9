/* The time of an allreduce from latencies and rates. docs/ring.md gives the formulas. Every result
 * is NaN if a link that matters has no rate. */
#ifndef PACE_RING_SHAPE_MODEL_H
#define PACE_RING_SHAPE_MODEL_H

#include "ring/shape/tree.h"

typedef struct pace_model_network {
    const pace_tree *tree;
    bool shared;    /* whether a host's ranks share memory */
    bool reference; /* fixed, typical links instead of the tree's own */
} pace_model_network;

/* How a buffer goes through the rings. */
typedef struct pace_cut {
    int64_t pieces;
    int64_t piece_bytes;
    int window; /* pieces under way at once */
} pace_cut;

double pace_model_short(pace_model_network network, int64_t bytes);

/* Without the short exchange that comes first. */
double pace_model_rings(pace_model_network network, pace_cut cut);

/* What no algorithm can beat on the links between hosts; NaN for one host. */
double pace_model_bound(const pace_tree *tree, int64_t bytes);

#endif

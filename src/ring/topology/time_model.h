/* The latency-bandwidth model of an allreduce's time. docs/ring.md gives the formulas. Every result
 * is NaN if the bandwidth of a link that matters is unknown. */
#ifndef PACE_RING_TOPOLOGY_TIME_MODEL_H
#define PACE_RING_TOPOLOGY_TIME_MODEL_H

#include "ring/topology/tree.h"

typedef struct pace_model_network {
    const pace_tree *tree;
    bool shared;    /* whether a host's ranks share memory */
    bool reference; /* fixed, typical links instead of the tree's own */
} pace_model_network;

/* How a buffer is split for the pipeline. */
typedef struct pace_chunking {
    int64_t chunks;
    int64_t chunk_bytes;
    int window; /* chunks in flight at once */
} pace_chunking;

double pace_model_short(pace_model_network network, int64_t bytes);

/* Without the short exchange that comes first. */
double pace_model_rings(pace_model_network network, pace_chunking chunking);

/* The lower bound that the links between hosts set for any algorithm; NaN for one host. */
double pace_model_bound(const pace_tree *tree, int64_t bytes);

#endif

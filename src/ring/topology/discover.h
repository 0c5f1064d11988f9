/* Topology discovery: which pairs of hosts the probe times, and what it concludes.
 *
 * In a round, all hosts stream in pairs at once. Pairs within a rack keep their full bandwidth,
 * while pairs that cross an uplink share it, even one that a single pair could not saturate. Racks
 * are found among hosts, then groups of racks among racks, and so on. */
#ifndef PACE_RING_TOPOLOGY_DISCOVER_H
#define PACE_RING_TOPOLOGY_DISCOVER_H

#include "ring/topology/tree.h"

typedef struct pace_flow {
    double rate;    /* bytes a second into the host */
    double latency; /* one way, before the streams begin */
    bool disturbed; /* the rate may reflect a busy host rather than its links */
} pace_flow;

/* Runs the rounds. Hosts are numbered in the order of their lowest ranks, and a host whose partner
 * is -1 sits out. A `precise` round takes longer, so as to measure its slowest pair as well as its
 * fastest. `round` returns false if the hosts were too busy for the rates to be trusted. */
typedef struct pace_prober {
    bool (*round)(void *context, const int *partners, bool precise, pace_flow *flows);
    void *context;
} pace_prober;

/* Adds switches to a tree in which all hosts hang from the top. It is `in_doubt` if rounds were
 * disturbed, or kept contradicting each other. */
pace_status pace_discover(pace_tree *tree, pace_prober prober, bool *in_doubt, pace_error *error);

/* Sets the rate of every link above a host, and the latency of every switch. It sets `in_doubt` if
 * a round was disturbed, and never clears it. */
pace_status pace_measure_links(pace_tree *tree, pace_prober prober, bool *in_doubt,
                               pace_error *error);

#endif

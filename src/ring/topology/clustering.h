/* Correlation clustering of units, such as hosts, from the bandwidth of pairs. It also picks the
 * pairs to time next.
 *
 * A fast pair is evidence that two units belong together. A slow pair is stronger evidence that
 * they do not, since two hosts of different racks are fast when they happen to have the uplink to
 * themselves. The groups are those that agree best with all measurements. A group stands for its
 * members, so most pairs are never timed. */
#ifndef PACE_RING_TOPOLOGY_CLUSTERING_H
#define PACE_RING_TOPOLOGY_CLUSTERING_H

#include "base/pool.h"
#include "base/random.h"

typedef struct pace_pair_rate {
    int partner; /* -1 for none */
    double rate; /* of the pair */
    double peak; /* what their hosts' links allow */
} pace_pair_rate;

typedef struct pace_clustering {
    int units, group_count;
    int *groups; /* by unit; numbered in the order of their first units */

    int rounds, fewest_rounds, most_rounds;
    pace_pair_rate *rates; /* by round and unit */
    double best_rate;
    pace_random random;
    int *trial, *best, *order, *scores, *tries;
} pace_clustering;

/* It lives in `pool`. `extra_rounds` is how often pace_clustering_pair_by_group will be called. */
pace_status pace_clustering_init(pace_clustering *clustering, pace_pool *pool, int units,
                                 int extra_rounds, pace_error *error);

/* Updates the groups. Returns false if they have converged. Otherwise it begins a round, and writes
 * each unit's partner, or -1, to `pairing`. */
bool pace_clustering_next(pace_clustering *clustering, int *pairing);

/* Begins a round of pairs that are all within groups, or all across them. */
void pace_clustering_pair_by_group(pace_clustering *clustering, int *pairing, bool across);

void pace_clustering_record(pace_clustering *clustering, int a, int b, double rate, double peak);

/* The mean bandwidth of the last round's pairs, as a fraction of an uncongested pair's. */
double pace_clustering_last_share(const pace_clustering *clustering);

/* Whether most pairs within the group got all that their hosts' links allow. */
bool pace_clustering_is_uncongested(const pace_clustering *clustering, int group);

#endif

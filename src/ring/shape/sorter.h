/* Sorts units, such as hosts, into groups from the rates of pairs, and picks the pairs to try next.
 *
 * A fast pair speaks for one group and a slow pair, more strongly, against: two hosts of different
 * racks are fast when they happen to have the uplink to themselves. The groups are those that agree
 * best with all that was seen. A group stands for its members, so most pairs are never tried. */
#ifndef PACE_RING_SHAPE_SORTER_H
#define PACE_RING_SHAPE_SORTER_H

#include "base/memory.h"
#include "base/random.h"

typedef struct pace_sighting {
    int partner;    /* -1 for none */
    double rate;    /* of the pair */
    double ceiling; /* what their hosts' links allow */
} pace_sighting;

typedef struct pace_sorter {
    int units, group_count;
    int *groups; /* by unit; numbered in the order of their first units */

    int rounds, fewest_rounds, most_rounds;
    pace_sighting *sightings; /* by round and unit */
    double best_rate;
    pace_random random;
    int *trial, *best, *order, *scores, *tries;
    pace_arena arena;
} pace_sorter;

/* `extra_rounds` is how often pace_sorter_pair_by_group will be called. */
pace_status pace_sorter_open(pace_sorter *sorter, int units, int extra_rounds, pace_error *error);
void pace_sorter_close(pace_sorter *sorter);

/* Brings the groups up to date. Gives false if they are settled, and else begins a round: each
 * unit's partner, or -1, is written to `pairing`. */
bool pace_sorter_next(pace_sorter *sorter, int *pairing);

/* Begins a round of pairs that are all within groups, or all across them. */
void pace_sorter_pair_by_group(pace_sorter *sorter, int *pairing, bool across);

void pace_sorter_record(pace_sorter *sorter, int a, int b, double rate, double ceiling);

/* What the last round's pairs got of the rate of an unhindered pair, on average. */
double pace_sorter_last_share(const pace_sorter *sorter);

/* Whether most pairs within the group got all that their hosts' links allow. */
bool pace_sorter_is_unhindered(const pace_sorter *sorter, int group);

#endif

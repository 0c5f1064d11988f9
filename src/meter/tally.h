/* Adding up the joules of one counter or power sensor. A reading of NaN is one that failed. */
#ifndef PACE_METER_TALLY_H
#define PACE_METER_TALLY_H

#include <stdbool.h>

/* Starts as zeros. */
typedef struct pace_tally {
    double sum;
    double last; /* the latest good reading, and its time */
    double last_at;
    bool begun;
    bool behind; /* the latest reading failed */
    bool lost;   /* some energy went by unseen */
} pace_tally;

/* Of a counter that wraps at `range` joules, or never if that is 0. */
void pace_tally_count(pace_tally *tally, double joules, double range, double now);
void pace_tally_integrate(pace_tally *tally, double watts, double now);

/* Since the first reading. NaN when unknown, and when nothing was counted: virtual machines show
 * counters that stand still. */
double pace_tally_joules(const pace_tally *tally);

#endif

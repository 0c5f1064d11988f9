/* Adding up the joules of one counter or power sensor. A reading of NaN is one that failed. */
#ifndef PACE_METER_ACCUMULATOR_H
#define PACE_METER_ACCUMULATOR_H

#include <stdbool.h>

/* Starts as zeros. */
typedef struct pace_accumulator {
    double sum;
    double last; /* the latest good reading, and its time */
    double last_at;
    bool begun;
    bool behind; /* the latest reading failed */
    bool lost;   /* some energy went by unseen */
} pace_accumulator;

/* Of a counter that wraps at `range` joules, or never if that is 0. */
void pace_accumulator_count(pace_accumulator *accumulator, double joules, double range, double now);
void pace_accumulator_integrate(pace_accumulator *accumulator, double watts, double now);

/* Since the first reading. NaN when unknown, and when nothing was counted: virtual machines show
 * counters that stand still. */
double pace_accumulator_joules(const pace_accumulator *accumulator);

#endif

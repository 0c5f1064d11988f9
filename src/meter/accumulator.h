/* Accumulates the joules of one energy counter or power sensor. A failed reading is NaN. */
#ifndef PACE_METER_ACCUMULATOR_H
#define PACE_METER_ACCUMULATOR_H

#include <stdbool.h>

/* Starts zeroed. */
typedef struct pace_accumulator {
    double sum;
    double last; /* the latest good reading, and its time */
    double last_at;
    bool begun;
    bool behind; /* the latest reading failed */
    bool lost;   /* some energy was missed, so the sum is unknown */
} pace_accumulator;

/* Adds a reading of a counter that wraps at `range` joules, or never if that is 0. */
void pace_accumulator_count(pace_accumulator *total, double joules, double range, double now);
void pace_accumulator_integrate(pace_accumulator *total, double watts, double now);

/* The joules since the first reading. NaN when unknown, and also when the sum is 0, because virtual
 * machines show counters that never advance. */
double pace_accumulator_joules(const pace_accumulator *total);

#endif

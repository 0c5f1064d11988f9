#include "meter/accumulator.h"

#include <math.h>

/* More than any one RAPL zone draws. It tells a wrap from a reset, and how soon one can come. */
static const double most_watts = 1000;

/* Power is not integrated across a longer silence, in seconds. */
static const double longest_gap = 10;

static void keep(pace_accumulator *accumulator, double reading, double now) {
    accumulator->behind = isnan(reading);
    accumulator->lost |= accumulator->behind && !accumulator->begun;
    if (accumulator->behind)
        return;
    accumulator->begun = true;
    accumulator->last = reading;
    accumulator->last_at = now;
}

void pace_accumulator_count(pace_accumulator *accumulator, double joules, double range,
                            double now) {
    if (accumulator->begun && !isnan(joules)) {
        const double possible = most_watts * (now - accumulator->last_at + 1);
        const bool fell = joules < accumulator->last;
        const double step = joules - accumulator->last + (fell ? range : 0);
        const bool was_reset = fell && (step < 0 || step > possible);
        const bool may_have_lapped = range > 0 && possible > range;
        accumulator->lost |= was_reset || may_have_lapped;
        accumulator->sum += step;
    }
    keep(accumulator, joules, now);
}

void pace_accumulator_integrate(pace_accumulator *accumulator, double watts, double now) {
    if (accumulator->begun && !isnan(watts)) {
        accumulator->lost |= now - accumulator->last_at > longest_gap;
        accumulator->sum += (accumulator->last + watts) / 2 * (now - accumulator->last_at);
    }
    keep(accumulator, watts, now);
}

double pace_accumulator_joules(const pace_accumulator *accumulator) {
    return accumulator->lost || accumulator->behind || accumulator->sum <= 0 ? NAN
                                                                             : accumulator->sum;
}

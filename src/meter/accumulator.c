#include "meter/accumulator.h"

#include <math.h>

/* A bound on the power of any RAPL zone. It tells a wrap from a reset, and limits how often a
 * counter can wrap. */
static const double most_watts = 1000;

/* Power is not integrated across a gap of more seconds than this. */
static const double longest_gap = 10;

static void keep(pace_accumulator *total, double reading, double now) {
    total->behind = isnan(reading);
    total->lost |= total->behind && !total->begun;
    if (total->behind)
        return;
    total->begun = true;
    total->last = reading;
    total->last_at = now;
}

void pace_accumulator_count(pace_accumulator *total, double joules, double range, double now) {
    if (total->begun && !isnan(joules)) {
        const double possible = most_watts * (now - total->last_at + 1);
        const bool fell = joules < total->last;
        const double step = joules - total->last + (fell ? range : 0);
        const bool was_reset = fell && (step < 0 || step > possible);
        const bool may_have_wrapped_twice = range > 0 && possible > range;
        total->lost |= was_reset || may_have_wrapped_twice;
        total->sum += step;
    }
    keep(total, joules, now);
}

void pace_accumulator_integrate(pace_accumulator *total, double watts, double now) {
    if (total->begun && !isnan(watts)) {
        total->lost |= now - total->last_at > longest_gap;
        total->sum += (total->last + watts) / 2 * (now - total->last_at);
    }
    keep(total, watts, now);
}

double pace_accumulator_joules(const pace_accumulator *total) {
    return total->lost || total->behind || total->sum <= 0 ? NAN : total->sum;
}

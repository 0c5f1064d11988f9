#include "meter/tally.h"

#include <math.h>

/* More than any one RAPL zone draws. It tells a wrap from a reset, and how soon one can come. */
static const double most_watts = 1000;

/* Power is not integrated across a longer silence, in seconds. */
static const double longest_gap = 10;

static void keep(pace_tally *tally, double reading, double now) {
    tally->behind = isnan(reading);
    tally->lost |= tally->behind && !tally->begun;
    if (tally->behind)
        return;
    tally->begun = true;
    tally->last = reading;
    tally->last_at = now;
}

void pace_tally_count(pace_tally *tally, double joules, double range, double now) {
    if (tally->begun && !isnan(joules)) {
        const double possible = most_watts * (now - tally->last_at + 1);
        const bool fell = joules < tally->last;
        const double step = joules - tally->last + (fell ? range : 0);
        const bool was_reset = fell && (step < 0 || step > possible);
        const bool may_have_lapped = range > 0 && possible > range;
        tally->lost |= was_reset || may_have_lapped;
        tally->sum += step;
    }
    keep(tally, joules, now);
}

void pace_tally_integrate(pace_tally *tally, double watts, double now) {
    if (tally->begun && !isnan(watts)) {
        tally->lost |= now - tally->last_at > longest_gap;
        tally->sum += (tally->last + watts) / 2 * (now - tally->last_at);
    }
    keep(tally, watts, now);
}

double pace_tally_joules(const pace_tally *tally) {
    return tally->lost || tally->behind || tally->sum <= 0 ? NAN : tally->sum;
}

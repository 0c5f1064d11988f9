#include "models/tgn/counters.h"

enum { HOUR = 3600, DAY = 24 * HOUR, LONGEST = PACE_COUNTER_SCALES - 1 };

static float kept_after(double seconds, int scale) {
    static const double scales[PACE_COUNTER_SCALES] = {HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY};
    const float spans = (float)(seconds / scales[scale]);
    return spans < 16 ? expf(-spans) : 0;
}

/* A heavy-tailed feature is a logarithm, and the mean of its power is then near the mean amount.
 * Any other's leans towards its largest values. */
void pace_counters_add(pace_counters *counters, const pace_events *events, int64_t event) {
    const int64_t time = events->list[event].time, width = events->feature_count;
    const double idle = pace_events_elapsed(events, counters->time, time);
    for (int scale = 0; scale < PACE_COUNTER_SCALES; scale++)
        counters->events[scale] = counters->events[scale] * kept_after(idle, scale) + 1;
    counters->time = time;
    for (int64_t i = 0; i < width; i++) {
        const float power = expf(fminf(fmaxf(events->features[event * width + i], -16), 16));
        for (int scale = 0; scale < PACE_LEVEL_SCALES; scale++) {
            const float share = 1 / counters->events[scale];
            counters->levels[i][scale] = (1 - share) * counters->levels[i][scale] + share * power;
        }
    }
}

static void flag(pace_counters *counters, uint32_t partner) {
    memmove(counters->flagged + 1, counters->flagged, (PACE_FLAGGED - 1) * sizeof partner);
    counters->flagged[0] = partner + 1;
}

void pace_counters_add_label(pace_counters *counters, const pace_events *events, int64_t event,
                             uint32_t partner) {
    const int64_t time = events->list[event].time;
    const bool is_positive = events->labels && events->labels[event] == 1;
    const double idle = pace_events_elapsed(events, counters->label_time, time);
    for (int scale = 0; scale < PACE_COUNTER_SCALES; scale++) {
        const float kept = kept_after(idle, scale);
        counters->due[scale] = counters->due[scale] * kept + 1;
        counters->positives[scale] = counters->positives[scale] * kept + (float)is_positive;
    }
    counters->label_time = time;
    if (is_positive)
        flag(counters, partner);
}

static void unflag(pace_counters *counters, uint32_t partner) {
    bool is_found = false;
    for (int i = 0; i < PACE_FLAGGED; i++)
        if ((is_found |= counters->flagged[i] == partner + 1))
            counters->flagged[i] = i + 1 < PACE_FLAGGED ? counters->flagged[i + 1] : 0;
}

void pace_counters_relabel(pace_counters *counters, const pace_events *events, int64_t time,
                           uint32_t partner, int change) {
    const double age = pace_events_elapsed(events, time, counters->label_time);
    for (int scale = 0; scale < PACE_COUNTER_SCALES; scale++)
        counters->positives[scale] =
            fmaxf(0, counters->positives[scale] + (float)change * kept_after(age, scale));
    (change > 0 ? flag : unflag)(counters, partner);
}

float *pace_describe_counts(float *values, const pace_counters *counters, const pace_events *events,
                            int64_t time, uint32_t partner, double delay) {
    const int64_t width = pace_counts_width(delay);
    memset(values, 0, (size_t)width * sizeof *values);
    if (!counters || counters->events[LONGEST] == 0)
        return values + width;
    const double idle = pace_events_elapsed(events, counters->time, time);
    for (int scale = 0; scale < PACE_COUNTER_SCALES; scale++)
        values[scale] = log1pf(counters->events[scale] * kept_after(idle, scale)) / 2;
    values[PACE_COUNTER_SCALES] = pace_log_seconds(idle);
    if (delay < 0 || counters->due[LONGEST] == 0)
        return values + width;
    const double age = pace_events_elapsed(events, counters->label_time, time) - delay;
    float *rates = values + PACE_COUNTER_SCALES + 1, *positives = rates + PACE_COUNTER_SCALES;
    for (int scale = 0; scale < PACE_COUNTER_SCALES; scale++) {
        rates[scale] = 4 * counters->positives[scale] / counters->due[scale];
        positives[scale] = 2 * log1pf(counters->positives[scale] * kept_after(age, scale));
    }
    for (int i = 0; i < PACE_FLAGGED && partner != PACE_NO_NODE; i++)
        values[width - 1] = counters->flagged[i] == partner + 1 ? 4 : values[width - 1];
    values[width - 2] = log1pf(counters->due[LONGEST] * kept_after(age, LONGEST)) / 2;
    return values + width;
}

float *pace_describe_base_rates(float *values, const pace_events *events, int64_t due) {
    int positives = 0, count = 0;
    for (int i = 0; i < PACE_RATE_SPANS; i++) {
        const int span =
            (int)pace_min(due, PACE_LONGEST_RATE_SPAN >> 3 * (PACE_RATE_SPANS - 1 - i));
        for (int back = count; back < span && events->labels; back++)
            positives += events->labels[due - 1 - back] == 1;
        count = span;
        *values++ = logf(((float)positives + 0.5F) / (float)(count - positives + 1)) / 2 + 1;
    }
    return values;
}

float *pace_describe_levels(float *values, const pace_counters *counters, int64_t feature_count) {
    const bool is_known = counters && counters->events[LONGEST] > 0;
    for (int64_t i = 0; i < feature_count; i++, values += PACE_LEVELS_WIDTH)
        for (int scale = 0; scale < PACE_LEVEL_SCALES; scale++)
            values[scale] = is_known ? logf(counters->levels[i][scale]) : NAN;
    return values;
}

/* For each feature: each level over the longest, the longest itself, and how far the event exceeds
 * each. */
float *pace_compare_levels(float *values, const float *features, int64_t feature_count) {
    enum { LAST = PACE_LEVEL_SCALES - 1 };
    for (int64_t i = 0; i < feature_count; i++, values += PACE_LEVELS_WIDTH) {
        if (isnan(values[0])) {
            memset(values, 0, PACE_LEVELS_WIDTH * sizeof *values);
            continue;
        }
        for (int scale = 0; scale < PACE_LEVEL_SCALES; scale++)
            values[PACE_LEVEL_SCALES + scale] = 2 * fmaxf(0, features[i] - values[scale]);
        for (int scale = 0; scale < LAST; scale++)
            values[scale] = 2 * (values[scale] - values[LAST]);
    }
    return values;
}

void pace_describe_tails(float *values, const float *features, int64_t feature_count) {
    enum { BINS = PACE_TAILS_WIDTH / 2 };
    for (int64_t i = 0; i < feature_count; i++) {
        for (int bin = 0; bin < PACE_TAILS_WIDTH; bin++) {
            const float share =
                4 * (bin < BINS ? features[i] : -features[i]) - (float)(4 + bin % BINS);
            *values++ = share < 0 ? 0 : share > 1 ? 1 : share;
        }
    }
}

/* What the label head knows of a node's past: how many events it had, how large their features
 * were, and how many were positive, each decayed over several time scales. */
#ifndef PACE_MODELS_TGN_COUNTERS_H
#define PACE_MODELS_TGN_COUNTERS_H

#include "data/events/events.h"

#include <math.h>

enum {
    PACE_COUNTER_SCALES = 5, /* an hour, a day, a week, a month and a year */
    PACE_FLAGGED = 9,
    PACE_LEVEL_SCALES = 4, /* the first of those */
};

/* Of a node as a source, or as a destination. States store this as it is. */
typedef struct pace_counters {
    int64_t time, label_time; /* of its latest event, and of the latest whose label was due */
    float events[PACE_COUNTER_SCALES], due[PACE_COUNTER_SCALES], positives[PACE_COUNTER_SCALES];
    uint32_t flagged[PACE_FLAGGED]; /* 1 + the partners of its latest positive events; 0 for none */
    float levels[][PACE_LEVEL_SCALES]; /* [feature] the mean of e to its power */
} pace_counters;

/* In bytes; a multiple of 8. */
static inline int64_t pace_counters_size(const pace_events *events) {
    return (int64_t)sizeof(pace_counters) +
           events->feature_count * PACE_LEVEL_SCALES * (int64_t)sizeof(float);
}

void pace_counters_add(pace_counters *counters, const pace_events *events, int64_t event);

/* Counts an event whose label is due. */
void pace_counters_add_label(pace_counters *counters, const pace_events *events, int64_t event,
                             uint32_t partner);

/* An event at `time` that has been counted turns positive (`change` 1), or ceases to be (-1). */
void pace_counters_relabel(pace_counters *counters, const pace_events *events, int64_t time,
                           uint32_t partner, int change);

/* An input that is within a few units of 0 for usual times. */
static inline float pace_log_seconds(double seconds) {
    return logf(1 + (float)seconds) / 3 - 3;
}

/* `delay` is the labels' in seconds, or negative if they are no input. */
static inline int64_t pace_counts_width(double delay) {
    return delay < 0 ? PACE_COUNTER_SCALES + 1 : 3 * PACE_COUNTER_SCALES + 3;
}

/* Both return the end of what they wrote. `counters` is NULL for an unknown node. */
float *pace_describe_counts(float *values, const pace_counters *counters, const pace_events *events,
                            int64_t time, uint32_t partner, double delay);

enum { PACE_RATE_SPANS = 3, PACE_LONGEST_RATE_SPAN = 2048 };

/* The whole graph's log odds of a positive, among the last 32, 256 and 2,048 events before `due`.
 */
float *pace_describe_base_rates(float *values, const pace_events *events, int64_t due);

enum { PACE_LEVELS_WIDTH = 2 * PACE_LEVEL_SCALES }; /* for each feature */

/* The event's own features come later, so this leaves the logs of the levels, and
 * pace_compare_levels turns them into the head's inputs. */
float *pace_describe_levels(float *values, const pace_counters *counters, int64_t feature_count);
float *pace_compare_levels(float *values, const float *features, int64_t feature_count);

enum { PACE_TAILS_WIDTH = 16 }; /* for each feature */

/* A piecewise linear encoding of each feature's two tails, from 1 to 3 standard deviations. Without
 * it the head takes many epochs to learn a sharp threshold. */
void pace_describe_tails(float *values, const float *features, int64_t feature_count);

#endif

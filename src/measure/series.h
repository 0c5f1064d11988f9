/* Values over time in bounded memory, and the steady rate at which they rise. */
#ifndef PACE_MEASURE_SERIES_H
#define PACE_MEASURE_SERIES_H

#include <stdbool.h>
#include <stdint.h>

enum { PACE_MOST_POINTS = 512 };

typedef struct pace_point {
    double seconds, value;
    double samples; /* done by then; NaN when unknown */
    int64_t order;  /* tells points of one moment apart */
} pace_point;

/* Every point at first, then every second, every fourth and so on, and always the latest. It starts
 * as zeros. */
typedef struct pace_series {
    pace_point points[PACE_MOST_POINTS];
    int count;
    int64_t seen;
    int halvings;
} pace_series;

void pace_series_add(pace_series *series, pace_point point);

/* The rise a second from the first point at or after `seconds` to the last; NaN without two. */
double pace_series_rate_since(const pace_series *series, double seconds);

typedef struct pace_steady {
    double rate;  /* NaN when the points do not tell */
    double since; /* seconds */
    double drift; /* the second half's rate over the first's, less 1; NaN when unknown */
    double longest_gap;
} pace_steady;

/* Leaves out the first point and the first fifth of the time, as a warm-up. */
pace_steady pace_series_steady(const pace_series *series);

#endif

/* Fits scaling laws of time against system size. docs/forecasts.md gives the method. */
#ifndef PACE_COST_FORECAST_CURVE_H
#define PACE_COST_FORECAST_CURVE_H

#include <stdint.h>

enum { PACE_MIN_POINTS = 3, PACE_LAW_TERMS = 3, PACE_LAWS = 2 };

typedef struct pace_point {
    double size, time;
} pace_point;

typedef struct pace_interval {
    double value, least, most;
} pace_interval;

static inline pace_interval pace_interval_map(pace_interval of, double factor, double offset) {
    return (pace_interval){offset + factor * of.value, offset + factor * of.least,
                           offset + factor * of.most};
}

/* weights[0] + weights[1] / n^exponent + weights[2] · ln n, where n is over the smallest size. */
typedef struct pace_scaling_law {
    double weights[PACE_LAW_TERMS];
    double exponent;
    double squared_error; /* the sum of squared relative errors */
} pace_scaling_law;

typedef struct pace_curve {
    const pace_point *points;
    int64_t count;
    pace_scaling_law laws[PACE_LAWS];
    double noise; /* the standard deviation of log time per doubling of the size */
} pace_curve;

/* Borrows PACE_MIN_POINTS or more points, with rising sizes and times above 0. */
pace_curve pace_curve_fit(const pace_point *points, int64_t count);

pace_interval pace_curve_at(const pace_curve *curve, double size);

#endif

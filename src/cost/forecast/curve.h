/* Time against size, through measured points. docs/forecasts.md gives the method. */
#ifndef PACE_COST_FORECAST_CURVE_H
#define PACE_COST_FORECAST_CURVE_H

#include <stdint.h>

enum { PACE_LEAST_POINTS = 3, PACE_LAW_TERMS = 3, PACE_LAWS = 2 };

typedef struct pace_point {
    double size, time;
} pace_point;

typedef struct pace_bracket {
    double value, least, most;
} pace_bracket;

/* weights[0] + weights[1] / n^exponent + weights[2] · ln n, where n is over the smallest size. */
typedef struct pace_law {
    double weights[PACE_LAW_TERMS];
    double exponent;
    double misfit; /* the sum of squared relative errors */
} pace_law;

typedef struct pace_curve {
    const pace_point *points;
    int64_t count;
    pace_law laws[PACE_LAWS];
    double wander; /* of the time's logarithm about the laws, over a doubling of the size */
} pace_curve;

/* Borrows PACE_LEAST_POINTS or more points, with rising sizes and times above 0. */
pace_curve pace_curve_fit(const pace_point *points, int64_t count);

pace_bracket pace_curve_at(const pace_curve *curve, double size);

#endif

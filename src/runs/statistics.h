/* Means of repeated times, how sure they are, and their ratios. */
#ifndef PACE_RUNS_STATISTICS_H
#define PACE_RUNS_STATISTICS_H

#include <stdbool.h>
#include <stdint.h>

/* A positive quantity whose 95% confidence interval is value · exp(±margin). The margin is NaN
 * without repeats. */
typedef struct pace_estimate {
    double value;
    double margin;
} pace_estimate;

/* The t for which Student's distribution lies within ±t with probability 0.95. */
double pace_student_t95(int64_t degrees);

/* The mean of ascending `values` without the `dropped` at each end, which need not be finite. */
pace_estimate pace_trimmed_mean(const double *values, int64_t count, int64_t dropped);

/* The sample standard deviation; NaN for fewer than two values. */
double pace_deviation(const double *values, int64_t count);

/* The accumulator of a geometric mean. Start it zeroed. */
typedef struct pace_product {
    double logs;
    double squared_margins; /* of the factors that have one */
    int64_t count;
    int64_t unsure; /* factors without a margin */
} pace_product;

void pace_product_add(pace_product *product, pace_estimate factor);

typedef struct pace_ratio {
    pace_estimate estimate; /* its interval includes 1 exactly when the two sides' overlap */
    bool too_close;         /* the intervals overlap; a side without repeats counts as a point */
} pace_ratio;

/* Of two geometric means over equally many factors, or of two estimates. */
pace_ratio pace_product_ratio(pace_product above, pace_product below);
pace_ratio pace_ratio_of(pace_estimate above, pace_estimate below);

#endif

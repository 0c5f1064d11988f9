#include "runs/statistics.h"

#include <math.h>

/* A smaller relative difference would be shown as 1.000×. */
static const double tie = 5e-4;

/* P(|T| < t), where t = sqrt(degrees) · tan(angle). For whole degrees it is a finite series. */
static double share_within(double angle, int64_t degrees) {
    const bool odd = degrees % 2;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1, sum = 0;
    for (int64_t power = odd; power <= degrees - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double pace_student_t95(int64_t degrees) {
    if (degrees < 1)
        return NAN;
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 50; i++) {
        const double middle = (low + high) / 2;
        *(share_within(middle, degrees) < 0.95 ? &low : &high) = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

/* Winsorised: each dropped value counts as the nearest one that is kept. */
static double squared_deviations(const double *values, int64_t count, int64_t dropped) {
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t last = count - 1 - dropped;
        const double value = values[i < dropped ? dropped : i > last ? last : i];
        const double step = value - mean;
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    return squares;
}

/* The standard error is Yuen's, which is the usual one when nothing is dropped. */
pace_estimate pace_trimmed_mean(const double *values, int64_t count, int64_t dropped) {
    const int64_t kept = count - 2 * dropped;
    double sum = 0;
    for (int64_t i = 0; i < kept; i++)
        sum += values[dropped + i];
    const double mean = kept > 0 ? sum / (double)kept : NAN;
    if (kept < 2)
        return (pace_estimate){mean, NAN};
    const double error =
        sqrt(squared_deviations(values, count, dropped) / (double)(kept * (kept - 1)));
    return (pace_estimate){mean, pace_student_t95(kept - 1) * error / mean};
}

double pace_deviation(const double *values, int64_t count) {
    return count < 2 ? NAN : sqrt(squared_deviations(values, count, 0) / (double)(count - 1));
}

void pace_product_add(pace_product *product, pace_estimate factor) {
    product->logs += log(factor.value);
    product->count++;
    if (isnan(factor.margin))
        product->unsure++;
    else
        product->squared_margins += factor.margin * factor.margin;
}

pace_ratio pace_product_ratio(pace_product above, pace_product below) {
    const double count = (double)above.count, gap = (above.logs - below.logs) / count;
    const double margin = (sqrt(above.squared_margins) + sqrt(below.squared_margins)) / count;
    return (pace_ratio){{exp(gap), above.unsure || below.unsure ? NAN : margin},
                        fabs(gap) <= fmax(margin, tie)};
}

pace_ratio pace_ratio_of(pace_estimate above, pace_estimate below) {
    pace_product first = {0}, second = {0};
    pace_product_add(&first, above);
    pace_product_add(&second, below);
    pace_ratio ratio = pace_product_ratio(first, second);
    ratio.estimate.value = above.value / below.value; /* without the rounding of the logs */
    return ratio;
}

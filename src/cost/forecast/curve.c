#include "cost/forecast/curve.h"

#include <math.h>
#include <stdbool.h>

enum { EXPONENT_STEPS = 100, ALL_TERMS = 0x7, WITHOUT_LOGARITHM = 0x3 };

/* Three points fit a law exactly, which is no evidence that a fourth would. */
static const double min_noise = 0.1;
static const double normal_90 = 1.645;

static double term_of(int term, double exponent, double ratio) {
    return term == 0 ? 1 : term == 1 ? pow(ratio, -exponent) : log(ratio);
}

/* Far below the smallest size, the logarithm must not take time away. */
static double law_at(const pace_curve *curve, const pace_scaling_law *law, double size) {
    double time = 0;
    for (int term = 0; term < PACE_LAW_TERMS; term++)
        time += law->weights[term] *
                fmax(0, term_of(term, law->exponent, size / curve->points[0].size));
    return time;
}

/* Gauss-Jordan, which normal equations need no pivoting for. False if they are singular. */
static bool solve(double rows[PACE_LAW_TERMS][PACE_LAW_TERMS + 1], double *solution) {
    for (int i = 0; i < PACE_LAW_TERMS; i++) {
        if (!(rows[i][i] > 0))
            return false;
        for (int j = 0; j < PACE_LAW_TERMS; j++) {
            const double factor = j == i ? 0 : rows[j][i] / rows[i][i];
            for (int k = 0; k <= PACE_LAW_TERMS; k++)
                rows[j][k] -= factor * rows[i][k];
        }
    }
    for (int i = 0; i < PACE_LAW_TERMS; i++)
        solution[i] = rows[i][PACE_LAW_TERMS] / rows[i][i];
    return true;
}

/* Least squares of the relative errors, over the terms whose bits are set. A negative weight makes
 * the error infinite. */
static pace_scaling_law fit_terms(const pace_curve *curve, double exponent, unsigned terms) {
    const pace_point *points = curve->points;
    double rows[PACE_LAW_TERMS][PACE_LAW_TERMS + 1] = {{0}};
    for (const pace_point *point = points; point < points + curve->count; point++) {
        double row[PACE_LAW_TERMS + 1] = {[PACE_LAW_TERMS] = 1};
        for (int i = 0; i < PACE_LAW_TERMS; i++)
            row[i] =
                (terms >> i & 1) * term_of(i, exponent, point->size / points->size) / point->time;
        for (int i = 0; i < PACE_LAW_TERMS; i++)
            for (int j = 0; j <= PACE_LAW_TERMS; j++)
                rows[i][j] += row[i] * row[j];
    }
    for (int i = 0; i < PACE_LAW_TERMS; i++)
        rows[i][i] += !(terms >> i & 1);
    pace_scaling_law law = {.exponent = exponent};
    if (!solve(rows, law.weights) || law.weights[0] < 0 || law.weights[1] < 0 || law.weights[2] < 0)
        law.squared_error = INFINITY;
    for (const pace_point *point = points; point < points + curve->count; point++)
        law.squared_error += pow(law_at(curve, &law, point->size) / point->time - 1, 2);
    return law;
}

/* The best fit without a negative weight is the best free fit over some subset of the terms. The
 * logarithm alone is left out, since it is 0 at the smallest size. */
static void improve(pace_scaling_law *best, const pace_curve *curve, double exponent,
                    unsigned allowed) {
    for (unsigned terms = 1; terms <= allowed; terms++) {
        const pace_scaling_law law = fit_terms(curve, exponent, terms);
        if ((terms & WITHOUT_LOGARITHM) && law.squared_error < best->squared_error)
            *best = law;
    }
}

static double log_law(const pace_curve *curve, int law, double size) {
    return log(law_at(curve, &curve->laws[law], size));
}

static double residual(const pace_curve *curve, int law, const pace_point *point) {
    return log(point->time) - log_law(curve, law, point->size);
}

/* The residuals are modelled as a random walk in log size. The fit used two degrees of freedom. */
static double noise_of(const pace_curve *curve) {
    double squares = 0;
    for (int law = 0; law < PACE_LAWS; law++)
        for (const pace_point *at = curve->points + 1; at < curve->points + curve->count; at++)
            squares += pow(residual(curve, law, at) - residual(curve, law, at - 1), 2) /
                       log2(at->size / at[-1].size) / PACE_LAWS;
    return fmax(min_noise, sqrt(squares / fmax(1, (double)curve->count - PACE_MIN_POINTS)));
}

pace_curve pace_curve_fit(const pace_point *points, int64_t count) {
    pace_curve curve = {points, count, {{.squared_error = INFINITY}, {.squared_error = INFINITY}}};
    improve(&curve.laws[0], &curve, 1, ALL_TERMS);
    for (int step = EXPONENT_STEPS; step > 0; step--)
        improve(&curve.laws[1], &curve, (double)step / EXPONENT_STEPS, WITHOUT_LOGARITHM);
    curve.noise = noise_of(&curve);
    return curve;
}

pace_interval pace_curve_at(const pace_curve *curve, double size) {
    const pace_point *below = curve->points, *last = below + curve->count - 1;
    while (below < last && below[1].size <= size)
        below++;
    const pace_point *above = below < last && size > below->size ? below + 1 : below;
    const double doublings = fabs(log2(size / below->size));
    const double share = above == below ? 0 : doublings / log2(above->size / below->size);

    double logs[PACE_LAWS];
    for (int law = 0; law < PACE_LAWS; law++)
        logs[law] = log_law(curve, law, size) + (1 - share) * residual(curve, law, below) +
                    share * residual(curve, law, above);
    const double middle = (logs[0] + logs[1]) / 2;
    const double margin =
        fabs(logs[0] - logs[1]) / 2 + normal_90 * curve->noise * sqrt(doublings * (1 - share));
    return (pace_interval){exp(middle), exp(middle - margin), exp(middle + margin)};
}

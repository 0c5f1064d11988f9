#include "models/probe.h"

#include "base/cleanup.h"
#include "base/random.h"
#include "ops/cpu/team.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK = 64 /* samples that stay in the cache */, MOST_LEFT_OUT = 512 };

typedef struct analysis {
    const pace_probe *probe;
    double *counts; /* by class */
    double *means;  /* [classes][width] */
    double *factor; /* [width][width], lower half: the scatter, and then its Cholesky factor */
    double *rows;   /* [MOST_LEFT_OUT][width] */
    double *scores; /* [MOST_LEFT_OUT][classes] */
    int64_t row_count;
} analysis;

static double dot(const double *a, const double *b, int64_t count) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static void find_means(const analysis *a) {
    const pace_probe *p = a->probe;
    for (int64_t i = 0; i < p->samples; i++)
        a->counts[p->labels[i]]++;
    for (int64_t i = 0; i < p->samples; i++)
        for (int64_t j = 0, label = p->labels[i]; j < p->width; j++)
            a->means[label * p->width + j] += p->features[i * p->width + j] / a->counts[label];
}

/* Writes a sample's distance from its class's mean, with `step` between its elements. */
static void find_residual(const analysis *a, int64_t sample, double *to, int64_t step) {
    const pace_probe *p = a->probe;
    const double *mean = a->means + p->labels[sample] * p->width;
    for (int64_t j = 0; j < p->width; j++)
        to[j * step] = p->features[sample * p->width + j] - mean[j];
}

static void add_scatter_row(void *context, int64_t i) {
    const analysis *a = context;
    for (int64_t j = 0; j <= i; j++)
        a->factor[i * a->probe->width + j] +=
            dot(a->rows + i * BLOCK, a->rows + j * BLOCK, a->row_count);
}

/* Adding the mean variance as often as there are features is a shrinkage of d / (d + n). */
static void factor_scatter(analysis *a) {
    const pace_probe *p = a->probe;
    const int64_t width = p->width;
    for (int64_t first = 0; first < p->samples; first += BLOCK) {
        a->row_count = pace_min(BLOCK, p->samples - first);
        for (int64_t i = 0; i < a->row_count; i++)
            find_residual(a, first + i, a->rows + i, BLOCK);
        pace_team_each(p->threads, width, add_scatter_row, a);
    }
    double trace = 0;
    for (int64_t i = 0; i < width; i++)
        trace += a->factor[i * width + i];
    const double ridge = trace > 0 ? trace / (double)p->samples : 1;
    for (int64_t i = 0; i < width; i++) {
        double *row = a->factor + i * width;
        for (int64_t j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, a->factor + j * width, j)) / a->factor[j * width + j];
        row[i] = sqrt(row[i] + ridge - dot(row, row, i));
    }
}

/* Solves L y = x in place. */
static void whiten(const analysis *a, double *x) {
    for (int64_t i = 0, width = a->probe->width; i < width; i++)
        x[i] = (x[i] - dot(a->factor + i * width, x, i)) / a->factor[i * width + i];
}

/* Solves Lᵀ y = x in place. */
static void whiten_transposed(const analysis *a, double *x) {
    for (int64_t width = a->probe->width, i = width - 1; i >= 0; i--) {
        x[i] /= a->factor[i * width + i];
        for (int64_t j = 0; j < i; j++)
            x[j] -= x[i] * a->factor[i * width + j];
    }
}

/* All samples if they are few; else some at random. */
static int64_t left_out(const analysis *a, int64_t index) {
    const int64_t samples = a->probe->samples;
    return samples <= MOST_LEFT_OUT
               ? index
               : pace_random_below(pace_random_at(0, (uint64_t)index), samples);
}

/* Scores a sample as if neither the scatter (by Sherman and Morrison's formula) nor its class's
 * mean had seen it. The only sample of a class keeps scores of zero, which favour no scale. */
static void score_left_out(void *context, int64_t index) {
    const analysis *a = context;
    const int64_t width = a->probe->width, label = a->probe->labels[left_out(a, index)];
    double *residual = a->rows + index * width;
    if (a->counts[label] < 2)
        return;
    whiten(a, residual);
    const double stretch = a->counts[label] / (a->counts[label] - 1);
    const double gain = stretch / (1 - stretch * dot(residual, residual, width));
    for (int64_t c = 0; c < a->probe->classes; c++) {
        double square = 0, along = 0;
        for (int64_t j = 0; j < width; j++) {
            const double gap =
                c == label ? stretch * residual[j]
                           : residual[j] + a->means[label * width + j] - a->means[c * width + j];
            square += gap * gap;
            along += gap * residual[j];
        }
        a->scores[index * a->probe->classes + c] = -(square + gain * along * along) / 2;
    }
}

/* The derivative of the left-out samples' cross-entropy by the scores' scale. As in Platt scaling
 * the targets are a little short of 1, so that separable classes get a finite scale. */
static double loss_slope(const analysis *a, double scale) {
    const int64_t classes = a->probe->classes;
    const double doubt = 1 / (double)(a->row_count + 2);
    double slope = 0;
    for (int64_t i = 0; i < a->row_count; i++) {
        const double *scores = a->scores + i * classes;
        double top = -INFINITY, sum = 0, expected = 0, mean = 0;
        for (int64_t c = 0; c < classes; c++)
            top = a->counts[c] > 0 ? fmax(top, scores[c]) : top;
        for (int64_t c = 0; c < classes; c++) {
            const double odds =
                a->counts[c] > 0 ? a->counts[c] * exp(scale * (scores[c] - top)) : 0;
            sum += odds;
            expected += odds * scores[c];
            mean += scores[c] * a->counts[c] / (double)a->probe->samples;
        }
        slope +=
            expected / sum - (1 - doubt) * scores[a->probe->labels[left_out(a, i)]] - doubt * mean;
    }
    return slope;
}

/* The shrunk covariance is the scatter over n + d, so that is the scale of an exact model.
 * Without evidence, the scale is the least. */
static double find_scale(const analysis *a) {
    double high = (double)(a->probe->samples + a->probe->width), low = high / 1e6;
    for (int round = 0; round < 30; round++) {
        const double middle = sqrt(low * high);
        *(loss_slope(a, middle) >= 0 ? &high : &low) = middle;
    }
    return high;
}

static void write_head(const analysis *a, double scale) {
    const pace_probe *p = a->probe;
    double *centre = a->rows, *weights = a->rows + p->width, mean_bias = 0;
    for (int64_t j = 0; j < p->width; j++) {
        centre[j] = 0;
        for (int64_t c = 0; c < p->classes; c++)
            centre[j] += a->means[c * p->width + j] / (double)p->classes;
    }
    for (int64_t c = 0; c < p->classes; c++) {
        for (int64_t j = 0; j < p->width; j++)
            weights[j] = scale * (a->means[c * p->width + j] - centre[j]);
        p->bias[c] =
            (float)(p->prior_power * log(fmax(a->counts[c], 1)) - dot(weights, centre, p->width) -
                    dot(weights, weights, p->width) / scale / 2);
        mean_bias += p->bias[c] / (double)p->classes;
        whiten_transposed(a, weights);
        for (int64_t j = 0; j < p->width; j++)
            p->weights[c * p->width + j] = (float)weights[j];
    }
    for (int64_t c = 0; c < p->classes; c++)
        p->bias[c] -= (float)mean_bias;
}

pace_status pace_probe_fit(const pace_probe *probe, pace_error *error) {
    const int64_t width = probe->width, classes = probe->classes;
    PACE_AUTO_FREE double *memory =
        pace_allocate(classes + (classes + width) * (width + MOST_LEFT_OUT), sizeof(double),
                      "the linear probe", error);
    if (!memory)
        return PACE_ERROR_MEMORY;
    analysis a = {probe, memory, memory + classes};
    a.factor = a.means + classes * width;
    a.rows = a.factor + width * width;
    a.scores = a.rows + MOST_LEFT_OUT * width;
    find_means(&a);
    factor_scatter(&a);
    a.row_count = pace_min(probe->samples, MOST_LEFT_OUT);
    for (int64_t i = 0; i < a.row_count; i++)
        find_residual(&a, left_out(&a, i), a.rows + i * width, 1);
    for (int64_t c = 0; c < classes; c++)
        whiten(&a, a.means + c * width);
    pace_team_each(probe->threads, a.row_count, score_left_out, &a);
    write_head(&a, find_scale(&a));
    return PACE_OK;
}

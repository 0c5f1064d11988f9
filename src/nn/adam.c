#include "nn/adam.h"

#include <math.h>

static const double beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;

void pace_adam_add(pace_adam *adam, pace_strip whole) {
    adam->widest = pace_max(adam->widest, whole.weights.columns);
    for (int64_t row = 0; row < whole.weights.rows; row += adam->strip_height) {
        const int64_t height = pace_min(adam->strip_height, whole.weights.rows - row);
        pace_strip strip = whole;
        strip.weights = pace_rows(whole.weights, row, height);
        for (size_t i = 0; i < PACE_COUNT(strip.gradients); i++)
            strip.gradients[i].left = pace_columns(whole.gradients[i].left, row, height);
        if (adam->strips)
            adam->strips[adam->strip_count] = strip;
        adam->strip_count++;
    }
}

pace_adam_step pace_adam_step_for(double learning_rate, int64_t number) {
    return (pace_adam_step){
        .rate = (float)(learning_rate / (1 - pow(beta1, (double)number))),
        .mean_share = (float)(1 - beta1),
        .square_share = (float)(1 - beta2),
        .square_correction = (float)(1 / sqrt(1 - pow(beta2, (double)number))),
        .epsilon = (float)epsilon,
        .gradient_scale = 1,
    };
}

/* The strip from `column` on. */
static pace_adam_block block_of(const pace_adam *adam, const pace_strip *strip, int64_t column) {
    const pace_matrix weights =
        pace_columns(strip->weights, column, strip->weights.columns - column);
    return (pace_adam_block){.weights = weights,
                             .exp_avg = weights.data + PACE_EXP_AVG * adam->parameters->size,
                             .exp_avg_sq = weights.data + PACE_EXP_AVG_SQ * adam->parameters->size,
                             .column_rates =
                                 strip->column_rates ? strip->column_rates + column : NULL};
}

void pace_adam_update(const pace_adam *adam, const pace_ops *ops, int64_t index,
                      pace_matrix scratch) {
    const pace_strip *strip = &adam->strips[index];
    const bool summed = strip->gradients[1].rows != NULL;
    scratch.stride = strip->weights.stride;
    scratch = pace_columns(pace_rows(scratch, 0, strip->weights.rows), 0, strip->weights.columns);
    if (summed) {
        const int64_t covered = strip->gradients[0].right.columns;
        ops->fill(pace_columns(scratch, covered, scratch.columns - covered), 0);
    }
    for (int i = 0; i <= summed; i++) {
        const pace_gradient *gradient = &strip->gradients[i];
        const pace_adam_block part = block_of(adam, strip, gradient->column);
        ops->multiply_for(pace_columns(scratch, gradient->column, gradient->right.columns),
                          pace_rows(gradient->left, 0, *gradient->rows),
                          pace_rows(gradient->right, 0, *gradient->rows),
                          PACE_TRANSPOSE_A | (i > 0 ? PACE_ADD : 0), &part);
    }
    const pace_adam_block whole = block_of(adam, strip, 0);
    ops->adam(&whole, scratch, &adam->step);
}

/* What a layer is built from. Every layer's `build` runs twice, first only to measure. */
#ifndef PACE_NN_LAYER_H
#define PACE_NN_LAYER_H

#include "nn/adam.h"

typedef struct pace_builder {
    const pace_ops *ops;
    pace_arena *arena;
    pace_parameters *parameters;
    pace_adam *adam;
} pace_builder;

/* A row's elements, for the few steps that are too small for a kernel. */
static inline float *pace_row(pace_matrix matrix, int64_t row) {
    return matrix.data + row * matrix.stride;
}

/* A bias is the weight of an input that is always 1. Fills such a column, or another constant. */
static inline void pace_builder_fill(const pace_builder *builder, pace_matrix matrix, float value) {
    if (matrix.data)
        builder->ops->fill(matrix, value);
}

#endif

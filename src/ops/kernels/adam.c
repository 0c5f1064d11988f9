/* Adam, as PyTorch defines it. */
#include "ops/kernels/kernels.h"
#include "ops/kernels/vector.h"

void KERNEL(adam)(const pace_adam_block *block, pace_matrix gradients, const pace_adam_step *step) {
    const pace_adam_step s = *step;
    const pace_adam_block b = *block;
    for (int64_t row = 0; row < b.weights.rows; row++) {
        const int64_t start = row * b.weights.stride;
        float *weights = b.weights.data + start, *means = b.means + start;
        float *squares = b.squares + start;
        for (int64_t i = 0; i < b.weights.columns; i += LANES) {
            const vector gradient = load(row_of(gradients, row) + i);
            vector mean = load(means + i), square = load(squares + i);
            mean = multiply_add(gradient - mean, splat(s.mean_share), mean);
            square = multiply_add(multiply_add(gradient, gradient, -square), splat(s.square_share),
                                  square);
            const vector spread =
                multiply_add(square_root(square), splat(s.square_correction), splat(s.epsilon));
            const vector rate = b.column_rates ? load(b.column_rates + i) * s.rate : splat(s.rate);
            store(means + i, mean);
            store(squares + i, square);
            store(weights + i, load(weights + i) - rate * mean / spread);
        }
    }
}

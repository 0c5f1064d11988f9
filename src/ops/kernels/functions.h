/* Elementary functions on vectors, inline because a call would cost more than they do.
 * Absolute errors of the sigmoid, tanh and cosine are below 1e-6. NaN stays NaN. */
#ifndef PACE_OPS_KERNELS_FUNCTIONS_H
#define PACE_OPS_KERNELS_FUNCTIONS_H

#include "ops/kernels/vector.h"

INLINE vector polynomial(vector x, const float *coefficients, int count) {
    vector sum = splat(coefficients[count - 1]);
    UNROLL for (int i = count - 2; i >= 0; i--) {
        sum = multiply_add(sum, x, splat(coefficients[i]));
    }
    return sum;
}

/* e^x = 2^n · e^r with |r| ≤ ln(2) / 2. x is first held within ±87, where floats stay normal. */
INLINE vector exponential(vector x) {
    static const float taylor[] = {1, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720};
    const float rounder = 0x1.8p23F + 127; /* leaves n plus the exponent's bias in the low bits */
    x = choose(x > 87.F, splat(87), choose(x < -87.F, splat(-87), x));
    const vector shifted = multiply_add(x, splat((float)M_LOG2E), splat(rounder));
    const vector r = multiply_add(shifted - rounder, splat((float)-M_LN2), x);
    typedef uint32_t bits __attribute__((vector_size(sizeof(vector))));
    return polynomial(r, taylor, 7) * (vector)((bits)shifted << 23);
}

INLINE vector sigmoid(vector x) {
    return 1.F / (1.F + exponential(-x));
}

INLINE vector hyperbolic_tangent(vector x) {
    return 2.F * sigmoid(x + x) - 1.F;
}

/* What is left of seconds × frequency after the nearest whole number of turns. */
INLINE doubles part_of_turn(double seconds, const double *frequencies) {
    doubles turns;
    memcpy(&turns, frequencies, sizeof turns);
    turns *= seconds;
    return turns - ((turns + 0x1.8p52) - 0x1.8p52);
}

/* cos(2π · seconds · frequencies[lane]), as the sine of the angle from a quarter turn. */
INLINE vector cosine_of_turns(double seconds, const double *frequencies) {
    static const float taylor[] = {1,           -1.F / 6,     1.F / 120,
                                   -1.F / 5040, 1.F / 362880, -1.F / 39916800};
    const vector turn =
        narrow(part_of_turn(seconds, frequencies), part_of_turn(seconds, frequencies + LANES / 2));
    const vector angle = multiply_add((vector)((integers)turn & INT32_MAX),
                                      splat((float)(-2 * M_PI)), splat((float)M_PI_2));
    return angle * polynomial(angle * angle, taylor, 6);
}

INLINE void encode_time(float *code, double seconds, const double *frequencies, int64_t width) {
    seconds = seconds < 0x1p50 ? seconds : 0x1p50; /* part_of_turn's rounding holds below 2^51 */
    for (int64_t i = 0; i < width; i += LANES)
        store_first(code + i, cosine_of_turns(seconds, frequencies + i), width - i);
}

#endif

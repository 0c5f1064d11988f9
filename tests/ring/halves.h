/* The 16-bit formats from their definitions, sharing nothing with the kernels. */
#ifndef PACE_TESTS_HALVES_H
#define PACE_TESTS_HALVES_H

#include <paceline/ring.h>

#include <math.h>

static inline double half_value(uint16_t bits, pace_ring_type type) {
    const int fraction_bits = type == PACE_RING_FP16 ? 10 : 7, top = 0x7FFF >> fraction_bits;
    const int exponent = (bits & 0x7FFF) >> fraction_bits, one = 1 << fraction_bits;
    const int fraction = bits % one, scale = -(top / 2) - fraction_bits;
    const double size = exponent == top ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, 1 + scale)
                                        : ldexp(one + fraction, exponent + scale);
    return bits >> 15 ? -size : size;
}

/* To the nearest, and ties to even. */
static inline double half_rounded(double value, pace_ring_type type) {
    const bool fp16 = type == PACE_RING_FP16;
    if (!isfinite(value) || value == 0)
        return value;
    const int last_place = (int)fmax(ilogb(value), fp16 ? -14 : -126) - (fp16 ? 10 : 7);
    const double rounded = ldexp(nearbyint(ldexp(value, -last_place)), last_place);
    return fabs(rounded) < (fp16 ? 0x1p16 : 0x1p128) ? rounded : copysign(INFINITY, value);
}

#endif

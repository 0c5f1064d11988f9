/* Random elements that any rank can make again, and what their reduction must be. */
#ifndef PACE_TESTS_ORACLE_H
#define PACE_TESTS_ORACLE_H

#include "base/random.h"
#include "ring/engine/kernels.h"
#include "ring/halves.h"

#include <string.h>

__extension__ typedef __int128 wide;

/* Integers take any value. Reals have either sign, and sizes from 2^-8 to 2^8. */
static inline uint64_t element_bits(uint64_t seed, int rank, size_t index, pace_ring_type type) {
    static const int fraction_bits[] = {23, 52, 7, 10}, biases[] = {127, 1023, 127, 15};
    const uint64_t draw = pace_random_at(pace_random_at(seed, (uint64_t)rank), index);
    if (type > PACE_RING_FP16)
        return draw;
    const uint64_t fraction = draw & (((uint64_t)1 << fraction_bits[type]) - 1);
    const uint64_t exponent = (uint64_t)biases[type] - 8 + (draw >> 59 & 15);
    return draw >> 63 << (8 * pace_element_size(type) - 1) | exponent << fraction_bits[type] |
           fraction;
}

static inline double real_of(uint64_t bits, pace_ring_type type) {
    const union {
        uint64_t bits;
        float fp32;
        double fp64;
    } forms = {bits};
    if (type <= PACE_RING_FP64)
        return type == PACE_RING_FP32 ? forms.fp32 : forms.fp64;
    return half_value((uint16_t)bits, type);
}

static inline int64_t integer_of(uint64_t bits, pace_ring_type type) {
    return type == PACE_RING_INT32 ? (int32_t)bits : (int64_t)bits;
}

static inline bool is_integer_reduction(uint64_t got, const pace_ring_call *call, uint64_t seed,
                                        int ranks, size_t index) {
    wide sum = 0;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t value = integer_of(element_bits(seed, rank, index, call->type), call->type);
        sum += value;
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    const wide results[] = {sum, sum / ranks, least, most};
    return integer_of(got, call->type) == integer_of((uint64_t)results[call->op], call->type);
}

/* Any order of summing is within `ranks` roundings of the sum of sizes. */
static inline bool is_real_reduction(uint64_t got, const pace_ring_call *call, uint64_t seed,
                                     int ranks, size_t index) {
    static const double roundings[] = {0x1p-24, 0x1p-52, 0x1p-8, 0x1p-11};
    double sum = 0, size = 0, least = INFINITY, most = -INFINITY;
    for (int rank = 0; rank < ranks; rank++) {
        double value = real_of(element_bits(seed, rank, index, call->type), call->type);
        value = call->bf16_wire ? half_rounded(value, PACE_RING_BF16) : value;
        sum += value;
        size += fabs(value);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    const double slack = size * roundings[call->bf16_wire ? PACE_RING_BF16 : call->type];
    const double results[] = {sum, sum / ranks, least, most},
                 slacks[] = {slack * ranks, slack, 0, 0};
    return fabs(real_of(got, call->type) - results[call->op]) <= slacks[call->op];
}

#endif

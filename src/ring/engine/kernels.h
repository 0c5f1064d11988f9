/* The arithmetic of reductions. kernels.c is compiled once for each instruction set, and all of
 * them give the same bits. */
#ifndef PACE_RING_ENGINE_KERNELS_H
#define PACE_RING_ENGINE_KERNELS_H

#include "base/isa.h"

#include <paceline/ring.h>

/* A pace_ring_type, or int128, in which a mean of int64 values is accumulated. */
typedef int pace_element;
enum { PACE_RING_INT128 = PACE_RING_BYTE + 1 };

/* 0 for what is no type. */
static inline size_t pace_element_size(pace_element type) {
    static const uint8_t sizes[] = {4, 8, 2, 2, 4, 8, 1, 16};
    return (size_t)type < sizeof sizes ? sizes[type] : 0;
}

/* The reduction over `ranks` ranks so far. For a mean it is their sum; in fp16, that sum over the
 * next power of two from `ranks`, so that it cannot overflow. */
typedef struct pace_partial {
    const void *values;
    int ranks;
} pace_partial;

typedef struct pace_ring_kernels {
    /* `out` may be either operand. Bytes are joined by OR. */
    void (*merge)(void *out, pace_partial left, pace_partial right, size_t count, pace_element type,
                  pace_ring_op op);
    /* Turns the partial of all `ranks` into their mean. */
    void (*divide)(void *values, int ranks, size_t count, pace_element type);
    /* Within a type, or between fp32 and bf16, int32 and int64, or int64 and int128. */
    void (*convert)(void *to, pace_element to_type, const void *from, pace_element from_type,
                    size_t count);

    /* Fused kernels: each makes one pass over memory where the above and memcpy would make two. */

    /* Merges the last of `ranks` into the slot, divides a mean, and writes `result` too. */
    void (*merge_last)(void *slot, int ranks, const void *own, void *result, size_t count,
                       pace_element type, pace_ring_op op);
    /* Moves the slot to `result`, and `own` to the slot. */
    void (*swap_out)(void *result, void *slot, const void *own, size_t bytes);
} pace_ring_kernels;

extern const pace_ring_kernels pace_ring_kernels_baseline, pace_ring_kernels_avx2,
    pace_ring_kernels_avx512;

static inline const pace_ring_kernels *pace_ring_kernels_for(pace_isa isa) {
#ifdef __x86_64__
    if (isa > PACE_ISA_BASELINE)
        return isa == PACE_ISA_AVX2 ? &pace_ring_kernels_avx2 : &pace_ring_kernels_avx512;
#endif
    (void)isa;
    return &pace_ring_kernels_baseline;
}

#endif

/* Each loop is written for one element and vectorised by `omp simd`, which needs no OpenMP at run
 * time. `op` is a constant wherever a loop is inlined. */
#include "ring/engine/kernels.h"

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define EACH(i, count) _Pragma("omp simd") for (size_t i = 0; i < (count); i++) // NOLINT
#define JOIN(name, isa) name##_##isa
#define FOR_ISA(name, isa) JOIN(name, isa)

/* The expression for one element of a floating or an integer type. NaN wins in min and max. */
#define COMBINE(op, a, b, sum) \
    ((op) == PACE_RING_MIN   ? ((((a) < (b)) | ((a) != (a))) ? (a) : (b)) \
     : (op) == PACE_RING_MAX ? ((((a) > (b)) | ((a) != (a))) ? (a) : (b)) \
                             : (sum))

enum { STRIDE = 128, AHEAD = 768 }; /* bytes */

__extension__ typedef __int128 int128;
typedef char chunk __attribute__((vector_size(__BIGGEST_ALIGNMENT__), aligned(1), may_alias));

INLINE float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float from_bf16(uint16_t half) {
    return float_of((uint32_t)half << 16);
}

INLINE uint16_t to_bf16(float value) {
    const uint32_t bits = bits_of(value);
    return (uint16_t)((value != value ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* The exponents' biases differ by 112. A subnormal is read with a leading one, which is then
 * taken away. */
INLINE float from_fp16(uint16_t half) {
    const uint32_t size = ((uint32_t)half & 0x7FFF) << 13, sign = ((uint32_t)half & 0x8000) << 16;
    const uint32_t normal = size + (size >= 0x0F800000 ? 224U << 23 : 112U << 23);
    const uint32_t subnormal = bits_of(float_of(size + (113U << 23)) - 0x1p-14F);
    return float_of(sign | (size < 0x00800000 ? subnormal : normal));
}

/* Adding 0.5 rounds a small value to the subnormals' spacing. */
INLINE uint16_t to_fp16(float value) {
    const uint32_t size = bits_of(value) & 0x7FFFFFFF, sign = bits_of(value) >> 16 & 0x8000;
    const uint32_t normal = (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    const uint32_t subnormal = bits_of(float_of(size) + 0.5F) - bits_of(0.5F);
    const uint32_t beyond = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    return (uint16_t)(sign | (size >= 143U << 23  ? beyond
                              : size < 113U << 23 ? subnormal
                                                  : normal));
}

/* The next power of two from `ranks`. */
static float headroom(int ranks) {
    return ranks <= 1 ? 1 : (float)(1U << (32 - __builtin_clz((unsigned)ranks - 1)));
}

INLINE void merge_fp32(float *out, const float *a, const float *b, size_t count, pace_ring_op op) {
    EACH(i, count) {
        const float x = a[i], y = b[i];
        out[i] = COMBINE(op, x, y, x + y);
    }
}

INLINE void merge_fp64(double *out, const double *a, const double *b, size_t count,
                       pace_ring_op op) {
    EACH(i, count) {
        const double x = a[i], y = b[i];
        out[i] = COMBINE(op, x, y, x + y);
    }
}

INLINE void merge_bf16(uint16_t *out, const uint16_t *a, const uint16_t *b, size_t count,
                       pace_ring_op op) {
    EACH(i, count) {
        const float x = from_bf16(a[i]), y = from_bf16(b[i]);
        out[i] = to_bf16(COMBINE(op, x, y, x + y));
    }
}

INLINE void merge_fp16(uint16_t *out, const uint16_t *a, const uint16_t *b, size_t count,
                       pace_ring_op op, float a_scale, float b_scale) {
    EACH(i, count) {
        const float x = from_fp16(a[i]), y = from_fp16(b[i]);
        out[i] = to_fp16(COMBINE(op, x, y, x * a_scale + y * b_scale));
    }
}

INLINE void merge_int32(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                        pace_ring_op op) {
    EACH(i, count) {
        const int32_t x = a[i], y = b[i];
        out[i] = COMBINE(op, x, y, (int32_t)((uint32_t)x + (uint32_t)y));
    }
}

INLINE void merge_int64(int64_t *out, const int64_t *a, const int64_t *b, size_t count,
                        pace_ring_op op) {
    EACH(i, count) {
        const int64_t x = a[i], y = b[i];
        out[i] = COMBINE(op, x, y, (int64_t)((uint64_t)x + (uint64_t)y));
    }
}

INLINE void merge_with(pace_ring_op op, void *out, const void *a, const void *b, size_t count,
                       pace_element type) {
    if (type == PACE_RING_FP32)
        merge_fp32(out, a, b, count, op);
    else if (type == PACE_RING_FP64)
        merge_fp64(out, a, b, count, op);
    else if (type == PACE_RING_BF16)
        merge_bf16(out, a, b, count, op);
    else if (type == PACE_RING_FP16)
        merge_fp16(out, a, b, count, op, 1, 1);
    else if (type == PACE_RING_INT32)
        merge_int32(out, a, b, count, op);
    else
        merge_int64(out, a, b, count, op);
}

INLINE void merge_any(void *out, pace_partial left, pace_partial right, size_t count,
                      pace_element type, pace_ring_op op) {
    const void *a = left.values, *b = right.values;
    if (type == PACE_RING_BYTE) {
        EACH(i, count) {
            ((uint8_t *)out)[i] = ((const uint8_t *)a)[i] | ((const uint8_t *)b)[i];
        }
    } else if (type == PACE_RING_INT128) {
        for (size_t i = 0; i < count; i++)
            ((int128 *)out)[i] = ((const int128 *)a)[i] + ((const int128 *)b)[i];
    } else if (type == PACE_RING_FP16 && op == PACE_RING_MEAN) {
        const float room = headroom(left.ranks + right.ranks);
        merge_fp16(out, a, b, count, PACE_RING_SUM, headroom(left.ranks) / room,
                   headroom(right.ranks) / room);
    } else if (op == PACE_RING_MIN) {
        merge_with(PACE_RING_MIN, out, a, b, count, type);
    } else if (op == PACE_RING_MAX) {
        merge_with(PACE_RING_MAX, out, a, b, count, type);
    } else {
        merge_with(PACE_RING_SUM, out, a, b, count, type);
    }
}

/* Rounding on the way must not lift a mean of finite values past the largest fp16. */
INLINE void divide_fp16(uint16_t *values, int ranks, size_t count) {
    const float room = headroom(ranks), largest = 65504;
    EACH(i, count) {
        const float mean = from_fp16(values[i]) * room / (float)ranks, size = fabsf(mean);
        values[i] =
            to_fp16(((size > largest) & (size < INFINITY)) ? copysignf(largest, mean) : mean);
    }
}

INLINE void divide_any(void *values, int ranks, size_t count, pace_element type) {
    if (type == PACE_RING_FP32) {
        EACH(i, count) {
            ((float *)values)[i] /= (float)ranks;
        }
    } else if (type == PACE_RING_FP64) {
        EACH(i, count) {
            ((double *)values)[i] /= ranks;
        }
    } else if (type == PACE_RING_BF16) {
        EACH(i, count) {
            ((uint16_t *)values)[i] = to_bf16(from_bf16(((uint16_t *)values)[i]) / (float)ranks);
        }
    } else if (type == PACE_RING_FP16) {
        divide_fp16(values, ranks, count);
    } else if (type == PACE_RING_INT64) {
        for (size_t i = 0; i < count; i++)
            ((int64_t *)values)[i] /= ranks;
    } else {
        for (size_t i = 0; i < count; i++)
            ((int128 *)values)[i] /= ranks;
    }
}

static void merge(void *out, pace_partial left, pace_partial right, size_t count, pace_element type,
                  pace_ring_op op) {
    merge_any(out, left, right, count, type, op);
}

static void divide(void *values, int ranks, size_t count, pace_element type) {
    divide_any(values, ranks, count, type);
}

/* The slot's lines are in another core's cache. Prefetching them for writing saves a second
 * transfer. */
INLINE void claim_ahead(const char *slot) {
    __builtin_prefetch(slot + AHEAD, 1);
    __builtin_prefetch(slot + AHEAD + STRIDE / 2, 1);
}

/* GCC would turn a memcpy of this size into moves of 16 bytes. */
INLINE void copy_stride(char *to, const char *from) {
    for (size_t at = 0; at < STRIDE; at += sizeof(chunk))
        *(chunk *)(to + at) = *(const chunk *)(from + at);
}

/* Returns the number of elements done, which leaves less than a stride. */
INLINE size_t conclude_strides(char *slot, int ranks, const char *own, char *result, size_t count,
                               pace_element type, pace_ring_op op) {
    const size_t step = STRIDE / pace_element_size(type);
    for (size_t at = 0; at < count / step * STRIDE; at += STRIDE) {
        _Alignas(STRIDE) char sum[STRIDE];
        claim_ahead(slot + at);
        merge_any(sum, (pace_partial){slot + at, ranks - 1}, (pace_partial){own + at, 1}, step,
                  type, op);
        if (op == PACE_RING_MEAN)
            divide_any(sum, ranks, step, type);
        copy_stride(slot + at, sum);
        copy_stride(result + at, sum);
    }
    return count / step * step;
}

static void merge_last(void *slot, int ranks, const void *own, void *result, size_t count,
                       pace_element type, pace_ring_op op) {
    size_t done = 0;
    if (type == PACE_RING_FP32)
        done = conclude_strides(slot, ranks, own, result, count, PACE_RING_FP32, op);
    else if (type == PACE_RING_FP64)
        done = conclude_strides(slot, ranks, own, result, count, PACE_RING_FP64, op);
    else if (type == PACE_RING_BF16)
        done = conclude_strides(slot, ranks, own, result, count, PACE_RING_BF16, op);
    const size_t size = pace_element_size(type);
    char *rest = (char *)slot + done * size;
    merge(rest, (pace_partial){rest, ranks - 1}, (pace_partial){(const char *)own + done * size, 1},
          count - done, type, op);
    if (op == PACE_RING_MEAN)
        divide(rest, ranks, count - done, type);
    memcpy((char *)result + done * size, rest, (count - done) * size);
}

static void swap_out(void *result, void *slot, const void *own, size_t bytes) {
    size_t at = 0;
    for (; at + STRIDE <= bytes; at += STRIDE) {
        claim_ahead((char *)slot + at);
        copy_stride((char *)result + at, (char *)slot + at);
        copy_stride((char *)slot + at, (const char *)own + at);
    }
    memcpy((char *)result + at, (char *)slot + at, bytes - at);
    memcpy((char *)slot + at, (const char *)own + at, bytes - at);
}

/* On Zen 3, memcpy is 20 times slower from the start of a page to 16 bytes into one, which is where
 * malloc puts large blocks. */
static void copy(char *to, const char *from, size_t bytes) {
    size_t at = 0;
    for (; at + STRIDE <= bytes; at += STRIDE)
        copy_stride(to + at, from + at);
    memcpy(to + at, from + at, bytes - at);
}

static void convert(void *to, pace_element to_type, const void *from, pace_element from_type,
                    size_t count) {
    if (to_type == from_type) {
        copy(to, from, count * pace_element_size(to_type));
    } else if (to_type == PACE_RING_BF16) {
        EACH(i, count) {
            ((uint16_t *)to)[i] = to_bf16(((const float *)from)[i]);
        }
    } else if (from_type == PACE_RING_BF16) {
        EACH(i, count) {
            ((float *)to)[i] = from_bf16(((const uint16_t *)from)[i]);
        }
    } else if (from_type == PACE_RING_INT32) {
        EACH(i, count) {
            ((int64_t *)to)[i] = ((const int32_t *)from)[i];
        }
    } else if (to_type == PACE_RING_INT32) {
        EACH(i, count) {
            ((int32_t *)to)[i] = (int32_t)((const int64_t *)from)[i];
        }
    } else if (to_type == PACE_RING_INT128) {
        for (size_t i = 0; i < count; i++)
            ((int128 *)to)[i] = ((const int64_t *)from)[i];
    } else {
        for (size_t i = 0; i < count; i++)
            ((int64_t *)to)[i] = (int64_t)((const int128 *)from)[i];
    }
}

const pace_ring_kernels FOR_ISA(pace_ring_kernels, KERNEL_ISA) = {merge, divide, convert,
                                                                  merge_last, swap_out};

/* The ring's kernels, in every instruction set that this processor has. */
#include "halves.h"
#include "support/support.h"

#include "base/isa.h"
#include "base/random.h"
#include "ring/engine/kernels.h"

enum { HALVES = 1 << 16, BYTES = 1000 };

static const pace_ring_kernels *kernels;

static void assert_same(double actual, double expected, double a, double b) {
    require(actual == expected || (isnan(actual) && isnan(expected)), "%a with %a gave %a, not %a",
            a, b, actual, expected);
}

static void every_half_meets_many_others(void **state) {
    (void)state;
    static uint16_t left[HALVES], right[HALVES], out[HALVES];
    for (int trial = 0; trial < 2 * 3 * 4; trial++) {
        const pace_ring_type type = trial % 2 ? PACE_RING_FP16 : PACE_RING_BF16;
        const pace_ring_op op =
            (pace_ring_op[]){PACE_RING_SUM, PACE_RING_MIN, PACE_RING_MAX}[trial / 2 % 3];
        for (int i = 0; i < HALVES; i++) { /* neighbours make ties and cancel, strangers do not */
            const uint64_t draw = pace_random_at((uint64_t)trial, (uint64_t)i);
            left[i] = (uint16_t)i;
            right[i] = (uint16_t)(trial < 12 ? draw : (i + draw % 2048) ^ (draw >> 48 & 0x8000));
        }
        kernels->merge(out, (pace_partial){left, 1}, (pace_partial){right, 1}, HALVES, type, op);
        for (int i = 0; i < HALVES; i++) {
            const double a = half_value(left[i], type), b = half_value(right[i], type);
            const double extreme = op == PACE_RING_MIN ? fmin(a, b) : fmax(a, b);
            const double exact = op == PACE_RING_SUM || isnan(a) || isnan(b) ? a + b : extreme;
            assert_same(half_value(out[i], type), half_rounded(exact, type), a, b);
        }
    }
}

static void the_wire_rounds_to_the_nearest_bf16(void **state) {
    (void)state;
    static const uint32_t tails[] = {0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF};
    static float given[HALVES], back[HALVES];
    static uint16_t sent[HALVES];
    for (size_t tail = 0; tail < PACE_COUNT(tails); tail++) {
        for (uint32_t i = 0; i < HALVES; i++)
            memcpy(&given[i], &(uint32_t){i << 16 | tails[tail]}, sizeof *given);
        kernels->convert(sent, PACE_RING_BF16, given, PACE_RING_FP32, HALVES);
        kernels->convert(back, PACE_RING_FP32, sent, PACE_RING_BF16, HALVES);
        for (int i = 0; i < HALVES; i++)
            assert_same(back[i], half_rounded(given[i], PACE_RING_BF16), given[i], 0);
    }
}

static void a_mean_of_the_largest_fp16_is_finite(void **state) {
    (void)state;
    const uint16_t largest = 0x7BFF;
    for (int ranks = 2; ranks <= 16; ranks++) {
        uint16_t sum = largest;
        for (int done = 1; done < ranks; done++)
            kernels->merge(&sum, (pace_partial){&sum, done}, (pace_partial){&largest, 1}, 1,
                           PACE_RING_FP16, PACE_RING_MEAN);
        kernels->divide(&sum, ranks, 1, PACE_RING_FP16);
        assert_near(half_value(sum, PACE_RING_FP16), 65504, 100);
    }
}

static void fused_passes_equal_their_parts(void **state) {
    (void)state;
    _Alignas(64) uint8_t slot[BYTES], own[BYTES], result[BYTES], expected[BYTES];
    for (int trial = 0; trial < PACE_RING_BYTE * 4; trial++) {
        const pace_element type = trial / 4;
        const pace_ring_op op = (pace_ring_op)(trial % 4);
        const size_t count = BYTES / pace_element_size(type);
        for (int i = 0; i < BYTES; i++) { /* no byte makes an exponent of all ones */
            expected[i] = slot[i] = (uint8_t)pace_random_at(1, (uint64_t)trial * BYTES + i) & 0xBF;
            own[i] = (uint8_t)pace_random_at(2, (uint64_t)trial * BYTES + i) & 0xBF;
        }
        pace_ring_kernels_baseline.merge(expected, (pace_partial){expected, 2},
                                         (pace_partial){own, 1}, count, type, op);
        if (op == PACE_RING_MEAN && type >= PACE_RING_INT32) /* those travel in a wider type */
            continue;
        if (op == PACE_RING_MEAN)
            pace_ring_kernels_baseline.divide(expected, 3, count, type);
        kernels->merge_last(slot, 3, own, result, count, type, op);
        assert_memory_equal(result, expected, BYTES);
        memset(result, 0, BYTES);
        kernels->swap_out(result, slot, own, BYTES);
        assert_memory_equal(result, expected, BYTES);
        assert_memory_equal(slot, own, BYTES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_meets_many_others),
        cmocka_unit_test(the_wire_rounds_to_the_nearest_bf16),
        cmocka_unit_test(a_mean_of_the_largest_fp16_is_finite),
        cmocka_unit_test(fused_passes_equal_their_parts),
    };
    int failures = 0;
    for (pace_isa isa = PACE_ISA_BASELINE; isa <= pace_isa_best(); isa++) {
        kernels = pace_ring_kernels_for(isa);
        failures += cmocka_run_group_tests_name(pace_isa_name(isa), tests, NULL, NULL);
    }
    return failures;
}

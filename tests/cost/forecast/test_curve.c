/* Fitted times: against the laws themselves, and against measured sizes that were left out. */
#include "support/comparing.h"

#include "base/order.h"
#include "base/random.h"
#include "cost/forecast/curve.h"
#include "runs/compare/comparison.h"

#include <stdio.h>

enum { TPU_SIZES = 6, MAX_CASES = 256 };

static void amdahls_law_is_found_again(void **state) {
    (void)state;
    const pace_point points[] = {{2, 10 + 800 / 2.0}, {8, 10 + 800 / 8.0}, {32, 10 + 800 / 32.0}};
    const pace_curve curve = pace_curve_fit(points, 3);
    double margin = 0;
    for (int size = 64; size <= 4096; size *= 2) {
        const pace_interval time = pace_curve_at(&curve, size);
        assert_near(time.value, 10 + 800.0 / size, 1e-6);
        assert_true(time.most / time.value > margin);
        margin = time.most / time.value;
    }
    assert_near(pace_curve_at(&curve, 1).value, 810, 1e-6);
    assert_near(pace_curve_at(&curve, 16).value, 60, 1e-6);
    assert_near(pace_curve_at(&curve, 16).most, 60 * exp(1.645 * 0.1 * sqrt(0.5)), 1e-6);
}

static void a_time_that_turns_upward_goes_on_rising(void **state) {
    (void)state;
    const pace_point points[] = {{1, 100}, {4, 45}, {16, 46}, {64, 62}};
    const pace_curve curve = pace_curve_fit(points, 4);
    assert_true(pace_curve_at(&curve, 256).value > 62);
}

static void any_points_are_passed_through_and_bracketed(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        pace_point points[7];
        const int count = 3 + (int)(seed % 5);
        for (int i = 0; i < count; i++) {
            const double before = i ? points[i - 1].size : 1;
            points[i].size =
                ceil(before * (1.001 + 9 * pace_random_unit(pace_random_at(seed, 2 * i))));
            points[i].time = exp(10 * pace_random_unit(pace_random_at(seed, 2 * i + 1)) - 3);
        }
        const pace_curve curve = pace_curve_fit(points, count);
        for (int i = 0; i < count; i++)
            assert_near(pace_curve_at(&curve, points[i].size).value / points[i].time, 1, 1e-9);
        for (int size = 1; size < 1 << 24; size *= 3) {
            const pace_interval time = pace_curve_at(&curve, size);
            assert_true(time.least > 0 && time.least <= time.value);
            assert_true(time.value <= time.most && isfinite(time.most));
        }
    }
}

typedef struct verdicts {
    double errors[MAX_CASES], margins[MAX_CASES];
    int count, covered;
} verdicts;

/* Fits the sizes whose bits are set, and forecasts the others. */
static void judge(verdicts *all, const pace_scaling *scaling, unsigned kept) {
    pace_point points[TPU_SIZES];
    int count = 0;
    for (int i = 0; i < TPU_SIZES; i++)
        if (kept >> i & 1)
            points[count++] =
                (pace_point){scaling->points[i].size, scaling->points[i].row->seconds.value};
    const pace_curve curve = pace_curve_fit(points, count);
    for (int i = 0; i < TPU_SIZES; i++) {
        if (kept >> i & 1)
            continue;
        const double measured = scaling->points[i].row->seconds.value;
        const pace_interval time = pace_curve_at(&curve, scaling->points[i].size);
        assert_true(isfinite(time.value)); /* a median could pass over a NaN */
        all->margins[all->count] = time.most / time.value - 1;
        all->errors[all->count++] = fabs(time.value / measured - 1);
        all->covered += time.least <= measured && measured <= time.most;
    }
}

static double median_of(double *values, int count) {
    pace_sort_numbers(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static verdicts judge_fits_to(int sizes, const pace_comparison *comparison) {
    verdicts all = {0};
    for (int64_t i = 0; i < comparison->scaling_count; i++) {
        assert_int_equal(comparison->scalings[i].point_count, TPU_SIZES);
        for (unsigned kept = 0; kept < 1U << TPU_SIZES; kept++)
            if (__builtin_popcount(kept) == sizes)
                judge(&all, &comparison->scalings[i], kept);
    }
    const double error = median_of(all.errors, all.count);
    printf("from %d sizes: median error %.1f%%, worst %.1f%%; %d of %d in a range that reaches "
           "%.1f%% above\n",
           sizes, 100 * error, 100 * all.errors[all.count - 1], all.covered, all.count,
           100 * median_of(all.margins, all.count));
    return all;
}

static void tpu_sizes_that_are_left_out_are_forecast(void **state) {
    (void)state;
    const char *folder = public_data("mlperf/v0.6/Google");
    if (!folder)
        skip();
    pace_error error;
    pace_comparison *comparison = NULL;
    assert_ok(pace_compare(&comparison, LIST(folder), NULL, &error));
    verdicts one_out = judge_fits_to(5, comparison);
    assert_int_equal(one_out.count, 18);
    assert_true(median_of(one_out.errors, one_out.count) < 0.10);
    assert_true(median_of(one_out.margins, one_out.count) < 0.25); /* or it says nothing */
    for (int sizes = 5; sizes >= PACE_MIN_POINTS; sizes--) {
        const verdicts all = sizes == 5 ? one_out : judge_fits_to(sizes, comparison);
        assert_true(all.covered >= 0.8 * all.count);
    }
    pace_comparison_free(comparison);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amdahls_law_is_found_again),
        cmocka_unit_test(a_time_that_turns_upward_goes_on_rising),
        cmocka_unit_test(any_points_are_passed_through_and_bracketed),
        cmocka_unit_test(tpu_sizes_that_are_left_out_are_forecast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

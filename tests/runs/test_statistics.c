#include "support/support.h"

#include "base/random.h"
#include "runs/statistics.h"

static void student_t_is_as_in_the_tables(void **state) {
    (void)state;
    const struct {
        int64_t degrees;
        double t;
    } table[] = {{1, 12.7062}, {2, 4.3027},  {3, 3.1824},   {4, 2.7764},
                 {9, 2.2622},  {30, 2.0423}, {1000, 1.9623}};
    for (size_t i = 0; i < PACE_COUNT(table); i++)
        assert_near(pace_student_t95(table[i].degrees), table[i].t, 1e-4);
}

static void a_mean_has_the_textbook_margin(void **state) {
    (void)state;
    const double values[] = {9, 10, 11};
    const pace_estimate mean = pace_trimmed_mean(values, 3, 0);
    assert_near(mean.value, 10, 1e-12);
    assert_near(mean.margin, 4.3027 / sqrt(3) / 10, 1e-5);
    assert_near(pace_deviation(values, 3), 1, 1e-12);
    assert_true(isnan(pace_trimmed_mean(values, 1, 0).margin));
    const pace_estimate trimmed = pace_trimmed_mean((double[]){1, 9, 10, 11, INFINITY}, 5, 1);
    assert_near(trimmed.value, 10, 1e-12);
    assert_near(trimmed.margin, 4.3027 * sqrt(4.0 / 6) / 10, 1e-5);
}

static int rising(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

/* On simulated times round 100, with and without dropping. */
static void intervals_hold_the_truth_95_times_in_100(void **state) {
    (void)state;
    enum { TRIALS = 4000, RUNS = 10, TERMS = 12 };
    for (int64_t dropped = 0, draw = 0; dropped < 2; dropped++) {
        int held = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            double values[RUNS];
            for (int i = 0; i < RUNS; i++) {
                values[i] = 100 - TERMS / 2.0;
                for (int term = 0; term < TERMS; term++)
                    values[i] += (double)pace_random_at(7, draw++) / 0x1p64;
            }
            qsort(values, RUNS, sizeof *values, rising);
            const pace_estimate mean = pace_trimmed_mean(values, RUNS, dropped);
            held += fabs(log(mean.value / 100)) <= mean.margin;
        }
        assert_near((double)held / TRIALS, 0.95, 0.012);
    }
}

static void overlapping_intervals_are_too_close(void **state) {
    (void)state;
    assert_true(pace_ratio_of((pace_estimate){105, 0.03}, (pace_estimate){100, 0.02}).too_close);
    assert_false(pace_ratio_of((pace_estimate){106, 0.03}, (pace_estimate){100, 0.02}).too_close);
    const pace_ratio single = pace_ratio_of((pace_estimate){101, NAN}, (pace_estimate){100, 0.02});
    assert_true(single.too_close && isnan(single.estimate.margin));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_t_is_as_in_the_tables),
        cmocka_unit_test(a_mean_has_the_textbook_margin),
        cmocka_unit_test(intervals_hold_the_truth_95_times_in_100),
        cmocka_unit_test(overlapping_intervals_are_too_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

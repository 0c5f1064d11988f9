/* Telling why a job is slow from the meter's readings. */
#include "support/support.h"

#include "measure/bottleneck.h"

static void the_bottleneck_is_what_the_readings_show(void **state) {
    (void)state;
    static const struct {
        int64_t gpus; /* each as busy as the other */
        double busy, cores, busiest, runnable, blocked;
        const char *cause, *advice;
        int helps;
    } cases[] = {{1, 0.95, 1, 1, 1, 0.6, "accelerator", "a faster GPU would help", 1},
                 {1, 0.25, 7.5, 1, 1, 0, "cpu", "help little, and save at most 25%", 0},
                 {1, 0.625, 1.5, 1, 1, 0, "one_core", "would save at most 63%", -1},
                 {2, 0.375, 1, 1, 1, 0, "one_core", "unless these GPUs work in turn", -1},
                 {1, 0.25, 0.3, 0.2, 0.3, 0.7, "io", "faster storage", 0},
                 {1, 0.25, 0.3, 0.3, 1, 0, "contention", "other programs", 0},
                 {1, 0.25, 0.3, 0.3, 0.3, 0, "idle", "what it waits on", 0},
                 {1, 0.25, 4, 4, 1, 0, "", "at most 25%", 0},
                 {1, NAN, 1, 1, 1, 0, "", "", -1},
                 {0, NAN, 8, 8, 1, 0, "cpu", "only if", -1},
                 {0, NAN, 0.1, 0.1, 0.1, 0.9, "io", "a GPU would help little", 0}};
    static const pace_gpus machine = {.count = 2, .list = {{.id = "a"}, {.id = "b"}}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const double busy = cases[i].busy;
        const pace_load_window window = {{{10, 2, 2, 2, 2, 0}},
                                         {{50, 10, 2 + 8 * cases[i].cores, 2 + 8 * cases[i].busiest,
                                           2 + 8 * cases[i].runnable, 8 * cases[i].blocked},
                                          {8 * busy, 8 * busy}}};
        PACE_CLEANUP(pace_record_free)
        pace_record record = pace_record_new(PACE_KIND_MEASURE, PACE_RUN_PROJECTED);
        const pace_gpu_usage gpus[] = {{.id = "a"}, {.id = "b"}}; /* idle through start-up */
        record.gpus = gpus;
        record.gpu_count = cases[i].gpus;
        record.projection.present = true;
        record.projection.measured_seconds = 10;
        record.seconds.total = 1e9;
        pace_bottleneck_find(&record, &window, &machine, 8, false);
        assert_string_equal(pace_text_or_empty(record.bottleneck.cause), cases[i].cause);
        assert_contains(pace_text_or_empty(record.bottleneck.advice), cases[i].advice);
        assert_int_equal(record.bottleneck.faster_accelerator_helps, cases[i].helps);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_bottleneck_is_what_the_readings_show)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

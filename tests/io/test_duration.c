#include "support/support.h"

#include "io/duration.h"

static void reads_what_people_and_programs_write(void **state) {
    (void)state;
    static const struct {
        const char *text;
        char mark;
        double unit, seconds;
    } cases[] = {
        {"1172", '.', 1, 1172},
        {"1,172.5", '.', 1, 1172.5},
        {"19,5", ',', 60, 1170},
        {"19:32", '.', 1, 1172},
        {"102:25", '.', 60, 6145},
        {"19:32", '.', 3600, 70320},
        {"0:19:32,25", ',', 1, 1172.25},
        {"25:00:01", '.', 1, 90001},
        {"1h 5m", '.', 1, 3900},
        {"1H5M", '.', 1, 3900},
        {"19m32.500s", '.', 1, 1172.5},
        {"1 hour, 5 minutes", '.', 1, 3900},
        {"1,5 h", ',', 1, 5400},
        {"20 min.", '.', 3600, 1200},
        {"250ms", '.', 1, 0.25},
        {"PT1H5M", '.', 1, 3900},
        {"P1DT2S", '.', 1, 86402},
        {"2-01:05:00", '.', 1, 176700},
        {"2-01:05", '.', 1, 176700},
        {"2 days, 1:05:00", '.', 1, 176700},
        {"0 days 00:19:32", '.', 1, 1172},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        double seconds = 0;
        require(pace_duration_parse(pace_cell_of(cases[i].text), cases[i].mark, cases[i].unit,
                                    &seconds) &&
                    fabs(seconds - cases[i].seconds) < 1e-9,
                "\"%s\" gave %g", cases[i].text, seconds);
    }
}

static void refuses_what_is_no_length_of_time(void **state) {
    (void)state;
    static const char *const texts[] = {"",      "fast",  "-5",      "19:61",      "1:2:3:4",
                                        "1.5:3", "5m 1h", "1h 5",    "5 parsecs",  "19:32 PM",
                                        "P1M",   "1e999", "10-20 s", "2024-01-31", "1h 2:03"};
    for (size_t i = 0; i < PACE_COUNT(texts); i++) {
        double seconds = 0;
        require(!pace_duration_parse(pace_cell_of(texts[i]), '.', 1, &seconds), "\"%s\" gave %g",
                texts[i], seconds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_people_and_programs_write),
        cmocka_unit_test(refuses_what_is_no_length_of_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

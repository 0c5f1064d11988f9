#include "support/support.h"

#include "base/units.h"

static void each_kind_has_its_own_prefixes(void **state) {
    (void)state;
    static const struct {
        pace_unit_kind kind;
        const char *text;
        double value;
    } cases[] = {
        {PACE_UNIT_BANDWIDTH, "25Gbit/s", 3.125e9},
        {PACE_UNIT_BANDWIDTH, "100 gbps", 12.5e9},
        {PACE_UNIT_BANDWIDTH, "8Mb/s", 1e6},
        {PACE_UNIT_BANDWIDTH, "8MB/s", 8e6},
        {PACE_UNIT_BANDWIDTH, "1GiB/s", 0x1p30},
        {PACE_UNIT_BANDWIDTH, "8e3bit", 1000},
        {PACE_UNIT_LATENCY, "2ms", 2e-3},
        {PACE_UNIT_LATENCY, "1 µs", 1e-6},
        {PACE_UNIT_DATA, "102MB", 102e6},
        {PACE_UNIT_DATA, "1.5GiB", 0x1.8p30},
        {PACE_UNIT_DATA, "2tB", 2e12},
        {PACE_UNIT_MEMORY, "80GB", 80 * PACE_GIB},
        {PACE_UNIT_MEMORY, "80 GIB", 80 * PACE_GIB},
        {PACE_UNIT_MEMORY, "2 tb", 0x1p41},
        {PACE_UNIT_BUFFER, " 4", 4},
        {PACE_UNIT_BUFFER, "64k", 65536},
        {PACE_UNIT_BUFFER, "8MB", 0x1p23},
        {PACE_UNIT_BUFFER, ".5Mi", 0x1p19},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const double value = pace_quantity_parse(cases[i].kind, cases[i].text);
        require(value == cases[i].value, "\"%s\" gave %.17g", cases[i].text, value);
    }
}

static void refuses_what_is_no_quantity(void **state) {
    (void)state;
    static const char *const texts[] = {"",       "B",     "0B",  "-1kB", "infB", "nanB",
                                        "1e400B", "1,5MB", "1iB", "1KKB", "1MBx", "3 apples"};
    for (pace_unit_kind kind = 0; kind <= PACE_UNIT_BUFFER; kind++)
        for (size_t i = 0; i < PACE_COUNT(texts); i++)
            require(isnan(pace_quantity_parse(kind, texts[i])), "\"%s\" was accepted", texts[i]);
    assert_true(isnan(pace_quantity_parse(PACE_UNIT_BANDWIDTH, "25G")));
    assert_true(isnan(pace_quantity_parse(PACE_UNIT_DATA, "8Mb")));  /* bits, or bytes? */
    assert_true(isnan(pace_quantity_parse(PACE_UNIT_MEMORY, "1g"))); /* as in MIG's 1g.10gb */
    assert_true(isnan(pace_quantity_parse(PACE_UNIT_LATENCY, "1ks")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_its_own_prefixes),
        cmocka_unit_test(refuses_what_is_no_quantity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

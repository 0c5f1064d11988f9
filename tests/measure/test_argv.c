/* Naming a workload after its command. */
#include "support/support.h"

#include "measure/argv.h"

static void commands_are_named_by_their_script(void **state) {
    (void)state;
    const struct {
        const char *words[6], *name;
    } cases[] = {{{"python", "a/train.py", "--out=b.py"}, "train"},
                 {{"env", "A=1", "python3", "-m", "timeit"}, "timeit"},
                 {{"/bin/sh", "-c", "cd x && python 'fit.py' | tee log"}, "fit"},
                 {{"bash", "-c", "exec ./trainer -m 4"}, "trainer"}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        char name[32];
        pace_argv_name(name, sizeof name, cases[i].words);
        assert_string_equal(name, cases[i].name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(commands_are_named_by_their_script)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

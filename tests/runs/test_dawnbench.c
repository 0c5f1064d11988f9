#include "support/comparing.h"

static const pace_compare_options usual;

static const json_t *row_for(const char *hardware, const char *rows) {
    write_quoted("entry/e.json",
                 "{'author': 'a', 'model': 'm', 'hardware': '%s', 'costPerHour': 3}", hardware);
    write_quoted("entry/e.tsv", "epoch\thours\ttop1Accuracy\n%s", rows);
    return entry_of(compared(LIST("entry"), usual), "rows", "e", "dawnbench/CIFAR10");
}

static void takes_the_first_row_at_the_target(void **state) {
    (void)state;
    const json_t *row = row_for("x", "1\t0.5\t93.99\n2\t1\t94\n3\t1.5\t93\n4\t2\t95\n");
    assert_field(row, "seconds", 3600, 0);
    assert_field(row, "dollars", 3, 1e-12);
    assert_int_equal(count_of(compared(LIST("entry/e.tsv", "entry/e.json"), usual), "rows"), 1);
    assert_text(row_for("x", "1\t0.5\t93.99\n"), "status", "missed");
}

static void counts_chips_only_where_the_text_is_plain(void **state) {
    (void)state;
    static const struct {
        const char *hardware;
        double chips;
    } cases[] = {{"8 * V100 (AWS p3.16xlarge)", 8},
                 {"Tesla V100 * 8 GPU / 32 GB", 8},
                 {"4 p3.16xlarge (AWS)", 32},
                 {"Cloud - 4x GTX 1080 Ti", 4},
                 {"16 nodes with 8 V100", 0},
                 {"16 * 8 * V100", 0},
                 {"2x8 V100", 0},
                 {"V100 32 GB", 0},
                 {"1 V100 (p3.8xlarge)", 0},
                 {"4 ecs.gn6v (8 V100 each)", 0}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const double chips = pace_json_number_at(row_for(cases[i].hardware, "1\t1\t95\n"), "chips");
        require(cases[i].chips > 0 ? chips == cases[i].chips : isnan(chips), "%s: %g",
                cases[i].hardware, chips);
    }
}

static void gives_the_published_entries(void **state) {
    (void)state;
    if (!public_data("dawnbench"))
        skip();
    const json_t *report = compared(LIST(public_data("dawnbench")), usual);
    assert_int_equal(count_of(report, "rows"), 14);
    const json_t *page = entry_of(report, "rows", "davidcpage_resnet9_1v100-ec2_pytorch", NULL);
    const json_t *fast = entry_of(report, "rows", "fastai_resnet50_p3_16_machine_pytorch", NULL);
    assert_near(pace_json_number_at(page, "seconds") / 3600, 0.02057, 5e-6);
    assert_field(page, "dollars", 0.06, 5e-3);
    assert_near(pace_json_number_at(fast, "seconds") / 3600, 0.30144, 5e-6);
    assert_field(fast, "dollars", 118.07, 5e-3);
    assert_unknown(entry_of(report, "rows", "apple_resnet9_8v100_pytorch", NULL), "dollars");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_first_row_at_the_target),
        cmocka_unit_test(counts_chips_only_where_the_text_is_plain),
        cmocka_unit_test(gives_the_published_entries),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

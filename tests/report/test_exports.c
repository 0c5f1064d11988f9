/* Users' text stays text in every format. check_page.py tries the page in a browser. */
#include "support/comparing.h"

static const pace_compare_options usual;

static const char *const *odd_names(void) {
    static const char *const paths[] = {"odd.csv", NULL};
    write_text(paths[0], "workload,system,gpus,time\n"
                         "<b>w</b>,=SUM(A1),1,10\n"
                         "<b>w</b>,\"a|b, \"\"c\"\"\",2,5\n"
                         "<b>w</b>,[x](http://y) *z*,4,4\n"
                         "<b>w</b>,007,8,2.5\n"
                         "<b>w</b>,\x1b[31m红色,8,2\n");
    return paths;
}

static void assert_report(pace_format format, const char *const *present, const char *absent) {
    char *text = report_of(odd_names(), usual, format);
    for (; *present; present++)
        assert_contains(text, *present);
    require(!strstr(text, absent) && !strchr(text, '\x1b'), "%s", text);
    free(text);
}

static void csv_holds_no_formula(void **state) {
    (void)state;
    assert_report(PACE_FORMAT_CSV,
                  LIST(",\"'=SUM(A1)\",", ",\"a|b, \"\"c\"\"\",", ",\"'007\",", ",speedup_low,"),
                  ",=");
}

static void markdown_holds_no_markup(void **state) {
    (void)state;
    assert_report(PACE_FORMAT_MARKDOWN,
                  LIST("## \\<b\\>w", "| a\\|b", "\\[x\\](http\\://y) \\*z\\*"), "<b>");
}

static void the_page_holds_no_markup(void **state) {
    (void)state;
    assert_report(PACE_FORMAT_HTML, LIST("&#60;b&#62;w", "&#34;c&#34;", "Time against chips"),
                  "<b>");
}

static void columns_line_up_under_wide_characters(void **state) {
    (void)state;
    assert_report(PACE_FORMAT_TEXT,
                  LIST("\n  ?[31m红色          8 chips", "\n  007                8 chips"), " \n");
}

static void a_saved_report_replaces_no_input_and_is_not_read_again(void **state) {
    (void)state;
    pace_error error;
    write_text("saved/t.csv", "workload,system,time\nw,s,10\n");
    for (int round = 0; round < 2; round++) {
        pace_comparison *comparison = NULL;
        assert_ok(pace_compare(&comparison, LIST("saved"), NULL, &error));
        assert_fails(
            pace_comparison_save(comparison, PACE_FORMAT_CSV, "saved/../saved/t.csv", &error),
            PACE_ERROR_USAGE, "among the inputs");
        assert_ok(pace_comparison_save(comparison, PACE_FORMAT_CSV, "saved/out.csv", &error));
        assert_ok(pace_comparison_save(comparison, PACE_FORMAT_JSON, "saved/out.json", &error));
        assert_ok(pace_comparison_save(comparison, PACE_FORMAT_HTML, "saved/out.html", &error));
        pace_comparison_free(comparison);
    }
    assert_field(entry_of(compared(LIST("saved"), usual), "rows", "s", NULL), "runs", 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_holds_no_formula),
        cmocka_unit_test(markdown_holds_no_markup),
        cmocka_unit_test(the_page_holds_no_markup),
        cmocka_unit_test(columns_line_up_under_wide_characters),
        cmocka_unit_test(a_saved_report_replaces_no_input_and_is_not_read_again),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

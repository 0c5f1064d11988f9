/* Comparing run records, which are generated here. */
#include "support/comparing.h"

#include <stdio.h>

static const pace_compare_options usual;

/* What is left zero takes a usual value. `total` is always 100 seconds more than `to_target`. */
typedef struct run_form {
    const char *system, *status, *workload, *data, *settings, *more;
    double seconds, target, samples;
    int chips;
} run_form;

static void add_run(const char *folder, run_form run) {
    static int number;
    char path[128], target[32] = "null", to_target[32] = "null";
    snprintf(path, sizeof path, "%s/%d/run.json", folder, ++number);
    if (run.target > 0)
        snprintf(target, sizeof target, "%g", run.target);
    if (run.target > 0 && !run.status)
        snprintf(to_target, sizeof to_target, "%g", run.seconds);
    write_quoted(
        path,
        "{'format': 1, 'status': '%s', 'workload': {'name': '%s', 'data_sha256': '%s', "
        "'metric': 'ap', 'target': %s}, 'settings': {'seed': %d, %s}, 'system': {'name': "
        "'%s', 'chip': 'X', 'chips': %d, 'ranks': %d}, 'seconds': {'total': %g, 'to_target': %s}, "
        "'history': [{'seconds': 1, 'samples': %g, 'val': 0.5}], %s 'peak_bytes': null}",
        run.status       ? run.status
        : run.target > 0 ? "reached"
                         : "finished",
        run.workload ? run.workload : "w", run.data ? run.data : "aaaa", target, number,
        run.settings ? run.settings : "'batch': 200", run.system, run.chips ? run.chips : 1,
        run.chips ? run.chips : 1, run.seconds + (run.target > 0 ? 100 : 0), to_target,
        run.samples > 0 ? run.samples : 1000, run.more ? run.more : "");
}

static void add_repeats(const char *folder, run_form run, double step) {
    for (int i = -1; i <= 1; i++) {
        run_form repeat = run;
        repeat.seconds += i * step;
        add_run(folder, repeat);
    }
}

static void times_run_to_the_target_and_dollars_to_the_exit(void **state) {
    (void)state;
    add_repeats("clock",
                (run_form){"a", .seconds = 80, .target = 0.9, .chips = 4, .more = "'joules': 7,"},
                10);
    add_run("clock", (run_form){"b", .seconds = 20, .target = 0.9});
    write_text("prices.csv", "system,dollars_per_hour\na,40\n");
    const json_t *report = compared(
        LIST("clock", "clock"), (pace_compare_options){.reference = "a", .prices = "prices.csv"});
    const json_t *a = entry_of(report, "rows", "a", NULL), *b = entry_of(report, "rows", "b", NULL);
    assert_field(a, "runs", 3, 0);
    assert_field(a, "seconds", 80, 1e-12);
    assert_field(a, "seconds_sd", 10, 1e-12);
    assert_field(a, "chip_hours", 4 * 80 / 3600.0, 1e-12);
    assert_field(a, "dollars", 2, 1e-12);
    assert_field(a, "joules", 7, 0);
    assert_field(b, "speedup", 4, 0);
    assert_unknown(b, "dollars");
    assert_unknown(b, "joules");
}

static void unlike_work_stays_apart(void **state) {
    (void)state;
    const run_form runs[] = {
        {"a", .seconds = 1, .target = 0.9},
        {"b", .seconds = 2, .target = 0.95},
        {"c", .seconds = 3, .target = 0.9, .data = "bbbb"},
        {"d", .seconds = 4},
        {"e", .seconds = 5, .samples = 2000},
        {"f", .seconds = 6, .settings = "'heads': 4"},
    };
    for (size_t i = 0; i < PACE_COUNT(runs); i++)
        add_run("unlike", runs[i]);
    const json_t *report = compared(LIST("unlike"), (pace_compare_options){.reference = "a"});
    assert_int_equal(count_of(report, "workloads"), PACE_COUNT(runs));
    assert_int_equal(count_of(report, "summary"), 1);
    assert_unknown(entry_of(report, "rows", "b", "w (data aaaa, target 0.95)"), "speedup");
    report = compared(LIST("unlike"), (pace_compare_options){.reference = "a", .mix = true});
    assert_int_equal(count_of(report, "workloads"), 1);
    assert_int_equal(count_of(report, "summary"), PACE_COUNT(runs));
}

static void a_miss_never_wins(void **state) {
    (void)state;
    for (const char *const *workload = LIST("w", "x", "y"); *workload; workload++) {
        add_run("miss", (run_form){"steady", .workload = *workload, .seconds = 50, .target = 0.9});
        add_run("miss", (run_form){"lucky", .workload = *workload, .seconds = 5, .target = 0.9});
    }
    add_run("miss", (run_form){"lucky", "missed", .seconds = 1, .target = 0.9});
    add_run("miss", (run_form){"steady", "interrupted", .seconds = 1, .target = 0.9});
    const json_t *report = compared(LIST("miss"), usual);
    assert_unknown(entry_of(report, "rows", "lucky", "w"), "speedup");
    assert_unknown(entry_of(report, "rows", "lucky", "w"), "seconds");
    assert_field(entry_of(report, "rows", "steady", "w"), "rank", 1, 0);
    assert_field(entry_of(report, "rows", "steady", "w"), "seconds", 50, 0);
    assert_text(json_array_get(pace_json_at(report, "summary"), 0), "system", "steady");
    assert_contains(pace_json_text_at(report, "verdict"), "lucky has no time on w");
    report = compared(LIST("miss"), (pace_compare_options){.reference = "lucky"});
    assert_text(report, "verdict", "lucky has no time on w, and so cannot win.");
}

static void the_summary_is_a_geometric_mean_with_an_interval(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        const char *workload = i ? "x" : "w";
        add_repeats("mean", (run_form){"base", .workload = workload, .seconds = 100}, 1);
        add_repeats("mean", (run_form){"near", .workload = workload, .seconds = 99}, 1);
        add_repeats("mean", (run_form){"far", .workload = workload, .seconds = i ? 200 : 12.5},
                    i ? 2 : 0.125);
    }
    add_run("mean", (run_form){"far", .workload = "unshared", .seconds = 1});
    const json_t *report = compared(LIST("mean"), (pace_compare_options){.reference = "base"});
    const json_t *far = entry_of(report, "summary", "far", NULL);
    assert_field(far, "speedup", 2, 1e-12);
    assert_near(json_number_value(json_array_get(pace_json_at(far, "speedup_interval"), 1)),
                2 * exp(2 * 4.3027 * 0.01 / sqrt(3) / sqrt(2)), 1e-5);
    assert_true(json_is_false(pace_json_at(far, "too_close")));
    assert_true(json_is_true(pace_json_at(entry_of(report, "summary", "near", NULL), "too_close")));
    assert_contains(
        pace_json_text_at(json_array_get(pace_json_at(report, "workloads"), 1), "verdict"),
        "too close to call");
}

static void scaling_is_strong_or_weak(void **state) {
    (void)state;
    add_run("strong", (run_form){"one", .seconds = 100, .target = 0.9, .chips = 2,
                                 .settings = "'command': 'python t.py', 'batch': 200, 'gpus': 2"});
    add_run("strong",
            (run_form){"many", .seconds = 50, .target = 0.9, .chips = 8,
                       .settings = "'command': 'torchrun t.py', 'batch': 200, 'gpus': 8"});
    add_run("weak", (run_form){"s", .seconds = 10, .more = "'samples_per_second': 100,"});
    add_run("weak", (run_form){"s", .seconds = 11, .samples = 4000, .chips = 4,
                               .more = "'samples_per_second': 360,"});
    add_run("strong", (run_form){"other", .seconds = 1, .target = 0.9, .chips = 4,
                                 .settings = "'command': 'jax', 'batch': 200"});
    for (int weak = 0; weak < 2; weak++) {
        const json_t *report = compared(LIST(weak ? "weak" : "strong"), usual);
        assert_int_equal(count_of(report, "scaling"), 1);
        const json_t *scaling = json_array_get(pace_json_at(report, "scaling"), 0);
        const json_t *point = json_array_get(pace_json_at(scaling, "points"), 1);
        assert_text(scaling, "kind", weak ? "weak" : "strong");
        assert_field(point, "efficiency", weak ? 0.9 : 0.5, 1e-12);
        assert_field(point, "global_batch", weak ? 800 : 1600, 0);
    }
}

static void estimates_are_marked_and_never_pooled(void **state) {
    (void)state;
    add_run(
        "guess",
        (run_form){"s", .seconds = 10,
                   .more = "'joules': 5, 'estimated': ['joules'], 'warnings': ['it was hot'],"});
    add_run("guess", (run_form){"s", "projected", .seconds = 20});
    add_run("guess", (run_form){"s", "failed", .seconds = 1, .samples = 3});
    const json_t *report = compared(LIST("guess"), usual);
    assert_int_equal(count_of(report, "workloads"), 1);
    assert_field(entry_of(report, "rows", "s", NULL), "failed", 1, 0);
    char *text = report_of(LIST("guess"), usual, PACE_FORMAT_TEXT);
    assert_contains(text, "~20.0 s");
    assert_contains(text, "~5.00 J");
    assert_contains(text, "s on w: it was hot.");
    free(text);
}

static void filters_and_references_name_what_there_is(void **state) {
    (void)state;
    const char *const *table =
        LIST(write_text("f.csv", "workload,S1,S10,WS\nbert,1,2,3\nbert-large,4,5,6\ngpt,7,8,9\n"));
    const pace_compare_options some = {
        .reference = "WS", .workloads = LIST("bert,g*"), .systems = LIST("s1")};
    assert_int_equal(count_of(compared(table, some), "rows"), 4);
    assert_int_equal(
        count_of(compared(table, (pace_compare_options){.workloads = LIST("ber")}), "rows"), 6);
    assert_refused(table, (pace_compare_options){.systems = LIST("TPU")}, PACE_ERROR_USAGE,
                   "\"S1\", \"S10\"");
    assert_refused(table, (pace_compare_options){.reference = "TPU"}, PACE_ERROR_USAGE,
                   "is none of");
}

static void the_gate_holds_like_against_like(void **state) {
    (void)state;
    for (int later = 0; later < 2; later++) {
        add_run(later ? "new" : "old",
                (run_form){"box", .seconds = 100, .settings = "'batch': 10"});
        add_run(later ? "new" : "old", (run_form){"box", .seconds = later ? 11 : 10});
    }
    const char *const *both = LIST("before=old", "after=new");
    pace_compare_options gate = {.reference = "before", .gate = true, .slower_percent = 10};
    assert_true(json_is_true(pace_json_at(compared(both, gate), "gate.passed")));
    assert_refused(LIST("before=old"), gate, PACE_ERROR_USAGE, "nothing to judge");
    add_run("more", (run_form){"before", .workload = "gone", .seconds = 1});
    assert_refused(LIST("before=old", "after=new", "more"), gate, PACE_MISSED,
                   "after has no run of gone");
    add_run("crash", (run_form){"after", "failed", .seconds = 1});
    assert_refused(LIST("before=old", "after=new", "crash"), gate, PACE_MISSED,
                   "failed in 1 of 2 runs");
    write_text("none/.keep", "");
    assert_refused(LIST("before=old", "after=new", "none"), gate, PACE_MISSED, "could not be read");
    gate.slower_percent = 9;
    assert_refused(both, gate, PACE_MISSED,
                   "after, batch 200 takes 10.0% longer than before, batch 200");
}

static void stray_files_are_named_and_the_rest_compared(void **state) {
    (void)state;
    add_run("mixed", (run_form){"good", .seconds = 1});
    write_quoted("mixed/times.jsonl", "{'workload': 'w', 'system': 'a', 'time': 3}\n");
    write_quoted("mixed/package.json", "{'name': 'x'}");
    write_quoted("mixed/sacred/run.json", "{'status': 'COMPLETED'}");
    write_text("mixed/reviews.csv", "text,label\ntr\xe8s bien,1\n");
    write_text("mixed/metrics.csv", "step,loss\n");
    write_bytes("mixed/photo.png", "\x89PNG\r\n\x1a\n\0\0\0\0\1\2", 14);
    const json_t *report = compared(LIST("mixed/photo.png", "mixed"), usual);
    assert_int_equal(count_of(report, "rows"), 2);
    for (const char *const *part = LIST("package.json is no run record", "sacred/run.json",
                                        "reviews.csv", "metrics.csv", "photo.png");
         *part; part++)
        require(was_skipped(report, *part), "not named: %s", *part);
    assert_refused(LIST("mixed/reviews.csv", "mixed"), usual, PACE_ERROR_INPUT, "UTF-8");
    assert_refused(LIST("mixed", "absent"), usual, PACE_ERROR_INPUT, "cannot read absent");
}

static void results_that_cannot_be_read_stop_the_comparison(void **state) {
    (void)state;
    static const struct {
        const char *path, *contents, *cause;
    } cases[] = {
        {"lost/run.json", "{'format': 2, 'status': 'finished'}", "upgrade Paceline"},
        {"lost/run.json", "", "run.json"},
        {"lost/saved.json", "{'format': 1, 'status': 'fin", "is cut off"},
        {"lost/saved.json", "{'runs': [{'format': 1, 'status': 'finished'}]}", "lacks workload"},
        {"lost/trainer_state.json", "{'best_metric': nu", "trainer_state.json"},
        {"lost/bench.json", "{'results': [{'command': 'a', ", "is cut off"},
        {"lost/times.txt", "model,laptop,B\xfcro\nw,1:00,0:30\n", "--encoding windows-1252"},
        {"lost/times.csv", "workload,system,time\nw,'b,5\nw,c,4\n", "a quote opens a cell"},
        {"lost/times.csv", "workload,system,time\nw,b,5\nw,c,4\nw,d,soon\n", "\"soon\""},
        {"lost/times.csv", "workload,system,time,duration\nw,b,5,4\n", "--time-column"},
    };
    write_text("lost/good/good.csv", "workload,system,took\nw,a,10\n");
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        write_quoted(cases[i].path, "%s", cases[i].contents);
        assert_refused(LIST("lost"), usual, PACE_ERROR_INPUT, cases[i].cause);
        assert_refused(LIST(cases[i].path, "lost/good"), usual, PACE_ERROR_INPUT, cases[i].cause);
        assert_int_equal(remove(cases[i].path), 0);
    }
    write_text("lost/times.csv", "workload,system,time\nw,b,5\n");
    const pace_timings_options timings = {sizeof timings, .time = "took"};
    assert_refused(LIST("lost"), (pace_compare_options){.timings = &timings}, PACE_ERROR_INPUT,
                   "times.csv");
}

static void throughput_goes_with_the_mean_time(void **state) {
    (void)state;
    add_run("rates", (run_form){"a", .seconds = 10, .more = "'samples_per_second': 100,"});
    add_run("rates", (run_form){"a", .seconds = 40, .more = "'samples_per_second': 25,"});
    const json_t *row = entry_of(compared(LIST("rates"), usual), "rows", "a", NULL);
    assert_field(row, "seconds", 25, 1e-12);
    assert_field(row, "samples_per_second", 1000.0 / 25, 1e-9);
}

static void reads_a_stored_run_of_format_1(void **state) {
    (void)state;
    const json_t *report = compared(LIST(SOURCE_DIR "/tests/train/format-1"), usual);
    assert_field(entry_of(report, "rows", "AMD EPYC", "tgn/events"), "seconds", 0.03527265, 1e-8);
    assert_int_equal(count_of(report, "skipped"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_run_to_the_target_and_dollars_to_the_exit),
        cmocka_unit_test(unlike_work_stays_apart),
        cmocka_unit_test(a_miss_never_wins),
        cmocka_unit_test(the_summary_is_a_geometric_mean_with_an_interval),
        cmocka_unit_test(scaling_is_strong_or_weak),
        cmocka_unit_test(estimates_are_marked_and_never_pooled),
        cmocka_unit_test(filters_and_references_name_what_there_is),
        cmocka_unit_test(the_gate_holds_like_against_like),
        cmocka_unit_test(stray_files_are_named_and_the_rest_compared),
        cmocka_unit_test(results_that_cannot_be_read_stop_the_comparison),
        cmocka_unit_test(throughput_goes_with_the_mean_time),
        cmocka_unit_test(reads_a_stored_run_of_format_1),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

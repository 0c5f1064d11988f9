/* What `compare` takes as repeats and as the same work, and what it keeps apart. */
#include "support/comparing.h"

#include <stdio.h>

static const pace_compare_options usual;

/* Each text is JSON members, which replace the usual ones of that name. */
typedef struct run_form {
    double seconds;
    const char *machine, *system, *workload, *data, *settings, *more;
} run_form;

static const char *or_none(const char *members) {
    return members ? members : "'unused': null";
}

static void add_run(const char *folder, run_form run) {
    static int number;
    char path[128];
    snprintf(path, sizeof path, "%s/%d/run.json", folder, ++number);
    write_quoted(path,
                 "{'format': 1, 'status': 'finished', 'paceline': '0.1.0', 'samples': 900, "
                 "'workload': {'name': 'w', 'data_sha256': 'aaaa', 'metric': 'accuracy', %s}, "
                 "'settings': {'seed': %d, 'batch': 10, %s}, 'data': {'val_rows': 100, %s}, "
                 "'system': {'name': 'EPYC', 'chip': 'EPYC', 'chips': 1, 'threads': 2, %s}, "
                 "'machine': {'host': 'host-%d', 'processor': 'EPYC', 'cores': 2, "
                 "'memory_bytes': 8589934592, 'kernel': '6.%d', 'accelerators': [], %s}, "
                 "'seconds': {'total': %g}, %s}",
                 or_none(run.workload), number, or_none(run.settings), or_none(run.data),
                 or_none(run.system), number, number, or_none(run.machine), run.seconds,
                 or_none(run.more));
}

static const char large[] = "'cores': 64, 'memory_bytes': 274877906944";

static void machines_with_one_chip_are_no_repeats(void **state) {
    (void)state;
    static const struct {
        const char *machine, *usual, *other;
    } pairs[] = {
        {large, "EPYC, 2 cores", "EPYC, 64 cores"},
        {"'memory_bytes': 17179869184", "EPYC, 8.0 GiB of memory", "EPYC, 16.0 GiB of memory"},
        {"'accelerators': [{'name': 'T4'}, {'name': 'T4'}]", "EPYC, no accelerator",
         "EPYC, host with 2 × T4"},
        {"'model': 'm6a.large'", "EPYC", "EPYC, m6a.large"},
        {"'usable_cores': 1", "EPYC", "EPYC, usable_cores 1"},
    };
    write_text("p.csv", "system,dollars_per_hour\nEPYC,36\n");
    for (size_t i = 0; i < PACE_COUNT(pairs); i++) {
        const char folder[] = {'m', (char)('0' + i), 0};
        add_run(folder, (run_form){100});
        add_run(folder, (run_form){10, pairs[i].machine});
        const json_t *report = compared(LIST(folder), (pace_compare_options){.prices = "p.csv"});
        assert_field(entry_of(report, "rows", pairs[i].usual, "w"), "dollars", 1, 1e-12);
        assert_field(entry_of(report, "rows", pairs[i].other, "w"), "dollars", 0.1, 1e-12);
        assert_field(entry_of(report, "rows", pairs[i].other, "w"), "speedup", 10, 1e-12);
    }
    assert_refused(LIST("m0"), (pace_compare_options){.reference = "EPYC"}, PACE_ERROR_USAGE,
                   "\"EPYC, 64 cores\", \"EPYC, 2 cores\"");
}

static void like_hosts_are_repeats(void **state) {
    (void)state;
    add_run("like", (run_form){10, "'memory_bytes': 8589900000, 'accelerators': [{'name': 'A', "
                                   "'id': '1', 'memory_bytes': 1000}, {'name': 'B'}]"});
    add_run("like", (run_form){20, "'memory_bytes': 8700000000, 'accelerators': [{'name': 'B'}, "
                                   "{'name': 'A', 'id': '2', 'memory_bytes': 1010}]"});
    assert_field(entry_of(compared(LIST("like"), usual), "rows", "EPYC", "w"), "seconds", 15, 0);
}

static void a_copy_is_no_repeat(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++)
        add_run(i ? "backup" : "first",
                (run_form){i < 2 ? 10 : 40, "'host': 'h', 'kernel': '6'", .settings = "'seed': 0",
                           .more = "'ended': '2025-01-01T00:00:00Z'"});
    const json_t *row = entry_of(compared(LIST("first", "backup"), usual), "rows", "EPYC", "w");
    assert_field(row, "runs", 2, 0);
    assert_field(row, "seconds", 25, 0);
    assert_field(entry_of(compared(LIST("a=first", "b=backup"), usual), "rows", "b", "w"), "runs",
                 2, 0);
}

static void a_summary_takes_each_machine_alone(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        const char *workload = i ? "'name': 'x'" : NULL;
        add_run("sum", (run_form){40, .system = "'name': 'base'", .workload = workload});
        add_run("sum", (run_form){i ? 10 : 160, .workload = workload});
        add_run("sum", (run_form){i ? 20 : 5, large, .workload = workload});
    }
    const json_t *report = compared(LIST("sum"), (pace_compare_options){.reference = "base"});
    assert_field(entry_of(report, "summary", "EPYC, 2 cores", NULL), "speedup", 1, 1e-12);
    assert_field(entry_of(report, "summary", "EPYC, 64 cores", NULL), "speedup", 4, 1e-12);
}

static void other_software_and_batches_are_no_repeats(void **state) {
    (void)state;
    add_run("torch", (run_form){10, .system = "'framework': 'PyTorch 2.4.0'"});
    add_run("torch", (run_form){8, .system = "'framework': 'PyTorch 2.5.1'"});
    assert_field(entry_of(compared(LIST("torch"), usual), "rows", "EPYC, PyTorch 2.5.1", "w"),
                 "seconds", 8, 0);
    for (int measured = 0; measured < 2; measured++) {
        const char *folder = measured ? "measured" : "trained";
        add_run(folder, (run_form){10, .more = measured ? "'command': {}" : NULL});
        add_run(folder, (run_form){8, .more = measured ? "'paceline': '0.2.0', 'command': {}"
                                                       : "'paceline': '0.2.0'"});
        assert_int_equal(count_of(compared(LIST(folder), usual), "rows"), measured ? 1 : 2);
    }
    write_text("t.csv", "model,system,time,global_batch\nw,a,10,64\nw,a,4,512\n");
    assert_field(entry_of(compared(LIST("t.csv"), usual), "rows", "a, global_batch 512", "w"),
                 "seconds", 4, 0);
}

static void other_validation_sets_are_other_work(void **state) {
    (void)state;
    static const struct {
        run_form one, other;
        const char *name; /* of the other */
    } pairs[] = {
        {{1, .data = "'val_sha256': 'b'"}, {2, .data = "'val_sha256': 'c'"}, "w (val c)"},
        {{1}, {2, .data = "'val_sha256': 'c'"}, "w (val c)"},
        {{1, .data = "'val_fraction': 0.1"},
         {2, .data = "'val_fraction': 0.2"},
         "w (val_fraction 0.2)"},
        {{1, .data = "'columns': [1, 2]"}, {2, .data = "'columns': [1, 3]"}, "w (columns [1,3])"},
        {{1}, {2, .data = "'split_version': 2"}, "w (split_version 2)"},
        {{1, .data = "'nodes': 9", .settings = "'protocol': 'paceline'"},
         {2, .data = "'nodes': 9", .settings = "'protocol': 'dyglib'"},
         "w (protocol dyglib)"},
        {{1, .data = "'nodes': 9", .settings = "'label': false"},
         {2, .data = "'nodes': 9", .settings = "'label': true"},
         "w (label)"},
    };
    for (size_t i = 0; i < PACE_COUNT(pairs); i++) {
        const char folder[] = {'v', (char)('0' + i), 0};
        add_run(folder, pairs[i].one);
        add_run(folder, pairs[i].other);
        const json_t *report = compared(LIST(folder), usual);
        assert_int_equal(count_of(report, "workloads"), 2);
        assert_field(entry_of(report, "rows", "EPYC", pairs[i].name), "seconds", 2, 0);
    }
}

static void seeds_that_draw_the_split_are_repeats(void **state) {
    (void)state;
    add_run("seeds", (run_form){10, .data = "'val_fraction': 0.1, 'train_rows': 900"});
    add_run("seeds", (run_form){20,
                                .data = "'val_fraction': 0.1, 'train_rows': 898, 'val_rows': 102, "
                                        "'columns': [1, 2]",
                                .more = "'samples': 898"});
    add_run("seeds", (run_form){40, .data = "'val_fraction': 0.1, 'train_rows': 900",
                                .more = "'samples': 1800"});
    const json_t *report = compared(LIST("seeds"), usual);
    assert_field(entry_of(report, "rows", "EPYC", "w (900 samples)"), "seconds", 15, 0);
    assert_field(entry_of(report, "rows", "EPYC", "w (1,800 samples)"), "seconds", 40, 0);
}

static void a_loss_is_not_shown_as_an_accuracy(void **state) {
    (void)state;
    add_run("scores", (run_form){1, .more = "'quality': {'val': {'accuracy': 0.9}}"});
    add_run("scores", (run_form){2, .system = "'name': 'b'", .workload = "'metric': 'loss'",
                                 .more = "'quality': {'val': {'loss': 2.5}}"});
    const json_t *report = compared(LIST("scores"), usual);
    assert_field(entry_of(report, "rows", "EPYC", "w"), "quality", 0.9, 0);
    assert_unknown(entry_of(report, "rows", "b", "w"), "quality");
}

static void the_gate_holds_a_machine_against_its_like(void **state) {
    (void)state;
    const pace_compare_options gate = {.reference = "before", .gate = true, .slower_percent = 5};
    add_run("old", (run_form){100});
    add_run("old", (run_form){10, large});
    add_run("same", (run_form){101});
    assert_true(json_is_true(
        pace_json_at(compared(LIST("before=old", "after=same"), gate), "gate.passed")));
    add_run("slower", (run_form){80});
    add_run("slower", (run_form){12, large});
    assert_refused(LIST("before=old", "after=slower"), gate, PACE_MISSED,
                   "after, 64 cores takes 20.0% longer than before, 64 cores");
    add_run("elsewhere", (run_form){1, "'cores': 128"});
    assert_refused(LIST("before=old", "after=elsewhere"), gate, PACE_MISSED,
                   "after has no run of w on a machine like the reference's");
    add_run("apart", (run_form){1, .system = "'name': 'third'", .data = "'val_sha256': 'b'"});
    assert_refused(LIST("before=old", "after=same", "apart"), gate, PACE_MISSED,
                   "third has no run of w");
    add_run("same", (run_form){1, .workload = "'name': 'new'", .more = "'status': 'failed'"});
    assert_refused(LIST("before=old", "after=same"), gate, PACE_MISSED, "after failed on new");
}

static void the_gate_takes_the_nearest_settings(void **state) {
    (void)state;
    write_text("g.csv", "model,system,time,a,b,c\nw,old,10,1,1,1\nw,old,50,2,2,1\nw,old,90,1,3,2\n"
                        "w,new,95,2,3,2\nw,new,52,2,2,9\n");
    const json_t *report =
        compared(LIST("g.csv"),
                 (pace_compare_options){.reference = "old", .gate = true, .slower_percent = 5});
    assert_int_equal(count_of(report, "gate.failures"), 1);
    assert_contains(json_string_value(json_array_get(pace_json_at(report, "gate.failures"), 0)),
                    "5.56% longer than old, a 1, b 3, c 2");
}

static void unlike_rows_do_not_scale_along_one_line(void **state) {
    (void)state;
    add_run("hosts", (run_form){100});
    add_run("hosts", (run_form){50, .system = "'chips': 2"});
    add_run("hosts", (run_form){5, large, "'chips': 2"});
    write_text("s.csv", "model,system,gpu,gpus,time,precision\nw,a,X,1,90,\nw,a,X,1,100,fp32\n"
                        "w,a,X,2,50,fp32\nw,a,X,2,20,bf16\n");
    for (const char *const *path = LIST("hosts", "s.csv"); *path; path++) {
        const json_t *report = compared(LIST(*path), usual);
        assert_int_equal(count_of(report, "scaling"), 1);
        const json_t *scaling = json_array_get(pace_json_at(report, "scaling"), 0);
        assert_field(json_array_get(pace_json_at(scaling, "points"), 1), "efficiency", 1, 1e-12);
    }
}

static void a_score_meets_its_target_in_its_own_direction(void **state) {
    (void)state;
    for (const char *const *table =
             LIST("model,system,time,val_loss,target\nw,a,1,0.9,0.5\nw,b,2,0.4,0.5\n",
                  "model,system,time,metric,score,target\nw,a,1,WER,9,5\nw,b,2,WER,4,5\n",
                  "model;system;time;loss;target\nw;a;1;0.9;0.5\nw;b;2;0.4;0.5\n",
                  "model,system,time,loss,target\nw,a,1,NaN,0.5\nw,b,2,0.4,0.5\n",
                  "model,system,time,acc,target\nw,a,1,diverged,0.5\nw,b,2,0.6,0.5\n",
                  "model,system,time,wer,target\nw,a,1,9%,5%\nw,b,2,4.5 %,5%\n",
                  "model,system,time,acc,target\nw,a,1,80%,0.9\nw,b,2,90%,0.9\n",
                  "model,system,time,acc,target\nw,a,1,0.8,90%\nw,b,2,91,90%\n",
                  "model,system,time,dice,target\nw,a,1,0.4,0.5\nw,b,2,0.6,0.5\n",
                  "model,system,time,metric,acc,loss,target\nw,a,1,loss,9,9,5\nw,b,2,loss,1,4,5\n",
                  "model,system,time,quality,target,status\nw,a,1,9,5,missed\nw,b,2,4,5,ok\n");
         *table; table++) {
        const json_t *report = compared(LIST(write_text("t.csv", *table)), usual);
        assert_text(entry_of(report, "rows", "a", NULL), "status", "missed");
        assert_field(entry_of(report, "rows", "b", NULL), "rank", 1, 0);
    }
    write_text("t.csv", "model,system,time,metric,score,target\nw,a,1,crps,9,5\n");
    assert_refused(LIST("t.csv"), usual, PACE_ERROR_INPUT, "whether higher or lower is better");
    write_text("t.csv", "model,system,time,crps,target\nw,a,1,0.9,0.5\n");
    assert_refused(LIST("t.csv"), usual, PACE_ERROR_INPUT, "whether higher or lower is better");
    write_text("t.csv", "model,system,time,acc,target\nw,a,OOM,,0.5\nw,b,,,0.5\nw,c,1,,0.5\n");
    assert_refused(LIST("t.csv"), usual, PACE_ERROR_INPUT, "t.csv:4: column \"acc\"");
    write_text("t.csv", "model,system,time,loss,ppl,target\nw,a,1,2,7,5\n");
    assert_refused(LIST("t.csv"), usual, PACE_ERROR_INPUT, "could be for \"loss\" or for \"ppl\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machines_with_one_chip_are_no_repeats),
        cmocka_unit_test(like_hosts_are_repeats),
        cmocka_unit_test(a_copy_is_no_repeat),
        cmocka_unit_test(a_summary_takes_each_machine_alone),
        cmocka_unit_test(other_software_and_batches_are_no_repeats),
        cmocka_unit_test(other_validation_sets_are_other_work),
        cmocka_unit_test(seeds_that_draw_the_split_are_repeats),
        cmocka_unit_test(a_loss_is_not_shown_as_an_accuracy),
        cmocka_unit_test(the_gate_holds_a_machine_against_its_like),
        cmocka_unit_test(the_gate_takes_the_nearest_settings),
        cmocka_unit_test(unlike_rows_do_not_scale_along_one_line),
        cmocka_unit_test(a_score_meets_its_target_in_its_own_direction),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

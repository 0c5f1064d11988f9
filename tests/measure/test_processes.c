/* A command's tree of processes: its memory and time, its end, and the caller's own children. */
#include "measuring.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Programs and their libraries come on top of what the actor takes. */
static void assert_peak(double mebibytes) {
    if (getenv("QEMU_LD_PREFIX")) {
        print_message("skipped: the emulator's own memory is measured too\n");
        skip();
    }
    assert_near(number_at(run, "peak_bytes") / (1 << 20), mebibytes + 7, 9);
}

static void a_spike_between_two_looks_is_not_missed(void **state) {
    (void)state;
    assert_ok(measure(SHELL("\"$ACTOR\" rest 200 take 48 drop; true"), OPTIONS(0)));
    assert_peak(48);
}

static void processes_add_up_and_shared_pages_count_once(void **state) {
    (void)state;
    assert_ok(
        measure(WORDS(ACTOR, "take", "24", "fork", "3", "take", "8", "rest", "1500"), OPTIONS(0)));
    assert_peak(24 + 4 * 8);
}

static void pages_that_forks_copy_count_for_each(void **state) {
    (void)state;
    assert_ok(
        measure(WORDS(ACTOR, "take", "16", "fork", "3", "rewrite", "rest", "3000"), OPTIONS(0)));
    assert_peak(4 * 16);
}

static void processes_that_take_turns_do_not_add_up(void **state) {
    (void)state;
    assert_ok(measure(SHELL("\"$ACTOR\" take 32 rest 200 drop note first await second &"
                            "\"$ACTOR\" await first take 32 rest 200 note second; wait"),
                      OPTIONS(0)));
    assert_peak(32);
}

static void the_callers_own_memory_is_not_the_commands(void **state) {
    (void)state;
    const size_t size = 96 << 20;
    char *own = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(own, 1, size);
    assert_ok(measure(WORDS(ACTOR, "take", "8", "rest", "700"), OPTIONS(0)));
    munmap(own, size);
    assert_peak(8);
}

static void a_daemon_is_counted_and_ended_even_if_it_ignores_sigterm(void **state) {
    (void)state;
    need_adoption();
    assert_ok(measure(SHELL("\"$ACTOR\" leave tally signals burn 100 note daemon hang;"
                            "\"$ACTOR\" await daemon"),
                      OPTIONS(.grace = "0.3")));
    assert_int_equal(kill(noted_process("daemon"), 0), -1);
    assert_true(number_at(run, "seconds.cpu") >= 0.099);
    assert_contains(json_at("warnings"), "outlived the command, and were ended: 1");
}

static void the_callers_children_are_neither_reaped_nor_ended(void **state) {
    (void)state;
    pid_t children[2];
    for (int i = 0; i < 2; i++) {
        children[i] = fork();
        require(children[i] >= 0, "fork");
        if (children[i] == 0) {
            execl(ACTOR, ACTOR, "await", i == 0 ? "." : "end", NULL);
            _exit(1);
        }
    }
    assert_ok(measure(SHELL("\"$ACTOR\" say 1 hang & \"$ACTOR\" hang"),
                      OPTIONS(.metric = "(1)", .metric_name = "accuracy", .has_target = true,
                              .target = 1, .stop_at_target = true, .grace = "1")));
    write_text("end", "");
    for (int i = 0; i < 2; i++) {
        int status = -1;
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
    assert_int_equal(wait(NULL), -1);
}

static void a_caller_that_ignores_sigchld_still_learns_the_status(void **state) {
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    const pace_status status = measure(SHELL("exit 5"), OPTIONS(0));
    signal(SIGCHLD, SIG_DFL);
    assert_fails(status, PACE_ERROR_COMMAND, "status 5");
}

static bool until_started(void *context, const pace_progress *progress) {
    (void)context, (void)progress;
    return !pace_path_exists("started");
}

static void the_progress_callback_interrupts_all_runs(void **state) {
    (void)state;
    const pace_monitor monitor = {.progress = until_started};
    assert_fails(
        measure(WORDS(ACTOR, "note", "started", "hang"), OPTIONS(.runs = 5, .monitor = &monitor)),
        PACE_INTERRUPTED, "by the caller");
    assert_int_equal(json_array_size(field_at(run, "runs")), 1);
    assert_contains(json_at("runs"), "\"status\":\"interrupted\"");
}

static void a_killed_supervisor_takes_the_command_with_it(void **state) {
    (void)state;
    assert_fails(
        measure(SHELL("echo $$ >command; kill -KILL $PPID; exec \"$ACTOR\" hang"), OPTIONS(0)),
        PACE_ERROR_COMMAND, "signal 9");
    assert_ends(noted_process("command"));
    assert_string_equal(json_at("seconds.cpu"), "null");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MEASURING_TEST(a_spike_between_two_looks_is_not_missed),
        MEASURING_TEST(processes_add_up_and_shared_pages_count_once),
        MEASURING_TEST(pages_that_forks_copy_count_for_each),
        MEASURING_TEST(processes_that_take_turns_do_not_add_up),
        MEASURING_TEST(the_callers_own_memory_is_not_the_commands),
        MEASURING_TEST(a_daemon_is_counted_and_ended_even_if_it_ignores_sigterm),
        MEASURING_TEST(the_callers_children_are_neither_reaped_nor_ended),
        MEASURING_TEST(a_caller_that_ignores_sigchld_still_learns_the_status),
        MEASURING_TEST(the_progress_callback_interrupts_all_runs),
        MEASURING_TEST(a_killed_supervisor_takes_the_command_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

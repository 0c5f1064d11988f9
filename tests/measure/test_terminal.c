/* `paceline measure` as a shell's job on a terminal: its keys, and signals from elsewhere. */
#include "measuring.h"

#include "base/monitor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int keyboard;
static pid_t shell, job;

/* Runs the words as the foreground job of a new session, and exits as that does. A byte is added to
 * the file "stops" each time that the job stops. */
static _Noreturn void act_as_shell(const char *const *words) {
    setsid();
    const int terminal = open(ptsname(keyboard), O_RDWR);
    const int stops = open("stops", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const pid_t child = fork();
    if (child == 0) {
        setpgid(0, 0);
        signal(SIGTTOU, SIG_IGN);
        tcsetpgrp(terminal, getpid());
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL);
        for (int stream = 0; stream < 3; stream++)
            dup2(terminal, stream);
        execv(words[0], (char *const *)words);
        _exit(127);
    }
    int status = 0;
    while (waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status))
        if (write(stops, "S", 1) != 1)
            break;
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* The script notes its id in the file "ready" once it is. */
static pid_t start(const char *script) {
    keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    require(keyboard >= 0 && grantpt(keyboard) == 0 && unlockpt(keyboard) == 0, "no terminal");
    shell = fork();
    require(shell >= 0, "fork");
    if (shell == 0)
        act_as_shell(WORDS(PACELINE, "measure", "--alone", "--out", "out", "--grace", "1m", "sh",
                           "-c", script));
    const pid_t ready = noted_process("ready");
    job = tcgetpgrp(keyboard);
    require(job > 1 && getsid(job) == shell, "the job is not in the foreground");
    return ready;
}

static void type(const char *keys) {
    assert_int_equal(write(keyboard, keys, strlen(keys)), strlen(keys));
}

static void assert_exits(int expected) {
    int status = 0;
    assert_int_equal(waitpid(shell, &status, 0), shell);
    close(keyboard);
    assert_int_equal(WEXITSTATUS(status), expected);
    if (expected < 128)
        assert_ok(pace_run_read(&run, "out", &error));
}

static void await_bytes(const char *path, off_t count) {
    struct stat found;
    for (int rounds = 0; stat(path, &found) != 0 || found.st_size < count;)
        keep_waiting(&rounds);
}

static void assert_signals(const char *expected) {
    char *signals = read_bytes("signals", NULL);
    assert_string_equal(signals, expected);
    free(signals);
}

static void the_command_reads_the_keyboard(void **state) {
    (void)state;
    start("\"$ACTOR\" note ready; read -r a; read -r b </dev/tty; test $a$b = yesno -a -t 1");
    type("yes\nno\n");
    assert_exits(0);
}

static void ctrl_c_reaches_the_command_once_and_lets_it_finish(void **state) {
    (void)state;
    start("exec \"$ACTOR\" tally signals note ready await saved rest 300");
    type("\003");
    await_bytes("signals", 1);
    write_text("saved", "");
    assert_exits(1);
    assert_signals("I");
    assert_string_equal(text_at(run, "reason"), "interrupted by SIGINT");
    assert_near(number_at(run, "command.exit_status"), 0, 0);
}

static void ctrl_c_again_kills(void **state) {
    (void)state;
    start("exec \"$ACTOR\" tally signals note ready hang");
    for (int rounds = 0; !pace_path_exists("out/run.json"); keep_waiting(&rounds))
        if (rounds % 240 == 0)
            type("\003");
    assert_exits(1);
    assert_near(number_at(run, "command.signal"), SIGKILL, 0);
}

static void time_under_ctrl_z_is_left_out_and_marked(void **state) {
    (void)state;
    const double began = pace_clock();
    start("exec \"$ACTOR\" note ready await go");
    type("\032");
    await_bytes("stops", 1);
    usleep(500000);
    kill(-job, SIGCONT);
    write_text("go", "");
    assert_exits(0);
    const double suspended = number_at(run, "seconds.suspended");
    assert_true(suspended > 0);
    assert_true(number_at(run, "seconds.total") + suspended <= pace_clock() - began);
    assert_contains(json_at("estimated"), "seconds.total");
}

static void signals_to_the_meter_alone_are_passed_on(void **state) {
    (void)state;
    start("exec \"$ACTOR\" tally signals note ready await go");
    kill(job, SIGUSR1);
    await_bytes("signals", 1);
    kill(job, SIGTERM);
    await_bytes("signals", 2);
    write_text("go", "");
    assert_exits(1);
    assert_signals("UT");
    assert_string_equal(text_at(run, "reason"), "interrupted by SIGTERM");
}

static void a_hang_up_ends_the_whole_tree(void **state) {
    (void)state;
    need_adoption();
    const pid_t daemon = start("\"$ACTOR\" leave note ready hang; \"$ACTOR\" hang; true");
    kill(job, SIGHUP);
    assert_exits(1);
    assert_int_equal(kill(daemon, 0), -1);
    assert_string_equal(text_at(run, "reason"), "interrupted by SIGHUP");
}

static void nothing_outlives_a_sigkill_to_the_whole_job(void **state) {
    (void)state;
    need_adoption();
    const pid_t daemon = start("\"$ACTOR\" leave tally signals note ready hang; \"$ACTOR\" hang");
    kill(-job, SIGKILL);
    assert_exits(128 + SIGKILL);
    assert_ends(daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MEASURING_TEST(the_command_reads_the_keyboard),
        MEASURING_TEST(ctrl_c_reaches_the_command_once_and_lets_it_finish),
        MEASURING_TEST(ctrl_c_again_kills),
        MEASURING_TEST(time_under_ctrl_z_is_left_out_and_marked),
        MEASURING_TEST(signals_to_the_meter_alone_are_passed_on),
        MEASURING_TEST(a_hang_up_ends_the_whole_tree),
        MEASURING_TEST(nothing_outlives_a_sigkill_to_the_whole_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

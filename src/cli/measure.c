/* paceline measure */
#include "console.h"
#include "flags.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const char separator[] = "--versus";

static const int passed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

/* By number: what next_signal is to give, or 0. */
static atomic_int arrived[NSIG];

/* The kernel sends the terminal's keys to the whole process group, but a hang-up to one process. */
static void on_signal(int number, siginfo_t *origin, void *context) {
    (void)context;
    arrived[number] = origin->si_code == SI_KERNEL && number != SIGHUP ? -number : number;
}

static int next_signal(void *context) {
    (void)context;
    int number = 0;
    for (size_t i = 0; i < COUNT(passed_signals) && !number; i++)
        number = atomic_exchange(&arrived[passed_signals[i]], 0);
    return number;
}

/* What is ignored, as under nohup, stays so. */
static void catch_signals(void) {
    for (size_t i = 0; i < COUNT(passed_signals); i++) {
        struct sigaction action;
        if (sigaction(passed_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(passed_signals[i],
                      &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    }
}

typedef struct measure_request {
    pace_measure_options options;
    word_list words, names, sweeps;
    bool rising, falling, json, quiet;
} measure_request;

static bool read_request(measure_request *r, command_line line, int *exit_status) {
    pace_measure_options *o = &r->options;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Time to quality (MLPerf log lines need no flag)"},
        {FLAG_TEXT, "--metric", "REGEX", &o->metric, "its one group is a reading: 'accuracy ([0-9.]+)'"},
        {FLAG_TEXT, "--metric-name", "NAME", &o->metric_name, "in the record (quality)"},
        {FLAG_ANY_NUMBER, "--target", "X", &o->target, "time the first reading this good; fail without one"},
        {FLAG_SWITCH, "--rising", NULL, &r->rising, "higher is better (default for accuracy, F1 and the like)"},
        {FLAG_SWITCH, "--falling", NULL, &r->falling, "lower is better (default for a loss or an error)"},
        {FLAG_SWITCH, "--stop-at-target", NULL, &o->stop_at_target, "end the command there"},

        {FLAG_HEADING, .help = "Speed, and projecting a long job"},
        {FLAG_TEXT, "--progress", "REGEX", &o->progress, "its one group counts the work done: 'step (\\d+)'"},
        {FLAG_COUNT, "--total", "N", &o->total, "the whole work"},
        {FLAG_TEXT, "--unit", "NAME", &o->unit, "of the work (samples)"},
        {FLAG_TEXT, "--for", "TIME", &o->duration, "stop after this long, such as 10m, and project the rest"},

        {FLAG_HEADING, .help = "Several runs ({run} and {job} in a command number them)"},
        {FLAG_COUNT, "--runs", "N", &o->runs, "of each command and value, in turn (1)"},
        {FLAG_WHOLE, "--warmup", "N", &o->warmups, "runs before those, with no record (0)"},
        {FLAG_LIST, "--sweep", "NAME=A,B,...", &r->sweeps, "values for {NAME} in the command; may be repeated"},
        {FLAG_LIST, "--name", "NAME", &r->names, "a short one for each command, in their order"},
        {FLAG_COUNT, "--jobs", "N", &o->jobs, "run N copies at once, after one alone"},

        {FLAG_HEADING, .help = "System"},
        {FLAG_TEXT, "--system", "NAME", &o->system, "its name in the record (the chip)"},
        {FLAG_TEXT, "--chip", "NAME", &o->chip, "what does the work (the GPUs used, else the processor)"},
        {FLAG_COUNT, "--chips", "N", &o->chips, "how many do, over all hosts"},
        {FLAG_COUNT, "--chips-occupied", "N", &o->chips_occupied, "if the run holds more than it uses"},
        {FLAG_COUNT, "--hosts", "N", &o->hosts, "that the command spans"},
        {FLAG_TEXT, "--gpus", "LIST|all|none", &o->gpus, "by place or id (those it is seen to use)"},
        {FLAG_NUMBER, "--price", "DOLLARS_PER_HOUR", &o->price, "of all that the run occupies"},
        {FLAG_NUMBER, "--watts", "X", &o->watts, "of the same, to estimate energy without a counter"},
        {FLAG_SWITCH, "--alone", NULL, &o->alone, "under mpirun or srun, do not merge the ranks' records"},
        {FLAG_TEXT, "--wait", "TIME", &o->wait, "for a sign of life from another rank (60s)"},

        {FLAG_HEADING, .help = "The command"},
        {FLAG_CHOICE, "--output", "pass|stderr|none", &o->output, "where its output goes (pass; stderr with --json)"},
        {FLAG_SWITCH, "--pipes", NULL, &o->pipes, "give it pipes to write to, never pseudo-terminals"},
        {FLAG_TEXT, "--grace", "TIME", &o->grace, "between a signal to end and SIGKILL (10s)"},

        {FLAG_HEADING, .help = "Output"},
        {FLAG_TEXT, "--out", "DIR", &o->out, "the folder for the records (a new one under runs/)"},
        {FLAG_SWITCH, "--overwrite", NULL, &o->overwrite, "replace the records in it"},
        {FLAG_TEXT, "--workload", "NAME", &o->workload, "runs of one workload are compared (the script's name)"},
        {FLAG_SWITCH, "--json", NULL, &r->json, "print the records instead of a summary"},
        {FLAG_SWITCH, "--quiet", NULL, &r->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline measure",
        .operand = "COMMAND",
        .takes_rest = true,
        .about = "Runs any command, and records its time, memory and energy and when it reaches a "
                 "quality. Several\ncommands, with --versus between them, run in turn. No shell "
                 "reads a command's words.",
        .example =
            "paceline measure --metric 'accuracy ([0-9.]+)' --target 0.95 -- python train.py",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    if (!parse_flags_and_list(&form, line, &r->words, exit_status))
        return false;
    if (r->rising && r->falling)
        complain("choose one of --rising and --falling");
    o->direction = r->rising    ? PACE_DIRECTION_RISING
                   : r->falling ? PACE_DIRECTION_FALLING
                                : PACE_DIRECTION_AUTO;
    o->has_target = !isnan(o->target);
    o->names = r->names.words;
    o->sweeps = r->sweeps.words;
    if (r->json && o->output == PACE_OUTPUT_PASS)
        o->output = PACE_OUTPUT_STDERR;
    return !(r->rising && r->falling);
}

/* Cuts the words at each separator. Free the list with free(). */
static const char *const **split_commands(word_list list) {
    const char *const **commands = calloc(list.count + 2, sizeof *commands);
    if (!commands)
        return NULL;
    commands[0] = list.words;
    for (size_t i = 0, count = 1; i < list.count; i++) {
        if (strcmp(list.words[i], separator) == 0) {
            list.words[i] = NULL;
            commands[count++] = list.words + i + 1;
        }
    }
    return commands;
}

static int run_request(measure_request *request, const char *const *const *commands) {
    pace_measure_options *options = &request->options;
    console_state console;
    console_open(&console, request->quiet);
    catch_signals();
    if (options->output != PACE_OUTPUT_NONE || !options->progress)
        console.monitor.progress = NULL; /* the screen is the command's */
    options->monitor = &console.monitor;
    options->next_signal = next_signal;

    pace_run *run = NULL;
    pace_error error;
    const pace_status status = pace_measure(&run, commands, options, &error);
    int exit_status = console_close(&console, status, &error);
    if (run && !print_run(run, request->json))
        exit_status = EXIT_FAILED;
    pace_run_free(run);
    return exit_status;
}

int measure_command(command_line line) {
    measure_request request = {.options = {.size = sizeof request.options, .target = NAN}};
    int exit_status = EXIT_DONE;
    if (read_request(&request, line, &exit_status)) {
        const char *const **commands = split_commands(request.words);
        if (!commands)
            complain("out of memory");
        exit_status = commands ? run_request(&request, commands) : EXIT_FAILED;
        free(commands);
    }
    free(request.words.words);
    free(request.names.words);
    free(request.sweeps.words);
    return exit_status;
}

/* paceline bench */
#include "console.h"
#include "flags.h"

#include <stdio.h>
#include <string.h>

typedef struct bench_request {
    pace_bench_options options;
    bool full, list, json, quiet;
} bench_request;

static bool read_request(bench_request *r, command_line line, int *exit_status) {
    pace_bench_options *o = &r->options;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Workloads"},
        {FLAG_SWITCH, "--full", NULL, &r->full, "time to a stated quality on real data, by MLPerf's rule"},
        {FLAG_TEXT, "--suite", "NAME", &o->suite, "default, full, bert-models or tgn-sweep"},
        {FLAG_TEXT, "--only", "NAME,...", &o->only, "some of its workloads; * stands for any text"},
        {FLAG_SWITCH, "--list", NULL, &r->list, "show the suites and their workloads"},
        {FLAG_COUNT, "--runs", "N", &o->runs, "of each workload (3; 5 with --full)"},
        {FLAG_COUNT, "--jobs", "N", &o->jobs, "run N copies at once, after one alone"},

        {FLAG_HEADING, .help = "Hardware"},
        {FLAG_CHOICE, "--engine", "native|torch", &o->engine, "torch runs the PyTorch twins, for accelerators"},
        {FLAG_TEXT, "--device", "NAME", &o->device, "of the twins: cuda, cuda:N or cpu (cuda)"},
        {FLAG_TEXT, "--python", "PATH", &o->python, "that has the twins ($PACELINE_PYTHON, else python3)"},
        {FLAG_COUNT, "--threads", "N", &o->threads, "of a copy (its share of the cores)"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &o->precision, "auto is as in train, and bf16 on a GPU but for the TGN"},

        {FLAG_HEADING, .help = "Output"},
        {FLAG_TEXT, "--out", "DIR", &o->out, "the folder for the records (a new one under runs/)"},
        {FLAG_SWITCH, "--overwrite", NULL, &o->overwrite, "replace the records in it"},
        {FLAG_TEXT, "--system", "NAME", &o->system, "this machine's name in the records (its chip and cores)"},
        {FLAG_NUMBER, "--price", "DOLLARS_PER_HOUR", &o->price, "of all that the runs occupy"},
        {FLAG_SWITCH, "--json", NULL, &r->json, "print the scores and records instead of a summary"},
        {FLAG_SWITCH, "--quiet", NULL, &r->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline bench",
        .about = "Runs a fixed suite that checks its own results, and writes records for paceline "
                 "compare and\npaceline plan. The default one needs no download, and takes about "
                 "three minutes. Under mpirun or\nsrun it times the allreduce.",
        .example = "paceline bench --system laptop --out runs/laptop",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    const char *operand = NULL;
    if (!parse_flags(&form, line, &operand, exit_status))
        return false;
    if (r->full && o->suite && strcmp(o->suite, "full") != 0) {
        complain("--full is a suite; choose one of --full and --suite %s", o->suite);
        *exit_status = EXIT_USAGE;
        return false;
    }
    o->suite = r->full ? "full" : o->suite;
    return true;
}

int bench_machine(command_line line) {
    bench_request request = {.options.size = sizeof request.options};
    int exit_status = EXIT_DONE;
    if (!read_request(&request, line, &exit_status))
        return exit_status;

    console_state console;
    console_open_for_model(&console, request.quiet);
    request.options.monitor = &console.monitor;
    request.options.rank = console_rank();
    pace_bench_result *result = NULL;
    pace_error error;
    const pace_status status = request.list ? pace_bench_list(&result, &error)
                                            : pace_bench(&result, &request.options, &error);
    exit_status = console_close(&console, status, &error);
    if (result && puts(request.json ? pace_bench_json(result) : pace_bench_summary(result)) < 0)
        exit_status = EXIT_FAILED;
    fflush(stdout); /* the launcher may end this rank as soon as MPI has been finalised */
    pace_bench_free(result);
    return exit_status;
}

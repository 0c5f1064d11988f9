/* paceline compare */
#include "console.h"
#include "flags.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMATS = PACE_FORMAT_HTML + 1 };

typedef struct compare_request {
    word_list paths, workloads, systems;
    pace_compare_options options;
    pace_timings_options timings;
    const char *files[FORMATS]; /* where each format goes; "-" is standard output */
    bool quiet;
} compare_request;

/* Standard output takes one format: the tables, unless another is sent there. */
static bool settle_output(compare_request *request, bool json) {
    int printed = json;
    for (int format = 0; format < FORMATS; format++)
        printed += request->files[format] && strcmp(request->files[format], "-") == 0;
    if (printed > 1)
        complain("only one format can go to standard output; give the others a file");
    if (json || printed == 0)
        request->files[json ? PACE_FORMAT_JSON : PACE_FORMAT_TEXT] = "-";
    return printed <= 1;
}

static bool read_request(compare_request *r, command_line line, int *exit_status) {
    double percent = NAN;
    bool json = false;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Comparing"},
        {FLAG_TEXT, "--reference", "SYSTEM", &r->options.reference, "speed-ups are over this system, or this row"},
        {FLAG_TEXT, "--prices", "FILE", &r->options.prices, "a table with system and dollars_per_hour"},
        {FLAG_LIST, "--workload", "PATTERN", &r->workloads, "only these: a name, a part or a glob; repeatable"},
        {FLAG_LIST, "--system", "PATTERN", &r->systems, "likewise; also matches chips and submitters"},
        {FLAG_SWITCH, "--mix", NULL, &r->options.mix, "rank unlike work of one name together"},
        {FLAG_NUMBER_OR_OFF, "--fail-slower", "PERCENT", &percent, "fail if any is this much slower than the reference"},

        {FLAG_HEADING, .help = "Tables of times (default: found by name and content)"},
        {FLAG_TEXT, "--workload-column", "COL", &r->timings.workload, "by header, or by number from 1"},
        {FLAG_TEXT, "--system-column", "COL", &r->timings.system, "likewise"},
        {FLAG_TEXT, "--time-column", "COL", &r->timings.time, "likewise"},
        {FLAG_TEXT, "--time-unit", "UNIT", &r->timings.time_unit, "of plain numbers: ms, s, min, h or days"},
        {FLAG_TEXT, "--decimal", "point|comma", &r->timings.decimal, "the mark in numbers such as 1,234"},

        {FLAG_HEADING, .help = "Output (FILE may be - for standard output)"},
        {FLAG_TEXT, "--html", "FILE", &r->files[PACE_FORMAT_HTML], "one page with tables and charts"},
        {FLAG_TEXT, "--csv", "FILE", &r->files[PACE_FORMAT_CSV], "the rows"},
        {FLAG_TEXT, "--markdown", "FILE", &r->files[PACE_FORMAT_MARKDOWN], "the tables"},
        {FLAG_SWITCH, "--json", NULL, &json, "print JSON instead of tables"},
        {FLAG_SWITCH, "--quiet", NULL, &r->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline compare",
        .operand = "PATH...",
        .about = "Compares systems in time, energy and dollars. A PATH is a run folder, an MLPerf "
                 "result tree, a\nDAWNBench entry, a table of workload, system and time, or a "
                 "folder of any of these.\nNAME=PATH names the system there.",
        .example =
            "paceline compare runs/ --reference laptop --prices prices.csv --html report.html",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    if (!parse_flags_and_list(&form, line, &r->paths, exit_status))
        return false;
    r->options.workloads = r->workloads.words;
    r->options.systems = r->systems.words;
    r->options.gate = !isnan(percent);
    r->options.slower_percent = fmax(0, percent);
    return settle_output(r, json);
}

static pace_status write_reports(const compare_request *request, const pace_comparison *comparison,
                                 const pace_monitor *monitor, pace_error *error) {
    pace_status status = PACE_OK;
    for (pace_format format = 0; (int)format < FORMATS && status == PACE_OK; format++) {
        const char *path = request->files[format];
        char *text = NULL, line[256];
        if (path && strcmp(path, "-") == 0) {
            status = pace_comparison_text(&text, comparison, format, error);
            fputs(text ? text : "", stdout);
            fflush(stdout);
            pace_text_free(text);
        } else if (path) {
            status = pace_comparison_save(comparison, format, path, error);
            snprintf(line, sizeof line, "wrote %s", path);
            if (status == PACE_OK && monitor->note)
                monitor->note(monitor->context, line);
        }
    }
    return status;
}

static int run_request(const compare_request *request) {
    console_state console;
    console_open(&console, request->quiet);
    pace_compare_options options = request->options;
    options.monitor = &console.monitor;
    pace_comparison *comparison = NULL;
    pace_error error, write_error;
    const pace_status status = pace_compare(&comparison, request->paths.words, &options, &error);
    console_close(&console, PACE_OK, NULL);
    const pace_status written =
        comparison ? write_reports(request, comparison, &console.monitor, &write_error) : PACE_OK;
    pace_comparison_free(comparison);
    const int write_exit = console_close(&console, written, &write_error);
    const int compare_exit = console_close(&console, status, &error);
    return compare_exit != EXIT_DONE ? compare_exit : write_exit;
}

int compare_results(command_line line) {
    compare_request request = {
        .options = {.size = sizeof request.options, .timings = &request.timings},
        .timings.size = sizeof request.timings};
    int exit_status = EXIT_DONE;
    if (read_request(&request, line, &exit_status))
        exit_status = run_request(&request);
    free(request.paths.words);
    free(request.workloads.words);
    free(request.systems.words);
    return exit_status;
}

/* paceline compare */
#include "compare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Standard output takes one format: the tables, unless another is sent there. */
static bool settle_output(compare_request *request) {
    const bool json = request->json;
    int printed = json;
    for (int format = 0; format < FORMATS; format++)
        printed += request->files[format] && strcmp(request->files[format], "-") == 0;
    if (printed > 1)
        complain("only one format can go to standard output; give the others a file");
    if (json || printed == 0)
        request->files[json ? PACE_FORMAT_JSON : PACE_FORMAT_TEXT] = "-";
    return printed <= 1;
}

static bool check_files(const compare_request *request, int *exit_status) {
    for (pace_format format = 0; (int)format < FORMATS; format++) {
        const char *path = request->files[format];
        pace_error error;
        const pace_status status =
            path ? pace_comparison_export(NULL, format, path, request->overwrite, &error) : PACE_OK;
        if (status != PACE_OK) {
            *exit_status = console_close(&(console_state){0}, status, &error);
            return false;
        }
        for (int other = 0; path && other < (int)format; other++) {
            if (request->files[other] && strcmp(request->files[other], path) == 0) {
                complain("%s is named for two formats; give each a file of its own", path);
                return false;
            }
        }
    }
    return true;
}

bool read_compare_request(compare_request *request, const command_form *form, command_line line,
                          int *exit_status) {
    if (!parse_flags_and_list(form, line, &request->paths, exit_status))
        return false;
    request->options.size = sizeof request->options;
    request->timings.size = sizeof request->timings;
    request->options.timings = &request->timings;
    request->options.workloads = request->workloads.words;
    request->options.systems = request->systems.words;
    return settle_output(request) && check_files(request, exit_status);
}

void free_compare_request(compare_request *request) {
    free(request->paths.words);
    free(request->workloads.words);
    free(request->systems.words);
}

static bool read_request(compare_request *r, command_line line, int *exit_status) {
    double percent = NAN;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Comparing"},
        {FLAG_TEXT, "--reference", "SYSTEM", &r->options.reference, "speed-ups are over this system, or this row"},
        {FLAG_TEXT, "--prices", "FILE", &r->options.prices, "a table with system and dollars_per_hour"},
        FILTER_FLAGS(r),
        {FLAG_NUMBER_OR_OFF, "--fail-slower", "PERCENT", &percent, "fail if any is this much slower than the reference"},
        TIMINGS_FLAGS(r),
        OUTPUT_FLAGS(r),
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
    if (!read_compare_request(r, &form, line, exit_status))
        return false;
    r->options.gate = !isnan(percent);
    r->options.slower_percent = fmax(0, percent);
    return true;
}

static pace_status write_reports(const compare_request *request, report_source from,
                                 const pace_monitor *monitor, pace_error *error) {
    pace_status status = PACE_OK;
    for (pace_format format = 0; (int)format < FORMATS && status == PACE_OK; format++) {
        const char *path = request->files[format];
        char *text = NULL, line[256];
        if (path && strcmp(path, "-") == 0) {
            status = from.plan ? pace_plan_text(&text, from.plan, format, error)
                               : pace_comparison_text(&text, from.comparison, format, error);
            fputs(text ? text : "", stdout);
            fflush(stdout);
            pace_text_free(text);
        } else if (path) {
            status = from.plan
                         ? pace_plan_export(from.plan, format, path, request->overwrite, error)
                         : pace_comparison_export(from.comparison, format, path, request->overwrite,
                                                  error);
            snprintf(line, sizeof line, "wrote %s", path);
            if (status == PACE_OK && monitor->note)
                monitor->note(monitor->context, line);
        }
    }
    return status;
}

int report_and_close(const compare_request *request, report_source from, console_state *console,
                     pace_status status, const pace_error *error) {
    pace_error write_error;
    console_close(console, PACE_OK, NULL);
    const pace_status written = from.comparison || from.plan
                                    ? write_reports(request, from, &console->monitor, &write_error)
                                    : PACE_OK;
    const int write_exit = console_close(console, written, &write_error);
    const int call_exit = console_close(console, status, error);
    return call_exit != EXIT_DONE ? call_exit : write_exit;
}

static int run_request(const compare_request *request) {
    console_state console;
    console_open(&console, request->quiet);
    pace_compare_options options = request->options;
    options.monitor = &console.monitor;
    pace_comparison *comparison = NULL;
    pace_error error;
    const pace_status status = pace_compare(&comparison, request->paths.words, &options, &error);
    const int exit_status =
        report_and_close(request, (report_source){comparison}, &console, status, &error);
    pace_comparison_free(comparison);
    return exit_status;
}

int compare_results(command_line line) {
    compare_request request = {0};
    int exit_status = EXIT_DONE;
    if (read_request(&request, line, &exit_status))
        exit_status = run_request(&request);
    free_compare_request(&request);
    return exit_status;
}

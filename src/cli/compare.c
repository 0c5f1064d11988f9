/* paceline compare */
#include "compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Standard output takes one format: the tables, unless another is sent there. */
static bool choose_printed_format(compare_request *request, bool json) {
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
            *exit_status = console_finish(status, &error);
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

bool parse_compare_command(command_line *line, command_help help, compare_request *request) {
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Tables of times (default: found by name and content)"},
        {FLAG_TEXT, "--workload-column", "COL", &request->timings.workload, "by header, or by number from 1"},
        {FLAG_TEXT, "--system-column", "COL", &request->timings.system, "likewise"},
        {FLAG_TEXT, "--time-column", "COL", &request->timings.time, "likewise"},
        {FLAG_TEXT, "--time-unit", "UNIT", &request->timings.time_unit, "of plain numbers: ms, s, min, h or days"},
        {FLAG_TEXT, "--decimal", "point|comma", &request->timings.decimal, "the mark in numbers such as 1,234"},

        {FLAG_HEADING, .help = "Output (FILE may be - for standard output)"},
        {FLAG_TEXT, "--html", "FILE", &request->files[PACE_FORMAT_HTML], "one page with tables and charts"},
        {FLAG_TEXT, "--csv", "FILE", &request->files[PACE_FORMAT_CSV], "the rows"},
        {FLAG_TEXT, "--markdown", "FILE", &request->files[PACE_FORMAT_MARKDOWN], "the tables"},
        {FLAG_SWITCH, "--overwrite", NULL, &request->overwrite, "replace FILE even if it is no earlier report"},
        {FLAG_SWITCH, "--json", NULL, &line->json, "print JSON instead of tables"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    if (!parse_command_line(line, help) || !choose_printed_format(request, line->json) ||
        !check_files(request, &line->exit_status))
        return false;
    request->options.size = sizeof request->options;
    request->timings.size = sizeof request->timings;
    request->options.timings = &request->timings;
    request->options.monitor = console_open(line->quiet);
    return true;
}

static pace_status write_report(const compare_request *request, const pace_comparison *comparison,
                                const pace_plan *plan, pace_format format, pace_error *error) {
    const char *path = request->files[format];
    char *text = NULL;
    pace_status status = PACE_OK;
    if (strcmp(path, "-") == 0) {
        status = plan ? pace_plan_text(&text, plan, format, error)
                      : pace_comparison_text(&text, comparison, format, error);
        fputs(text ? text : "", stdout);
        fflush(stdout);
        pace_text_free(text);
        return status;
    }
    status = plan ? pace_plan_export(plan, format, path, request->overwrite, error)
                  : pace_comparison_export(comparison, format, path, request->overwrite, error);
    if (status == PACE_OK && request->options.monitor->note)
        fprintf(stderr, "wrote %s\n", path);
    return status;
}

int finish_with_reports(const compare_request *request, const pace_comparison *comparison,
                        const pace_plan *plan, pace_status status, const pace_error *error) {
    pace_error write_error;
    pace_status written = PACE_OK;
    console_clear_bar();
    for (pace_format format = 0; (int)format < FORMATS && written == PACE_OK; format++)
        if (request->files[format] && (comparison || plan))
            written = write_report(request, comparison, plan, format, &write_error);
    const int write_exit = console_finish(written, &write_error);
    const int call_exit = console_finish(status, error);
    return call_exit != EXIT_DONE ? call_exit : write_exit;
}

int compare_results(command_line *line) {
    compare_request request = {0};
    double percent = NAN;
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Comparing"},
        {FLAG_TEXT, "--reference", "SYSTEM", &request.options.reference, "speed-ups are over this system, or this row"},
        {FLAG_TEXT, "--prices", "FILE", &request.options.prices, "a table with system and dollars_per_hour"},
        FILTER_FLAGS(&request),
        {FLAG_NUMBER_OR_OFF, "--fail-slower", "PERCENT", &percent, "fail if any is this much slower than the reference"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "PATH...",
        .about = "Compares systems in time, energy and dollars. A PATH is a run folder, an MLPerf "
                 "result tree, a\nDAWNBench entry, a table of workload, system and time, or a "
                 "folder of any of these.\nNAME=PATH names the system there.",
        .example =
            "paceline compare runs/ --reference laptop --prices prices.csv --html report.html",
    };
    if (!parse_compare_command(line, help, &request))
        return line->exit_status;
    request.options.gate = !isnan(percent);
    request.options.slower_percent = fmax(0, percent);
    pace_comparison *comparison = NULL;
    pace_error error;
    const pace_status status = pace_compare(&comparison, line->operands, &request.options, &error);
    const int exit_status = finish_with_reports(&request, comparison, NULL, status, &error);
    pace_comparison_free(comparison);
    return exit_status;
}

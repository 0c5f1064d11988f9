/* What compare and plan share: the flags that say what to read and where to write, and the writing.
 */
#ifndef PACE_CLI_COMPARE_H
#define PACE_CLI_COMPARE_H

#include "console.h"
#include "flags.h"

enum { FORMATS = PACE_FORMAT_HTML + 1 };

/* Start it zeroed. */
typedef struct compare_request {
    word_list paths, workloads, systems;
    pace_compare_options options;
    pace_timings_options timings;
    const char *files[FORMATS]; /* where each format goes; "-" is standard output */
    bool overwrite, json, quiet;
} compare_request;

/* clang-format off */
#define FILTER_FLAGS(r) \
    {FLAG_LIST, "--workload", "PATTERN", &(r)->workloads, "only these: a name, a part or a glob; repeatable"}, \
    {FLAG_LIST, "--system", "PATTERN", &(r)->systems, "likewise; also matches chips and submitters"}, \
    {FLAG_SWITCH, "--mix", NULL, &(r)->options.mix, "rank unlike work of one name together"}

#define TIMINGS_FLAGS(r) \
    {FLAG_HEADING, .help = "Tables of times (default: found by name and content)"}, \
    {FLAG_TEXT, "--workload-column", "COL", &(r)->timings.workload, "by header, or by number from 1"}, \
    {FLAG_TEXT, "--system-column", "COL", &(r)->timings.system, "likewise"}, \
    {FLAG_TEXT, "--time-column", "COL", &(r)->timings.time, "likewise"}, \
    {FLAG_TEXT, "--time-unit", "UNIT", &(r)->timings.time_unit, "of plain numbers: ms, s, min, h or days"}, \
    {FLAG_TEXT, "--decimal", "point|comma", &(r)->timings.decimal, "the mark in numbers such as 1,234"}

#define OUTPUT_FLAGS(r) \
    {FLAG_HEADING, .help = "Output (FILE may be - for standard output)"}, \
    {FLAG_TEXT, "--html", "FILE", &(r)->files[PACE_FORMAT_HTML], "one page with tables and charts"}, \
    {FLAG_TEXT, "--csv", "FILE", &(r)->files[PACE_FORMAT_CSV], "the rows"}, \
    {FLAG_TEXT, "--markdown", "FILE", &(r)->files[PACE_FORMAT_MARKDOWN], "the tables"}, \
    {FLAG_SWITCH, "--overwrite", NULL, &(r)->overwrite, "replace FILE even if it is no earlier report"}, \
    {FLAG_SWITCH, "--json", NULL, &(r)->json, "print JSON instead of tables"}, \
    {FLAG_SWITCH, "--quiet", NULL, &(r)->quiet, "print no notes or progress"}
/* clang-format on */

/* As parse_flags, for a form with those flags. Free the request whatever it gives. */
bool read_compare_request(compare_request *request, const command_form *form, command_line line,
                          int *exit_status);
void free_compare_request(compare_request *request);

/* One of them, or neither after a failure. */
typedef struct report_source {
    const pace_comparison *comparison;
    const pace_plan *plan;
} report_source;

/* Writes each format that was asked for, and turns the call's outcome into an exit status. */
int report_and_close(const compare_request *request, report_source from, console_state *console,
                     pace_status status, const pace_error *error);

#endif

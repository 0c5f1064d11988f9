/* What compare and plan share: the flags that choose the inputs and outputs, and the writing. */
#ifndef PACE_CLI_COMPARE_H
#define PACE_CLI_COMPARE_H

#include "commands.h"

enum { FORMATS = PACE_FORMAT_HTML + 1 };

/* Start it zeroed. */
typedef struct compare_request {
    pace_compare_options options;
    pace_timings_options timings;
    const char *files[FORMATS]; /* where each format goes; "-" is standard output */
    bool overwrite;
} compare_request;

/* clang-format off */
#define FILTER_FLAGS(r) \
    {FLAG_LIST, "--workload", "PATTERN", &(r)->options.workloads, "only these: a name, a part or a glob; repeatable"}, \
    {FLAG_LIST, "--system", "PATTERN", &(r)->options.systems, "likewise; also matches chips and submitters"}, \
    {FLAG_SWITCH, "--mix", NULL, &(r)->options.mix, "rank unlike work of one name together"}
/* clang-format on */

/* Adds the flags for tables of times and for output, parses, checks the output files, and opens the
 * console. */
bool parse_compare_command(command_line *line, command_help help, compare_request *request);

/* Writes each format that was asked for, of whichever of the two is not NULL, and then turns the
 * call's outcome into an exit status. */
int finish_with_reports(const compare_request *request, const pace_comparison *comparison,
                        const pace_plan *plan, pace_status status, const pace_error *error);

#endif

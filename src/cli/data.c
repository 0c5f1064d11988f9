/* paceline data generate events */
#include "console.h"
#include "flags.h"

#include <string.h>

int generate_events(command_line line) {
    pace_generate_options options = {.size = sizeof options};
    const char *operand = NULL, *out = NULL;
    bool quiet = false;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_COUNT, "--events", "N", &options.events, "how many, such as 5000 or 20M (100k)"},
        {FLAG_COUNT, "--nodes", "N", &options.nodes, "default: one for every 20 events"},
        {FLAG_WHOLE, "--features", "N", &options.features, "numeric columns after the time (0)"},
        {FLAG_WHOLE, "--seed", "N", &options.seed, "the same seed gives the same file (0)"},
        {FLAG_SWITCH, "--bipartite", NULL, &options.bipartite, "users and items, not one kind of node"},
        {FLAG_SWITCH, "--random-destinations", NULL, &options.random_destinations, "nothing to learn: a check for leaks"},
        {FLAG_TEXT, "--out", "FILE", &out, "another way to give FILE"},
        {FLAG_SWITCH, "--overwrite", NULL, &options.overwrite, "replace FILE even if it is no generated log"},
        {FLAG_SWITCH, "--quiet", NULL, &quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline data generate events",
        .operand = "FILE",
        .optional = true,
        .about = "Writes a generated event log with skewed degrees and learnable structure, as CSV."
                 "\nWithout FILE it goes to standard output.",
        .example = "paceline data generate events events.csv --events 1M --features 8",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    int exit_status = EXIT_DONE;
    if (!parse_flags(&form, line, &operand, &exit_status))
        return exit_status;
    if (operand && out) {
        complain("give the file once: either as FILE or with --out");
        return EXIT_USAGE;
    }

    console_state console;
    console_open(&console, quiet);
    options.monitor = &console.monitor;
    pace_error error;
    const char *path = operand ? operand : out ? out : "-";
    return console_close(&console, pace_generate_events(path, &options, &error), &error);
}

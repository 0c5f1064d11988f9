/* paceline eval */
#include "console.h"
#include "flags.h"

#include <stdio.h>
#include <stdlib.h>

static int run(pace_evaluate_options options, const char *folder, bool quiet) {
    console_state console;
    console_open_for_model(&console, quiet);
    options.monitor = &console.monitor;
    pace_error error;
    char *text = NULL;
    const int exit_status =
        console_close(&console, pace_evaluate_tgn(&text, folder, &options, &error), &error);
    fputs(text ? text : "", stdout);
    pace_text_free(text);
    return exit_status;
}

int evaluate_run(command_line line) {
    pace_evaluate_options options = {sizeof options};
    int split = 0;
    bool quiet = false;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_CHOICE, "--split", "test|val", &split, "choose among runs on val, and report test"},
        {FLAG_COUNT_OR_OFF, "--ranked", "N", &options.ranked, "events to rank (all, up to 100M links; 0: none)"},
        {FLAG_TEXT, "--node-features", "FILE", &options.node_features, "the run's table of nodes, if it has moved"},
        {FLAG_TEXT, "--state-dir", "DIR", &options.state_dir, "hold events and node state in files there"},
        {FLAG_COUNT, "--threads", "N", &options.threads, "default: all cores"},
        {FLAG_SWITCH, "--json", NULL, &options.json, "print JSON, with AUC too"},
        {FLAG_SWITCH, "--quiet", NULL, &quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline eval",
        .operand = "RUN [DATA]",
        .about = "Tests a TGN as papers do, beside the baselines: with random, historical and "
                 "inductive negatives, on\nnew nodes, and by rank among all destinations. DATA is "
                 "the log that it was trained on, if that has moved.",
        .example = "paceline eval runs/tgn-payments",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    word_list operands = {0};
    int exit_status = EXIT_USAGE;
    if (parse_flags_and_list(&form, line, &operands, &exit_status)) {
        options.data = operands.words[1];
        options.validation = split == 1;
        if (operands.count > 2)
            complain("the command goes: paceline eval RUN [DATA]");
        exit_status = operands.count > 2 ? EXIT_USAGE : run(options, operands.words[0], quiet);
    }
    free(operands.words);
    return exit_status;
}

/* paceline eval for a TGN */
#include "commands.h"

pace_status evaluate_events(command_line *line) {
    pace_evaluate_options options = {sizeof options};
    int split = 0;
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_CHOICE, "--split", "test|val", &split, "choose among runs on val, and report test"},
        {FLAG_COUNT_OR_OFF, "--ranked", "N", &options.ranked, "events to rank (all, up to 100M links; 0: none)"},
        {FLAG_TEXT, "--node-features", "FILE", &options.node_features, "the run's table of nodes if it has moved, or a newer one"},
        {FLAG_TEXT, "--state", "FILE", &options.state, "that newer events follow (the run's own)"},
        {FLAG_TEXT, "--max-gap", "TIME", &options.max_gap, "refuse a time further after the one before it (5 years)"},
        ENCODING_FLAG(&options.encoding),
        {FLAG_TEXT, "--state-dir", "DIR", &options.state_dir, "hold events and node state in files there"},
        {FLAG_COUNT, "--threads", "N", &options.threads, "default: all cores"},
        {FLAG_SWITCH, "--json", NULL, &options.json, "print JSON, with AUC too"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "RUN [DATA]",
        .about = "Tests a TGN as papers do, beside the baselines: with random, historical and "
                 "inductive negatives, on\nnew nodes, and by rank among all destinations. DATA is "
                 "newer events, to monitor the model on without\nchanging it, or the training log "
                 "if that has moved.",
        .example = "paceline eval runs/tgn-payments",
    };
    PACE_TRY(parse_command_line(line, help));
    options.data = line->operands[1];
    options.validation = split == 1;
    options.monitor = console_open_for_model(line->quiet);
    return print_output(
        line, pace_evaluate_tgn(&line->output, line->operands[0], &options, &line->error));
}

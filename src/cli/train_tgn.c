/* paceline train tgn */
#include "train.h"

int train_tgn(command_line *line) {
    pace_events_options events = {sizeof events};
    pace_tgn_options tgn = {sizeof tgn, .events = &events};
    pace_train_options train = {sizeof train};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Columns, by header or by number from 1 (default: found by name and content)"},
        {FLAG_TEXT, "--src", "COL", &events.source, "who acted"},
        {FLAG_TEXT, "--dst", "COL", &events.destination, "on whom or what"},
        {FLAG_TEXT, "--time", "COL", &events.time, "when"},
        {FLAG_TEXT, "--time-unit", "UNIT", &events.time_unit, "of plain numbers: ns, us, ms, s, min, h or days"},
        {FLAG_TEXT, "--date-order", "dmy|mdy", &events.date_order, "of dates such as 01/02/2024"},
        {FLAG_TEXT, "--max-gap", "TIME", &tgn.max_gap, "refuse a time further after the one before it (5 years)"},
        {FLAG_TEXT, "--decimal", "point|comma", &events.decimal, "the mark in numbers such as 1,234"},
        {FLAG_TEXT, "--features", "COLS|none", &events.features, "default: all but labels, 0/1 columns, row ids"},
        {FLAG_TEXT, "--ignore", "COLS", &events.ignore, "leave these out"},
        {FLAG_TEXT, "--label", "COL", &events.label, "two values, such as fraud or not, for a second head to learn"},
        {FLAG_TEXT, "--node-features", "FILE", &tgn.node_features, "a table with a row for each node"},
        {FLAG_SWITCH, "--bipartite", NULL, &events.bipartite, "source 7 and destination 7 are two nodes"},
        {FLAG_SWITCH, "--shared-ids", NULL, &events.shared_ids, "they are one node, whatever the header says"},
        {FLAG_NUMBER, "--val-fraction", "X", &events.val_fraction, "share of the events to validate on (0.15)"},
        {FLAG_NUMBER, "--test-fraction", "X", &events.test_fraction, "share of the events to test on (0.15)"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_COUNT, "--memory-width", "N", &tgn.memory_width, "of a node's memory (100)"},
        {FLAG_COUNT, "--time-width", "N", &tgn.time_width, "of the time code (100)"},
        {FLAG_COUNT, "--embedding-width", "N", &tgn.embedding_width, "of a node's embedding (100)"},
        {FLAG_COUNT, "--neighbours", "N", &tgn.neighbours, "latest events that a node attends to (10)"},
        {FLAG_COUNT, "--heads", "N", &tgn.heads, "of attention (2)"},
        {FLAG_NUMBER_OR_OFF, "--dropout", "X", &tgn.dropout, "on attention weights (0.1)"},
        {FLAG_SWITCH, "--no-pair-history", NULL, &tgn.no_pair_history, "the plain TGN, blind to a pair's past meetings"},
        {FLAG_CHOICE, "--messages", "auto|mean|last", &tgn.messages, "of a node's events at one time (auto: mean)"},

        {FLAG_HEADING, .help = "Large logs"},
        {FLAG_TEXT, "--cache", "FILE", &tgn.cache, "keep the parsed log there, for later runs to map"},
        {FLAG_TEXT, "--state-dir", "DIR", &tgn.state_dir, "hold events and node state in files there"},
        {FLAG_SWITCH, "--no-scores", NULL, &tgn.no_scores, "do not write the validation and test scores"},

        {FLAG_HEADING, .help = "Training"},
        {FLAG_TEXT, "--from", "RUN", &tgn.from, "go on from that run's weights and graph, on newer events"},
        {FLAG_SWITCH, "--allow-repeats", NULL, &tgn.allow_repeats, "even if that run has DATA's first events already"},
        {FLAG_CHOICE, "--protocol", "paceline|dyglib", &tgn.protocol, "dyglib is that of most published figures"},
        {FLAG_COUNT, "--batch", "N", &train.batch, "events a step (200)"},
        {FLAG_COUNT, "--epochs", "N", &train.epochs, "at most (50)"},
        {FLAG_COUNT, "--steps", "N", &train.steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train.patience, "epochs without a gain before stopping (3; 0: never)"},
        {FLAG_NUMBER, "--target", "X", &train.target, "stop at this validation AP; fail if it is missed"},
        {FLAG_NUMBER, "--lr", "X", &train.learning_rate, "Adam's rate (0.001; less below batch 200)"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "DATA",
        .about = "Trains a temporal graph network to predict the next links of an event log. DATA "
                 "is a table\nwith a source, a destination and a time in each row; - is standard "
                 "input.",
        .example = "paceline train tgn payments.csv --target 0.95 --price 0.09",
    };
    if (!parse_train_command(line, help, &train))
        return line->exit_status;
    pace_run *run = NULL;
    pace_error error;
    const pace_status status = pace_train_tgn(&run, line->operands[0], &train, &tgn, &error);
    return finish_training(line, &train, run, status, &error);
}

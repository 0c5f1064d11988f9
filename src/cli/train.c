/* paceline train tgn */
#include "console.h"
#include "flags.h"

#include <stdio.h>
#include <string.h>

/* The same command line, with the folder named and --resume in place of --overwrite. */
static void print_resume_command(command_line line, const char *unnamed_folder) {
    fputs("To go on:", stderr);
    for (int i = 0; line.words[i]; i++) {
        if (strcmp(line.words[i], "--resume") != 0 && strcmp(line.words[i], "--overwrite") != 0) {
            fputc(' ', stderr);
            print_shell_word(line.words[i]);
        }
        if (i + 1 == line.first) {
            fputs(unnamed_folder ? " --resume --out " : " --resume", stderr);
            if (unnamed_folder)
                print_shell_word(unnamed_folder);
        }
    }
    fputc('\n', stderr);
}

typedef struct train_request {
    const char *data;
    pace_train_options train;
    pace_tgn_options tgn;
    pace_events_options events;
    bool json, quiet;
} train_request;

static bool read_request(train_request *r, command_line line, int *exit_status) {
    pace_train_options *train = &r->train;
    pace_events_options *events = &r->events;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Columns, by header or by number from 1 (default: found by name and content)"},
        {FLAG_TEXT, "--src", "COL", &events->source, "who acted"},
        {FLAG_TEXT, "--dst", "COL", &events->destination, "on whom or what"},
        {FLAG_TEXT, "--time", "COL", &events->time, "when"},
        {FLAG_TEXT, "--time-unit", "UNIT", &events->time_unit, "of plain numbers: ns, us, ms, s, min, h or days"},
        {FLAG_TEXT, "--date-order", "dmy|mdy", &events->date_order, "of dates such as 01/02/2024"},
        {FLAG_TEXT, "--decimal", "point|comma", &events->decimal, "the mark in numbers such as 1,234"},
        {FLAG_TEXT, "--features", "COLS|none", &events->features, "default: all but labels, 0/1 columns, row ids"},
        {FLAG_TEXT, "--ignore", "COLS", &events->ignore, "leave these out"},
        {FLAG_TEXT, "--label", "COL", &events->label, "holds labels, and so is no feature"},
        {FLAG_SWITCH, "--bipartite", NULL, &events->bipartite, "source 7 and destination 7 are two nodes"},
        {FLAG_SWITCH, "--shared-ids", NULL, &events->shared_ids, "they are one node, whatever the header says"},
        {FLAG_NUMBER, "--val-fraction", "X", &events->val_fraction, "share of the events to validate on (0.15)"},
        {FLAG_NUMBER, "--test-fraction", "X", &events->test_fraction, "share of the events to test on (0.15)"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_COUNT, "--memory-width", "N", &r->tgn.memory_width, "of a node's memory (100)"},
        {FLAG_COUNT, "--time-width", "N", &r->tgn.time_width, "of the time code (100)"},
        {FLAG_COUNT, "--embedding-width", "N", &r->tgn.embedding_width, "of a node's embedding (100)"},
        {FLAG_COUNT, "--neighbours", "N", &r->tgn.neighbours, "latest events that a node attends to (10)"},
        {FLAG_COUNT, "--heads", "N", &r->tgn.heads, "of attention (2)"},
        {FLAG_NUMBER_OR_OFF, "--dropout", "X", &r->tgn.dropout, "on attention weights (0.1)"},
        {FLAG_SWITCH, "--no-pair-history", NULL, &r->tgn.no_pair_history, "the plain TGN, blind to a pair's past meetings"},

        {FLAG_HEADING, .help = "Training"},
        {FLAG_COUNT, "--batch", "N", &train->batch, "events a step (200)"},
        {FLAG_COUNT, "--epochs", "N", &train->epochs, "at most (50)"},
        {FLAG_COUNT, "--steps", "N", &train->steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train->patience, "epochs without a gain before stopping (3; 0: never)"},
        {FLAG_NUMBER, "--target", "X", &train->target, "stop at this validation AP; fail if it is missed"},
        {FLAG_NUMBER, "--lr", "X", &train->learning_rate, "Adam's rate (0.001; less below batch 200)"},
        {FLAG_WHOLE, "--seed", "N", &train->seed, "for weights, negatives and dropout (0)"},
        {FLAG_COUNT, "--threads", "N", &train->threads, "default: the cores that the batch keeps busy"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &train->precision, "auto takes bf16 where it is faster"},

        {FLAG_HEADING, .help = "Output"},
        {FLAG_TEXT, "--out", "DIR", &train->out, "the run's folder (a new one under runs/)"},
        {FLAG_SWITCH, "--resume", NULL, &train->resume, "go on from the folder's checkpoint"},
        {FLAG_SWITCH, "--overwrite", NULL, &train->overwrite, "replace the run in the folder"},
        {FLAG_NUMBER, "--checkpoint-seconds", "X", &train->checkpoint_seconds, "between checkpoints within an epoch (600)"},
        {FLAG_TEXT, "--system", "NAME", &train->system, "this machine's name in the record"},
        {FLAG_NUMBER, "--price", "DOLLARS_PER_HOUR", &train->price, "of this machine, to give the run's cost"},
        {FLAG_SWITCH, "--json", NULL, &r->json, "print the run record instead of a summary"},
        {FLAG_SWITCH, "--quiet", NULL, &r->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline train tgn",
        .operand = "DATA",
        .about = "Trains a temporal graph network to predict the next links of an event log. DATA "
                 "is a table\nwith a source, a destination and a time in each row; - is standard "
                 "input.",
        .example = "paceline train tgn payments.csv --target 0.95 --price 0.09",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    return parse_flags(&form, line, &r->data, exit_status);
}

int train_tgn(command_line line) {
    train_request request = {.train.size = sizeof request.train,
                             .tgn = {.size = sizeof request.tgn, .events = &request.events},
                             .events.size = sizeof request.events};
    int exit_status = EXIT_DONE;
    if (!read_request(&request, line, &exit_status))
        return exit_status;

    console_state console;
    console_open(&console, request.quiet);
    request.train.monitor = &console.monitor;
    pace_run *run = NULL;
    pace_error error;
    const pace_status status =
        pace_train_tgn(&run, request.data, &request.train, &request.tgn, &error);
    exit_status = console_close(&console, status, &error);
    if (run && status == PACE_INTERRUPTED)
        print_resume_command(line, request.train.out ? NULL : pace_run_folder(run));
    const bool finished = status == PACE_OK || status == PACE_MISSED;
    if (run && (finished || request.json) && !print_run(run, request.json))
        exit_status = EXIT_FAILED;
    pace_run_free(run);
    return exit_status;
}

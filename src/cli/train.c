/* paceline train tgn, train bert and train resnet */
#include "commands.h"

#include <stdio.h>
#include <string.h>

/* The same command line, with the folder named and --resume in place of --overwrite. */
static void print_resume_command(const command_line *line, const char *unnamed_folder) {
    fputs("To go on:", stderr);
    for (int i = 0; line->words[i]; i++) {
        if (strcmp(line->words[i], "--resume") != 0 && strcmp(line->words[i], "--overwrite") != 0) {
            fputc(' ', stderr);
            print_shell_word(line->words[i]);
        }
        if (i + 1 == line->first) {
            fputs(unnamed_folder ? " --resume --out " : " --resume", stderr);
            if (unnamed_folder)
                print_shell_word(unnamed_folder);
        }
    }
    fputc('\n', stderr);
}

/* Adds the shared flags, parses, and opens the console. The model's own flags must end with those
 * under the heading "Training", which the shared ones continue. */
static pace_status parse_train_command(command_line *line, command_help help,
                                       pace_train_options *train, bool cpu_only) {
    /* clang-format off */
    const flag_spec on_cpu[] = {
        {FLAG_TEXT, "--device", "cpu", &train->device, "a TGN runs on no other"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &train->precision, "auto is fp32, or bf16 where that was measured faster"},
    };
    const flag_spec anywhere[] = {
        {FLAG_TEXT, "--device", "cpu|cuda|cuda:N", &train->device, "cuda is the local rank's GPU (cpu; with --resume, as before)"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16|tf32", &train->precision, "auto is bf16 on a GPU that has it, else fp32"},
    };
    const flag_spec shared[] = {
        {FLAG_WHOLE, "--seed", "N", &train->seed, "for all that is random (0)"},
        {FLAG_COUNT, "--threads", "N", &train->threads, "of a rank (its cores, if kept busy); on a GPU they only decode images"},
        {FLAG_SWITCH, "--alone", NULL, &train->alone, "under mpirun or srun, make each rank a run of its own"},

        {FLAG_HEADING, .help = "Output"},
        {FLAG_TEXT, "--out", "DIR", &train->out, "the run's folder (a new one under runs/)"},
        {FLAG_SWITCH, "--resume", NULL, &train->resume, "go on from the folder's checkpoint"},
        {FLAG_SWITCH, "--overwrite", NULL, &train->overwrite, "replace the run in the folder"},
        {FLAG_NUMBER, "--checkpoint-seconds", "X", &train->checkpoint_seconds, "between checkpoints within an epoch (600)"},
        {FLAG_TEXT, "--system", "NAME", &train->system, "this machine's name in the record"},
        {FLAG_NUMBER, "--price", "DOLLARS_PER_HOUR", &train->price, "of all hosts together, to give the run's cost"},
        {FLAG_SWITCH, "--json", NULL, &line->json, "print the run record instead of a summary"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    if (cpu_only)
        ADD_FLAGS(line, on_cpu);
    else
        ADD_FLAGS(line, anywhere);
    ADD_FLAGS(line, shared);
    PACE_TRY(parse_command_line(line, help));
    train->monitor = console_open_for_model(line->quiet);
    train->rank = console_rank();
    return PACE_OK;
}

/* Prints what a training call gave, and frees `run`. */
static pace_status finish_training(command_line *line, const pace_train_options *train,
                                   pace_run *run, pace_status status) {
    console_report(status, &line->error);
    if (run && status == PACE_INTERRUPTED)
        print_resume_command(line, train->out ? NULL : pace_run_folder(run));
    const bool finished = status == PACE_OK || status == PACE_MISSED;
    const pace_status printed = run && (finished || line->json) ? print_run(line, run) : PACE_OK;
    fflush(stdout); /* the launcher may end this rank as soon as MPI has been finalised */
    pace_run_free(run);
    return printed ? printed : status;
}

pace_status train_tgn(command_line *line) {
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
        ENCODING_FLAG(&events.encoding),
        {FLAG_TEXT, "--features", "COLS|none", &events.features, "default: all but labels, 0/1 columns, row ids"},
        {FLAG_TEXT, "--ignore", "COLS", &events.ignore, "leave these out"},
        {FLAG_TEXT, "--label", "COL", &events.label, "two values, such as fraud or not, for a second head to learn"},
        {FLAG_TEXT, "--label-delay", "TIME", &tgn.label_delay, "a label is known, and an input, this long after its event"},
        {FLAG_TEXT, "--node-features", "FILE", &tgn.node_features, "a table with a row for each node"},
        {FLAG_SWITCH, "--skip-blank", NULL, &events.skip_blank, "leave out rows that lack an id"},
        {FLAG_SWITCH, "--as-written", NULL, &events.as_written, "NA and null are ids, not missing ones"},
        {FLAG_SWITCH, "--bipartite", NULL, &events.bipartite, "source 7 and destination 7 are two nodes"},
        {FLAG_SWITCH, "--shared-ids", NULL, &events.shared_ids, "they are one node, whatever the header says"},
        {FLAG_NUMBER_OR_OFF, "--val-fraction", "X", &events.val_fraction, "share of the events to validate on (0.15); 0 needs --epochs"},
        {FLAG_NUMBER_OR_OFF, "--test-fraction", "X", &events.test_fraction, "share of the events to test on (0.15); 0 for a final fit"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_COUNT, "--memory-width", "N", &tgn.memory_width, "of a node's memory (16)"},
        {FLAG_COUNT, "--time-width", "N", &tgn.time_width, "of the time code (16)"},
        {FLAG_COUNT, "--embedding-width", "N", &tgn.embedding_width, "of a node's embedding (16)"},
        {FLAG_COUNT, "--neighbours", "N", &tgn.neighbours, "latest events that a node attends to (5)"},
        {FLAG_COUNT, "--heads", "N", &tgn.heads, "of attention (2)"},
        {FLAG_NUMBER_OR_OFF, "--dropout", "X", &tgn.dropout, "on attention weights (0.1)"},
        {FLAG_SWITCH, "--no-pair-history", NULL, &tgn.no_pair_history, "the plain TGN of the paper, with widths of 100"},
        {FLAG_CHOICE, "--negatives", "auto|random|mixed", &tgn.negatives, "mixed adds historical pairs (auto: mixed)"},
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
        {FLAG_COUNT_OR_OFF, "--eval-steps", "0", &train.eval_steps, "a TGN validates only after an epoch"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train.patience, "epochs without a gain before stopping (3; 0: never)"},
        {FLAG_NUMBER, "--target", "X", &train.target, "stop at this validation AP; fail if it is missed"},
        {FLAG_NUMBER, "--lr", "X", &train.learning_rate, "Adam's rate (0.003; less below batch 200)"},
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
    PACE_TRY(parse_train_command(line, help, &train, true));
    pace_run *run = NULL;
    const pace_status status = pace_train_tgn(&run, line->operands[0], &train, &tgn, &line->error);
    return finish_training(line, &train, run, status);
}

pace_status train_bert(command_line *line) {
    pace_bert_options bert = {sizeof bert};
    pace_train_options train = {sizeof train};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Data. Columns go by header or by number from 1 (default: found by name and content)"},
        {FLAG_TEXT, "--text", "COLS", &bert.text, "one column, or two for pairs of texts"},
        {FLAG_TEXT, "--label", "COL", &bert.label, "holds the classes"},
        ENCODING_FLAG(&bert.encoding),
        {FLAG_SWITCH, "--skip-blank", NULL, &bert.skip_blank, "leave out rows whose label is blank, -1, ? or unknown"},
        {FLAG_SWITCH, "--as-written", NULL, &bert.as_written, "make classes of such marks, and of lists such as a,b"},
        {FLAG_TEXT, "--val", "FILE", &bert.val, "rows to validate on (default: held out of DATA)"},
        {FLAG_NUMBER, "--val-fraction", "X", &bert.val_fraction, "share to hold out (0.1, up to 2,000 rows)"},
        {FLAG_TEXT, "--test", "FILE", &bert.test, "rows to score once, after the weights have been chosen"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_TEXT, "--model", "NAME|DIR", &bert.model, "to start from (distilbert/distilbert-base-uncased)"},
        {FLAG_SWITCH, "--no-probe", NULL, &bert.no_probe, "start a new head at random, not from a linear probe"},
        {FLAG_COUNT, "--max-length", "N", &bert.max_length, "tokens a row; longer rows are cut (512)"},
        {FLAG_NUMBER_OR_OFF, "--dropout", "X", &bert.dropout, "everywhere (default: the model's own)"},

        {FLAG_HEADING, .help = "Training"},
        {FLAG_COUNT, "--batch", "N", &train.batch, "rows a batch, on each rank (32)"},
        {FLAG_COUNT, "--accumulate", "N", &bert.accumulate, "batches a step (1)"},
        {FLAG_COUNT, "--epochs", "N", &train.epochs, "at most (3)"},
        {FLAG_COUNT, "--steps", "N", &train.steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--eval-steps", "N", &train.eval_steps, "between validations (an epoch, or part of one with --target)"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train.patience, "stop after N epochs, or N --eval-steps, without a gain (never)"},
        {FLAG_NUMBER, "--target", "X", &train.target, "stop at this validation accuracy or macro F1; fail if missed"},
        {FLAG_NUMBER, "--lr", "X", &train.learning_rate, "AdamW's highest rate (3e-5)"},
        {FLAG_NUMBER_OR_OFF, "--warm-up", "X", &bert.warm_up, "share of the steps in which it rises (0.06)"},
        {FLAG_NUMBER_OR_OFF, "--weight-decay", "X", &bert.weight_decay, "of all but biases and LayerNorm (0.01)"},
        {FLAG_NUMBER_OR_OFF, "--clip", "X", &bert.clip, "limit on the gradient's norm (1; 0: none)"},
        {FLAG_SWITCH, "--no-oversample", NULL, &bert.no_oversample, "leave imbalanced classes as they are, and judge by accuracy"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "DATA",
        .about = "Fine-tunes BERT, RoBERTa, XLM-RoBERTa, DistilBERT or XLNet to classify texts. "
                 "DATA is a table\n"
                 "with a text and a label in each row. Hugging Face Transformers loads the result "
                 "as it is.",
        .example =
            "paceline train bert reviews.csv --model distilbert/distilbert-base-uncased --epochs 1",
    };
    PACE_TRY(parse_train_command(line, help, &train, false));
    pace_run *run = NULL;
    const pace_status status =
        pace_train_bert(&run, line->operands[0], &train, &bert, &line->error);
    return finish_training(line, &train, run, status);
}

pace_status train_resnet(command_line *line) {
    pace_resnet_options resnet = {sizeof resnet};
    pace_train_options train = {sizeof train};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Data"},
        {FLAG_TEXT, "--val", "PATH", &resnet.val, "images to validate on (default: val/, or held out of DATA)"},
        {FLAG_NUMBER, "--val-fraction", "X", &resnet.val_fraction, "share to hold out (0.1, up to 2,000 images)"},
        {FLAG_TEXT, "--test", "PATH", &resnet.test, "images to score once, after the weights have been chosen (test/)"},
        {FLAG_TEXT, "--image", "COL", &resnet.image, "in a table of labels, holds the file names or ids"},
        {FLAG_TEXT, "--label", "COL", &resnet.label, "holds the classes"},
        ENCODING_FLAG(&resnet.encoding),
        {FLAG_SWITCH, "--skip-blank", NULL, &resnet.skip_blank, "leave out rows whose label is blank, -1, ? or unknown"},
        {FLAG_SWITCH, "--as-written", NULL, &resnet.as_written, "make classes of such marks, and of folders such as part_1"},
        {FLAG_COUNT, "--image-size", "N", &resnet.image_size, "pixels a side (224, or their own if that is up to 64)"},
        {FLAG_NUMBER_OR_OFF, "--crop", "X", &resnet.crop, "least share of an image in a random crop (0.35 if large)"},
        {FLAG_COUNT_OR_OFF, "--shift", "N", &resnet.shift, "or move it by up to N pixels (an eighth if small and in colour)"},
        {FLAG_SWITCH, "--flip", NULL, &resnet.flip, "random horizontal flips, for photos whose class a mirror keeps"},
        {FLAG_SWITCH, "--no-flip", NULL, &resnet.no_flip, "no flips: the default, except for CIFAR"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_TEXT, "--model", "NAME|DIR", &resnet.model, "resnet18, 34, 50, 101, 152 or 20, or a pretrained one"},
        {FLAG_SWITCH, "--no-probe", NULL, &resnet.no_probe, "start a new head at random, not from a linear probe"},

        {FLAG_HEADING, .help = "Training"},
        {FLAG_COUNT, "--batch", "N", &train.batch, "images a step on each rank (32; resnet20: 64)"},
        {FLAG_COUNT, "--epochs", "N", &train.epochs, "at most (30; 5 if pretrained; 4 if small and grey)"},
        {FLAG_COUNT, "--steps", "N", &train.steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--eval-steps", "N", &train.eval_steps, "between validations (an epoch, or part of one with --target)"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train.patience, "stop after N epochs, or N --eval-steps, without a gain (never)"},
        {FLAG_NUMBER, "--target", "X", &train.target, "stop at this validation accuracy or macro F1; fail if missed"},
        {FLAG_NUMBER, "--lr", "X", &train.learning_rate, "SGD's highest rate (default: grows with the global batch)"},
        {FLAG_NUMBER_OR_OFF, "--warm-up", "X", &resnet.warm_up, "share of the steps in which it rises"},
        {FLAG_NUMBER_OR_OFF, "--momentum", "X", &resnet.momentum, "Nesterov's (0.9)"},
        {FLAG_NUMBER_OR_OFF, "--weight-decay", "X", &resnet.weight_decay, "of all but biases and batch norms (1e-4; resnet20: 5e-4)"},
        {FLAG_NUMBER_OR_OFF, "--label-smoothing", "X", &resnet.label_smoothing, "share of a target spread over all classes (0.1)"},
        {FLAG_SWITCH, "--no-oversample", NULL, &resnet.no_oversample, "leave imbalanced classes as they are, and judge by accuracy"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "DATA",
        .about =
            "Trains a ResNet to classify images. DATA has a folder of images for each class, a "
            "table of file names\n"
            "and labels, or IDX or CIFAR files. The default model is the pretrained "
            "timm/resnet18.a1_in1k, or\n"
            "resnet20 from scratch for many images of up to 64 pixels.",
        .example = "paceline train resnet photos/ --model timm/resnet50.a1_in1k",
    };
    PACE_TRY(parse_train_command(line, help, &train, false));
    pace_run *run = NULL;
    const pace_status status =
        pace_train_resnet(&run, line->operands[0], &train, &resnet, &line->error);
    return finish_training(line, &train, run, status);
}

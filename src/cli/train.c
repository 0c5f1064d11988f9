#include "train.h"

#include <stdio.h>
#include <string.h>

/* Quotes a word, so that a shell reads it back as it is. */
static void print_shell_word(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        fputs(word, stderr);
        return;
    }
    fputc('\'', stderr);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stderr);
        else
            fputc(*word, stderr);
    }
    fputc('\'', stderr);
}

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

bool parse_train_command(command_line *line, command_help help, pace_train_options *train) {
    /* clang-format off */
    const flag_spec shared[] = {
        {FLAG_WHOLE, "--seed", "N", &train->seed, "for all that is random (0)"},
        {FLAG_COUNT, "--threads", "N", &train->threads, "of a rank (default: its cores, if the work keeps them busy)"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &train->precision, "auto is fp32, or for a TGN bf16 where that was measured faster"},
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
    ADD_FLAGS(line, shared);
    if (!parse_command_line(line, help))
        return false;
    train->monitor = console_open_for_model(line->quiet);
    train->rank = console_rank();
    return true;
}

int finish_training(const command_line *line, const pace_train_options *train, pace_run *run,
                    pace_status status, const pace_error *error) {
    int exit_status = console_finish(status, error);
    if (run && status == PACE_INTERRUPTED)
        print_resume_command(line, train->out ? NULL : pace_run_folder(run));
    const bool finished = status == PACE_OK || status == PACE_MISSED;
    if (run && (finished || line->json) && !print_run(run, line->json))
        exit_status = EXIT_FAILED;
    fflush(stdout); /* the launcher may end this rank as soon as MPI has been finalised */
    pace_run_free(run);
    return exit_status;
}

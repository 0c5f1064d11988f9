/* What all `paceline train` commands share. */
#include "train.h"

#include "console.h"

#include <stdio.h>
#include <string.h>

enum { MOST_FLAGS = 64 };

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

static bool read_request(train_request *r, command_form form, command_line line, int *exit_status) {
    pace_train_options *train = &r->train;
    /* clang-format off */
    const flag_form shared[] = {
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
        {FLAG_SWITCH, "--json", NULL, &r->json, "print the run record instead of a summary"},
        {FLAG_SWITCH, "--quiet", NULL, &r->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    flag_form flags[MOST_FLAGS + COUNT(shared)];
    memcpy(flags, form.flags, form.flag_count * sizeof *flags);
    memcpy(flags + form.flag_count, shared, sizeof shared);
    form.flags = flags;
    form.flag_count += COUNT(shared);
    return parse_flags(&form, line, &r->data, exit_status);
}

int run_training(train_request *request, command_form form, command_line line) {
    int exit_status = EXIT_DONE;
    request->train.size = sizeof request->train;
    if (!read_request(request, form, line, &exit_status))
        return exit_status;

    console_state console;
    console_open_for_model(&console, request->quiet);
    request->train.monitor = &console.monitor;
    request->train.rank = console_rank();
    pace_run *run = NULL;
    pace_error error;
    const pace_status status = request->call(&run, request, &error);
    request->train.monitor = NULL;
    exit_status = console_close(&console, status, &error);
    if (run && status == PACE_INTERRUPTED)
        print_resume_command(line, request->train.out ? NULL : pace_run_folder(run));
    const bool finished = status == PACE_OK || status == PACE_MISSED;
    if (run && (finished || request->json) && !print_run(run, request->json))
        exit_status = EXIT_FAILED;
    fflush(stdout); /* the launcher may end this rank as soon as MPI has been finalised */
    pace_run_free(run);
    return exit_status;
}

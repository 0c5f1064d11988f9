/* Trains a TGN through the C API: example_train EVENTS.csv OUT */
#include <paceline/paceline.h>

#include <stdio.h>

static void print_note(void *context, const char *line) {
    fprintf(context, "%s\n", line);
}

int main(int count, char **words) {
    if (count != 3) {
        fputs("usage: example_train EVENTS.csv OUT\n", stderr);
        return 2;
    }
    const pace_monitor monitor = {.note = print_note, .context = stderr};
    const pace_train_options options = {
        .size = sizeof options, .out = words[2], .epochs = 2, .monitor = &monitor};
    pace_run *run = NULL;
    pace_error error;
    const pace_status status = pace_train_tgn(&run, words[1], &options, NULL, &error);
    if (status == PACE_OK)
        puts(pace_run_json(run));
    else
        fprintf(stderr, "%s\n", error.message);
    pace_run_free(run);
    return status == PACE_OK ? 0 : 1;
}

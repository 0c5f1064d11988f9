/* Finds the command that the first words name. */
#include "commands.h"
#include "completion.h"
#include "manual.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

static const command_entry commands[] = {
    {{"train", "tgn"},
     "train tgn DATA",
     "train a temporal graph network on an event log",
     train_tgn},
    {{"train", "bert"},
     "train bert DATA",
     "fine-tune a text classifier of the BERT family",
     train_bert},
    {{"train", "resnet"}, "train resnet DATA", "train an image classifier", train_resnet},
    {{"predict"}, "predict MODEL DATA", "classify texts or images", predict},
    /* The second of two with one name is listed for its flags: the first hands over to it. */
    {{"predict"}, "predict RUN DATA", "score events with a TGN", predict_events},
    {{"eval"}, "eval MODEL DATA", "score a classifier on labelled data", evaluate},
    {{"eval"}, "eval RUN", "test a TGN under the papers' protocols", evaluate_events},
    {{"embed"}, "embed RUN", "write a TGN's node embeddings", embed_nodes},
    {{"serve"}, "serve RUN", "score a stream of events in JSON lines", serve_events},
    {{"measure"},
     "measure -- COMMAND",
     "record the time, memory and energy of any job",
     measure_command},
    {{"bench"}, "bench", "score this machine on a fixed suite", bench_machine},
    {{"compare"},
     "compare PATH...",
     "compare systems in time, energy and dollars",
     compare_results},
    {{"estimate"},
     "estimate MODEL|TRACE|PATH...",
     "estimate time and memory on other accelerators",
     estimate_job},
    {{"plan"}, "plan PATH...", "say what to rent or buy", plan_purchase},
    {{"ring", "probe"}, "ring probe", "under mpirun: find and draw the network", ring_probe},
    {{"ring", "bench"}, "ring bench", "under mpirun: time the allreduce beside MPI's", ring_bench},
    {{"data", "list"}, "data list", "list the public data sets", list_datasets},
    {{"data", "fetch"}, "data fetch NAME...", "download public data sets", fetch_datasets},
    {{"data", "generate", "events"},
     "data generate events [FILE]",
     "write a generated event log",
     generate_events},
};

/* `words` from `first` on follow the command's name. `inspect` is usually NULL. */
static int run(const command_entry *command, char **words, int first,
               void (*inspect)(const command_line *)) {
    command_line line = {words, first, "paceline", inspect};
    for (const char *const *word = command->words; *word; word++) {
        const size_t length = strlen(line.name);
        snprintf(line.name + length, sizeof line.name - length, " %s", *word);
    }
    console_set_command(words);
    const pace_status status = console_report(command->run(&line), &line.error);
    free_command_line(&line);
    if (status == PACE_OK || line.is_answered)
        return EXIT_DONE;
    return status == PACE_ERROR_USAGE || status == PACE_ERROR_INPUT ? EXIT_USAGE : EXIT_FAILED;
}

static int print_manual(void) {
    print_manual_head(commands, PACE_COUNT(commands));
    for (size_t i = 0; i < PACE_COUNT(commands); i++)
        run(&commands[i], (char *[]){NULL}, 0, print_manual_section);
    print_manual_foot();
    return EXIT_DONE;
}

static void print_help(FILE *out) {
    fputs("Paceline cuts, measures and prices the time it takes to train a model.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < PACE_COUNT(commands); i++)
        fprintf(out, "  paceline %-28s %s\n", commands[i].usage, commands[i].about);
    fputs("\nExample:\n  paceline train tgn events.csv\n\n"
          "Text and image classifiers, and bench, run on an NVIDIA GPU with --device cuda.\n"
          "Add --help to a command for its flags. --version prints the release, and --manual a man "
          "page.\n",
          out);
}

static int matching_words(const command_entry *command, char **words) {
    int count = 0;
    while (command->words[count] && words[count] &&
           strcmp(command->words[count], words[count]) == 0)
        count++;
    return count;
}

/* For words that name no command. The first `known` of them do begin the name of one. */
static int explain(char **words, int known) {
    const char *word = words[known];
    if (word && (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (word && strcmp(word, "--version") == 0) {
        printf("paceline %s\n", pace_version());
        return EXIT_DONE;
    }
    if (!word && known == 0) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    pace_suggestion best = {0};
    char usage[256] = "";
    for (size_t i = 0; i < PACE_COUNT(commands); i++) {
        if (matching_words(&commands[i], words) != known)
            continue;
        const size_t length = strlen(usage);
        snprintf(usage + length, sizeof usage - length, "%spaceline %s", length ? ", or " : "",
                 commands[i].usage);
        pace_suggest(&best, word ? word : "", commands[i].words[known]);
    }
    if (best.word)
        complain("there is no command \"%s\"; did you mean \"%s\"?", word, best.word);
    else if (known > 0)
        complain("the command goes: %s", usage);
    else
        complain("there is no command \"%s\"; see paceline --help", word);
    return EXIT_USAGE;
}

/* The last of `words` is being typed, so it is no part of a command's name yet. */
static int complete(char **words) {
    int typed = 0;
    while (words[typed] && words[typed + 1])
        typed++;
    for (size_t i = 0; i < PACE_COUNT(commands); i++) {
        const int count = matching_words(&commands[i], words);
        if (!commands[i].words[count] && count <= typed)
            return run(&commands[i], words, count, complete_arguments);
    }
    puts("words");
    const char *last = "";
    for (size_t i = 0; i < PACE_COUNT(commands); i++) {
        const char *const *name = commands[i].words;
        if (matching_words(&commands[i], words) < typed || strcmp(name[typed], last) == 0)
            continue;
        last = name[typed];
        offer(last, name[typed + 1] ? "" : commands[i].about);
    }
    if (typed == 0)
        puts("--help\tlist the commands\n--version\tprint the release");
    return EXIT_DONE;
}

static int dispatch(char **words) {
    if (words[1] && strcmp(words[1], "--complete") == 0)
        return complete(words + 2);
    if (words[1] && strcmp(words[1], "--manual") == 0)
        return print_manual();
    int known = 0;
    for (size_t i = 0; i < PACE_COUNT(commands); i++) {
        const int count = matching_words(&commands[i], words + 1);
        if (!commands[i].words[count])
            return run(&commands[i], words, 1 + count, NULL);
        known = count > known ? count : known;
    }
    return explain(words + 1, known);
}

int main(int count, char **words) {
    if (!console_guard_terminals()) {
        complain("out of memory");
        return EXIT_FAILED;
    }
    const int status = count > 0 ? dispatch(words) : EXIT_USAGE;
    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        complain("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}

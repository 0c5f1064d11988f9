/* The commands. Each gets the whole command line, and returns the exit status. */
#ifndef PACE_CLI_COMMANDS_H
#define PACE_CLI_COMMANDS_H

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

enum { MOST_COMMAND_WORDS = 3 };

struct command_form;

typedef struct command_line {
    char **words; /* ends with NULL */
    int first;    /* the first word after the command's name */
    /* If set, the command only shows its form to this, and does nothing. */
    void (*inspect)(const struct command_form *form, char **words);
} command_line;

typedef struct command_entry {
    const char *words[MOST_COMMAND_WORDS + 1];
    const char *usage;
    const char *about;
    int (*run)(command_line line);
} command_entry;

int train_tgn(command_line line);
int train_bert(command_line line);
int train_resnet(command_line line);
int predict(command_line line);
int evaluate_run(command_line line);
int embed_nodes(command_line line);
int serve_events(command_line line);
int measure_command(command_line line);
int compare_results(command_line line);
int bench_machine(command_line line);
int plan_purchase(command_line line);
int ring_probe(command_line line);
int ring_bench(command_line line);
int list_datasets(command_line line);
int fetch_datasets(command_line line);
int generate_events(command_line line);

#endif

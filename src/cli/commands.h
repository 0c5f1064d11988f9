/* The commands. Each declares its flags, parses its command line, and returns the exit status. It
 * does nothing before it has parsed, since the manual page and the completions run it that far. */
#ifndef PACE_CLI_COMMANDS_H
#define PACE_CLI_COMMANDS_H

#include "console.h"
#include "flags.h"

int train_tgn(command_line *line);
int train_bert(command_line *line);
int train_resnet(command_line *line);
int predict(command_line *line);
int predict_events(command_line *line);
int evaluate_run(command_line *line);
int embed_nodes(command_line *line);
int serve_events(command_line *line);
int measure_command(command_line *line);
int compare_results(command_line *line);
int bench_machine(command_line *line);
int plan_purchase(command_line *line);
int ring_probe(command_line *line);
int ring_bench(command_line *line);
int list_datasets(command_line *line);
int fetch_datasets(command_line *line);
int generate_events(command_line *line);

#endif

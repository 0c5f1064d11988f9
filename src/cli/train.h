/* What all `paceline train` commands share. */
#ifndef PACE_CLI_TRAIN_H
#define PACE_CLI_TRAIN_H

#include "commands.h"

/* Adds the shared flags, parses, and opens the console. The model's own flags must end with those
 * under the heading "Training", which the shared ones continue. */
bool parse_train_command(command_line *line, command_help help, pace_train_options *train);

/* Prints what a training call gave, frees `run`, and gives the exit status. */
int finish_training(const command_line *line, const pace_train_options *train, pace_run *run,
                    pace_status status, const pace_error *error);

#endif

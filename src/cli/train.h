#ifndef PACE_CLI_TRAIN_H
#define PACE_CLI_TRAIN_H

#include "flags.h"

#include <paceline/train.h>

typedef struct train_request {
    pace_status (*call)(pace_run **out, const struct train_request *request, pace_error *error);
    const void *model; /* its options */
    const char *data;
    pace_train_options train;
    bool json, quiet;
} train_request;

/* `form` has the model's own flags, ending with those under the heading "Training". */
int run_training(train_request *request, command_form form, command_line line);

#endif

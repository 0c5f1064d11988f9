/* What predict, embed and serve share for a TGN. */
#ifndef PACE_CLI_LIVE_H
#define PACE_CLI_LIVE_H

#include "commands.h"

typedef struct live_request {
    pace_live_options options;
    pace_live_request call;
    pace_events_options events;
} live_request;

/* Adds the flags that choose the state, and with `saves` those that save it, and then parses. The
 * first operand is the run, and a second is the call's data. `request` starts zeroed. */
bool parse_live_command(command_line *line, command_help help, live_request *request, bool saves);

/* Opens the console, and then the run. */
pace_status open_live(pace_live **out, const command_line *line, live_request *request,
                      pace_error *error);

#endif

/* What the commands that put a TGN to work share. */
#ifndef PACE_CLI_LIVE_H
#define PACE_CLI_LIVE_H

#include "flags.h"

#include <paceline/live.h>

typedef struct live_request {
    pace_live_options options;
    pace_live_request call;
    pace_events_options events;
    bool json, quiet;
} live_request;

/* Adds the flags that choose the state, and with `saves` those that keep it. Unless this gives
 * false, `operands` has RUN and then NULL or one more word. Free its words either way. */
bool read_live_request(live_request *request, command_form form, bool saves, command_line line,
                       word_list *operands, int *exit_status);

/* `paceline predict`, if one of its words names a TGN's run. */
bool names_tgn_run(command_line line);
int predict_events(command_line line);

#endif

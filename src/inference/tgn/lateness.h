/* The lateness window: backups of the latest rounds of events, so that the state can go back to
 * before an event that arrives late. The events that it goes back over wait to be replayed. */
#ifndef PACE_INFERENCE_TGN_LATENESS_H
#define PACE_INFERENCE_TGN_LATENESS_H

#include "inference/tgn/live.h"

/* Keeps a backup of the marked events if a late one may yet come before them. */
pace_status pace_lateness_keep(pace_live *live, pace_graph_mark mark, pace_error *error);

/* These drop the backups that have left the window, and those from an event on. */
void pace_lateness_trim(pace_live *live);
void pace_lateness_drop_from(pace_lateness *window, int64_t event);

/* The earliest time that a new event may have. */
int64_t pace_lateness_earliest(const pace_live *live);

/* If `time` is late, takes the state back to before it, or as far as it can go. Whatever happens
 * next, pace_live_catch_up must follow. */
pace_status pace_lateness_rewind(pace_live *live, int64_t time, pace_error *error);

/* Makes the events from `first` on wait. They must not be in the graph. */
pace_status pace_lateness_set_aside(pace_live *live, int64_t first, pace_error *error);

/* Refuses a state whose waiting events could not be replayed. */
pace_status pace_lateness_check(const pace_lateness *window, pace_error *error);
void pace_lateness_free(pace_lateness *window);

#endif

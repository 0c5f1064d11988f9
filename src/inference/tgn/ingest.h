/* Taking events into the state: in rounds, in transactions, and again after a rewind. */
#ifndef PACE_INFERENCE_TGN_INGEST_H
#define PACE_INFERENCE_TGN_INGEST_H

#include "inference/tgn/lateness.h"

/* Rewinds the whole window, and drops all that was worked out from the graph. */
pace_status pace_live_rewind_all(pace_live *live, pace_error *error);

/* Appends some events of one batch, and readies the memory for them. */
pace_status pace_live_admit(pace_live *live, const pace_events *later, pace_range range,
                            pace_error *error);

/* Takes in the waiting events that come before a new one at `time`. A late event goes before those
 * of its own time, so that not even their number reaches its score. */
pace_status pace_live_replay(pace_live *live, int64_t time, pace_error *error);

/* Takes in all the rest. A `status` that is a failure is returned, and keeps its message. */
pace_status pace_live_catch_up(pace_live *live, pace_status status, pace_error *error);

/* Nodes, and events from `time` on, are added between these two. The second returns `status`, and
 * rolls back if that is a failure and there are backups. */
pace_status pace_live_begin_transaction(pace_live *live, int64_t time, bool has_backups,
                                        pace_error *error);
pace_status pace_live_end_transaction(pace_live *live, pace_status status);

#endif

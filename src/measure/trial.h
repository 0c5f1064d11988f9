/* One run of a command, or of several copies of it at once, from its start to its last process. */
#ifndef PACE_MEASURE_TRIAL_H
#define PACE_MEASURE_TRIAL_H

#include "measure/agenda.h"
#include "measure/launch.h"
#include "measure/relay.h"
#include "measure/request.h"
#include "measure/stdin.h"
#include "meter/child.h"
#include "meter/footprint.h"

typedef enum pace_stop {
    PACE_STOP_NONE, /* the command ends by itself */
    PACE_STOP_TARGET,
    PACE_STOP_DURATION,
    PACE_STOP_INTERRUPTED,
} pace_stop;

typedef struct pace_copy {
    char **words;
    pace_child child;
    pace_relay relays[2]; /* of its standard output and error */
    pace_watch watch;
    pace_footprint footprint;
    bool running; /* as of the last turn, so that a signal counts that came with the end */
    pace_stop stop;
    double stopped_at;   /* on its own clock */
    double held_seconds; /* for which a slow reader held its output up */
} pace_copy;

/* What lasts from one trial to the next. */
typedef struct pace_session {
    pace_request request;
    pace_launch launch;
    pace_stdin input;
    char interruption[64]; /* its cause; empty until there is one */
    double interrupted_at;
} pace_session;

/* Set the first three, and leave the rest zero. */
typedef struct pace_trial {
    pace_session *session;
    const pace_variant *variant;
    int64_t run; /* from 1; 0 for a warm-up */

    pace_copy *copies;
    int count;
    pace_meter *meter;
    pace_energy energy; /* until the last copy ended */
    json_t *gpus;
    pace_series joules; /* over the time, for a projection */
} pace_trial;

/* PACE_OK whatever became of the command. Release the trial also after a failure. */
pace_status pace_trial_run(pace_trial *trial, pace_error *error);
void pace_trial_release(pace_trial *trial);

/* Asks the caller for signals, and passes them on to `trial` unless that is NULL. True once the
 * session is interrupted. */
bool pace_session_heed(pace_session *session, pace_trial *trial);

#endif

/* The supervisor is a process between the caller and a command. As a subreaper it adopts the
 * command's orphans, so that every descendant can be counted and ended. The caller's own children
 * are left alone, and the caller's death ends the command too. Private to child.c. */
#ifndef PACE_METER_SUPERVISOR_H
#define PACE_METER_SUPERVISOR_H

#include "meter/child.h"

#include <sched.h>
#include <signal.h>

/* Sent to the supervisor. */
typedef struct pace_signal_request {
    int signal;
    bool ends;         /* whether the command is to end */
    bool group_has_it; /* the caller's process group got this signal already */
} pace_signal_request;

typedef enum pace_child_event_kind {
    PACE_CHILD_STARTED,
    PACE_CHILD_CANNOT_RUN, /* with an errno */
    PACE_CHILD_PAUSED,
    PACE_CHILD_CONTINUED,
    PACE_CHILD_ENDED, /* with a wait status */
    PACE_CHILD_DONE,  /* with the usage */
} pace_child_event_kind;

/* Sent by the supervisor. */
typedef struct pace_child_event {
    pace_child_event_kind kind;
    int value;
    double time; /* on pace_clock */
    pace_child_usage usage;
} pace_child_event;

typedef struct pace_supervision {
    const pace_child_setup *setup;
    int socket;
    sigset_t mask; /* for the command */
    bool sets_processors;
    cpu_set_t processors;
} pace_supervision;

/* Call it in a new fork, with all signals blocked. */
_Noreturn void pace_supervise(const pace_supervision *supervision);

#endif

/* Running a command as a child process, and ending every process that it started. */
#ifndef PACE_METER_CHILD_H
#define PACE_METER_CHILD_H

#include "base/error.h"

#include <sys/types.h>

typedef struct pace_child_setup {
    char *const *words; /* the first is looked up in $PATH */
    char *const *environment;
    int streams[3]; /* its standard input, output and error; -1 for ours */
    double grace;   /* seconds between a signal to end and SIGKILL */
} pace_child_setup;

/* Of the command and all its descendants. */
typedef struct pace_child_usage {
    double user_seconds, system_seconds;
    int64_t largest_bytes; /* the peak of the largest process */
    bool inherited;        /* that peak may be what it held as our fork, before exec */
    int left_behind;       /* processes that outlived the command, and were ended */
    bool survivors;        /* some could not be ended */
} pace_child_usage;

/* A zeroed one was never started. */
typedef struct pace_child {
    pid_t supervisor; /* the ancestor of all that the command starts */
    int socket;       /* readable when the supervisor has sent an event */

    double started, paused_at, ended_at; /* on pace_clock; the last two are 0 until then */
    double paused_seconds;
    int failure;     /* the errno, if the command could not be run */
    int wait_status; /* once it has ended */
    bool done;       /* its descendants have ended too, and `usage` is known */
    pace_child_usage usage;
} pace_child;

/* Refuses a program that is not there, or may not be run. */
pace_status pace_child_check(const char *program, pace_error *error);

/* Release the child also after a failure. */
pace_status pace_child_start(pace_child *child, const pace_child_setup *setup, pace_error *error);

/* Applies the supervisor's pending events, without waiting. */
void pace_child_update(pace_child *child);

/* For how long the command has run, leaving out the time for which it was suspended. */
double pace_child_seconds(const pace_child *child);

/* Passes a signal on. If it `ends` the command, SIGKILL follows after the grace. `group_has_it`
 * says that our whole process group got it, so that the command does not get it twice. */
void pace_child_signal(const pace_child *child, int number, bool ends, bool group_has_it);

/* Ends whatever still runs, and waits for that. */
void pace_child_release(pace_child *child);

#endif

/* The process between the meter and a command. It adopts the command's orphans, so that all that
 * the command starts stays below it, to be counted and ended. The program that calls the library
 * thus keeps its own children, and its death ends the command too. Private to child.c. */
#ifndef PACE_METER_SUPERVISOR_H
#define PACE_METER_SUPERVISOR_H

#include "meter/child.h"

#include <sched.h>
#include <signal.h>

/* From the meter. */
typedef struct pace_order {
    int signal;
    bool ends;         /* whether the command is to end */
    bool group_has_it; /* the meter's process group got this signal already */
} pace_order;

typedef enum pace_news_kind {
    PACE_NEWS_STARTED,
    PACE_NEWS_CANNOT_RUN, /* with an errno */
    PACE_NEWS_PAUSED,
    PACE_NEWS_CONTINUED,
    PACE_NEWS_ENDED, /* with a wait status */
    PACE_NEWS_DONE,  /* with the usage */
} pace_news_kind;

/* To the meter. */
typedef struct pace_news {
    pace_news_kind kind;
    int value;
    double time; /* on pace_clock */
    pace_child_usage usage;
} pace_news;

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

/* Times far beyond a log's own span. Taken in, one such time would make every later event late. */
#ifndef PACE_DATA_EVENTS_GAPS_H
#define PACE_DATA_EVENTS_GAPS_H

#include "data/events/clock.h"
#include "data/events/events.h"

/* Reads --max-gap into seconds. NULL gives 0, which stands for the usual limit. */
pace_status pace_max_gap_parse(double *seconds, const char *text, pace_error *error);

/* The earlier events that a new time is checked against. */
typedef struct pace_history {
    pace_clock_form clock;
    double max_gap;
    int64_t count;
    int64_t first, last; /* times */
    double last_step;    /* seconds up to `last` from an earlier time; 0 if there is none */
    uint64_t lateness;   /* ticks that a new time may lie before `last` */
} pace_history;

static inline bool pace_is_too_late(const pace_history *history, int64_t time) {
    return history->count > 0 && time < history->last &&
           (uint64_t)history->last - (uint64_t)time > history->lateness;
}

/* The first `count` events of a log. */
pace_history pace_history_of(const pace_events *events, int64_t count, pace_clock_form clock,
                             double max_gap);

typedef struct pace_gap_fault {
    char text[192];
} pace_gap_fault;

/* Gives NULL, or what is wrong in words that follow the time. Without a history, a date is checked
 * against today's. */
const char *pace_gap_check(const pace_history *history, int64_t ticks, pace_gap_fault *fault);

/* Refuses the file at `path` if an event is too late for the history, or far beyond the events
 * before it or the rows round it. Without a history, the file's earlier half stands for one. */
pace_status pace_gaps_check(pace_history history, const pace_events *later, const char *path,
                            pace_error *error);

#endif

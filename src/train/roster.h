/* Where the ranks are, and which cores each one has to itself. */
#ifndef PACE_TRAIN_ROSTER_H
#define PACE_TRAIN_ROSTER_H

#include "meter/machine.h"
#include "models/ranks_state.h"

/* Follows the name of a chip that did only part of the work. */
#define PACE_OTHER_CHIPS " and others"

typedef struct pace_seat {
    pace_host_name host;
    /* The kernel's boot id. Containers are hosts that share one machine's cores and counters. */
    pace_host_name boot;
    pace_machine machine;
    int64_t quota; /* processors' worth of time */
    bool first_on_machine;
} pace_seat;

typedef struct pace_roster {
    pace_seat *seats; /* by rank; the caller frees them, even after a failure */
    int count, hosts, chips;
    char chip[160];
    int cores; /* this rank's */
} pace_roster;

pace_status pace_roster_take(pace_roster *roster, pace_ranks *ranks, pace_error *error);

/* Its second half: fills in the rest from the seats, for rank `own`. */
void pace_roster_settle(pace_roster *roster, int own);

/* Notes the first host on which a launcher has bound the ranks to fewer cores than it could. */
void pace_roster_hint(const pace_roster *roster, const pace_monitor *monitor);

#endif

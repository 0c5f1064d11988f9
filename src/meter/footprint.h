/* The most memory that a tree of processes holds at once, with each shared page counted once. */
#ifndef PACE_METER_FOOTPRINT_H
#define PACE_METER_FOOTPRINT_H

#include <stdint.h>
#include <sys/types.h>

typedef struct pace_known_processes {
    struct pace_known_process *list; /* by rising id */
    int64_t count, capacity;
} pace_known_processes;

typedef struct pace_footprint {
    pid_t ancestor; /* which is not counted itself */
    double budget;  /* the share of a processor that looking may take */

    int64_t peak_bytes;               /* 0 until a process was seen */
    double due;                       /* on pace_clock: when to look again */
    double looking_due, weighing_due; /* as far as the budget goes */
    double interval;
    int64_t unweighed_bytes; /* that page faults can have added since the last weighing */
    pace_known_processes known, spare;
} pace_footprint;

/* Call it before the tree starts: the processes that exist by then need never be traced. */
void pace_footprint_prepare(pace_footprint *footprint, double budget);
void pace_footprint_follow(pace_footprint *footprint, pid_t ancestor);

/* Call it whenever that is due. */
void pace_footprint_look(pace_footprint *footprint);
void pace_footprint_release(pace_footprint *footprint);

#endif

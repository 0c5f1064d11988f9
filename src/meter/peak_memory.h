/* The most memory that a tree of processes holds at once, with each shared page counted once. */
#ifndef PACE_METER_PEAK_MEMORY_H
#define PACE_METER_PEAK_MEMORY_H

#include <stdint.h>
#include <sys/types.h>

typedef struct pace_known_processes {
    struct pace_known_process *list; /* by rising id */
    int64_t count, capacity;
} pace_known_processes;

typedef struct pace_peak_memory {
    pid_t ancestor; /* which is not counted itself */
    double budget;  /* the share of a processor that looking may take */

    int64_t peak_bytes;               /* 0 until a process was seen */
    double due;                       /* on pace_clock: when to look again */
    double looking_due, weighing_due; /* as far as the budget goes */
    double interval;
    int64_t unweighed_bytes; /* that page faults can have added since the last weighing */
    pace_known_processes known, spare;
} pace_peak_memory;

/* Call it before the tree starts: the processes that exist by then need never be traced. */
void pace_peak_memory_prepare(pace_peak_memory *memory, double budget);
void pace_peak_memory_follow(pace_peak_memory *memory, pid_t ancestor);

/* Call it whenever that is due. */
void pace_peak_memory_sample(pace_peak_memory *memory);
void pace_peak_memory_release(pace_peak_memory *memory);

#endif

/* CPU steal time: the time that a hypervisor takes from a virtual machine to run other guests. */
#ifndef PACE_METER_STEAL_TIME_H
#define PACE_METER_STEAL_TIME_H

#include <stdint.h>

#define PACE_HIGH_STEAL 0.05 /* the fraction from which a timing gets a warning */

/* Clock ticks since boot, of all processors together. Both are 0 when unknown. */
typedef struct pace_cpu_ticks {
    int64_t worked, stolen;
} pace_cpu_ticks;

/* From `root`/proc/stat. */
pace_cpu_ticks pace_cpu_ticks_read(const char *root);

/* The fraction of the CPU time wanted between two readings that was stolen. NaN when there are too
 * few ticks to tell. */
double pace_steal_fraction(pace_cpu_ticks before, pace_cpu_ticks after);

#endif

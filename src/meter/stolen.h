/* Time that a hypervisor takes from a virtual machine's processors, to run other guests. */
#ifndef PACE_METER_STOLEN_H
#define PACE_METER_STOLEN_H

#include <stdint.h>

#define PACE_MUCH_STOLEN 0.05 /* the share from which a time deserves a warning */

/* Clock ticks since boot, of all processors together. Both are 0 when unknown. */
typedef struct pace_ticks {
    int64_t worked, stolen;
} pace_ticks;

/* From `root`/proc/stat. */
pace_ticks pace_ticks_read(const char *root);

/* Of the time that the processors had work between two readings, the share for which they were
 * kept from it. NaN when the ticks are too few to tell. */
double pace_stolen_share(pace_ticks before, pace_ticks after);

#endif

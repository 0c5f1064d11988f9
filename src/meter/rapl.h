/* The processor's energy counters, in /sys/class/powercap. */
#ifndef PACE_METER_RAPL_H
#define PACE_METER_RAPL_H

#include "base/file.h"
#include "meter/energy.h"

typedef struct pace_rapl_zone {
    pace_path folder;
    char name[80]; /* "package-0", "package-0/dram", "psys" */
    pace_energy_part part;
    double range; /* in joules, at which the counter wraps; 0 when unknown */
} pace_rapl_zone;

/* Finds each package, its memory and the platform once, however many zones show them, whether or
 * not their counters may be read. Returns their number. */
int pace_rapl_find(pace_rapl_zone zones[PACE_MAX_ZONES], const char *root);

/* The counter, in joules; NaN when it cannot be read. */
double pace_rapl_read(const pace_rapl_zone *zone);

#endif

/* The energy of a run, from counters that overlap: which of them count, and what they cover. */
#ifndef PACE_METER_ENERGY_H
#define PACE_METER_ENERGY_H

#include "meter/gpu.h"

enum { PACE_MAX_ZONES = 64 };

/* Bit flags. */
typedef enum pace_part {
    PACE_PART_PROCESSOR = 1,
    PACE_PART_MEMORY = 2,
    PACE_PART_GPU = 4,
    PACE_PART_PLATFORM = 8, /* the processor, and whatever else the board's maker chose */
} pace_part;

typedef struct pace_energy_source {
    char name[96];
    const char *counter; /* "rapl", "nvml energy", "nvml power", "hwmon power" */
    pace_part part;
    bool apu;      /* a GPU's sensor for the whole package, which RAPL counts too */
    double joules; /* NaN when unknown */
    bool counted;
} pace_energy_source;

typedef struct pace_energy {
    int source_count;
    pace_energy_source sources[PACE_MAX_ZONES + PACE_MAX_GPUS];
    bool forbidden; /* there are RAPL counters that this user may not read */
    double seconds; /* between the first and the last reading */

    double joules;      /* NaN when unknown */
    unsigned parts;     /* that `joules` covers */
    bool rough;         /* too short a time for a GPU's sensor */
    const char *reason; /* why `joules` is unknown */
} pace_energy;

/* Fills in `joules` and the members after it from the sources, counting each joule once. */
void pace_energy_add_up(pace_energy *energy);

/* "processor and GPUs"; NULL for no parts. */
const char *pace_energy_covers(unsigned parts);

/* The inverse of pace_energy_covers for a single part; 0 for any other name. */
unsigned pace_energy_part(const char *name);

#endif

/* What machine this is, as far as this process may use it. */
#ifndef PACE_METER_MACHINE_H
#define PACE_METER_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

enum { PACE_CORE_WORDS = 16 };

typedef struct pace_machine {
    char chip[128];    /* the processor's model */
    int chips;         /* processor packages */
    uint64_t packages; /* the same, as a bit mask */
    int cores;         /* physical ones, within the affinity mask, quota and OMP_NUM_THREADS */
    int all_chips, all_cores, all_threads; /* of the whole machine; 0 when unknown */
    int granted_cores;                     /* within its control group; 0 when unknown */
    uint64_t bound[PACE_CORE_WORDS];       /* the cores within its affinity mask, as a bit mask */
} pace_machine;

/* Never fails: what cannot be found out is "unknown processor", or 1. */
pace_machine pace_machine_describe(void);

/* The prefix of /sys for energy counters and accelerators: $PACELINE_SYS_ROOT, or "". */
const char *pace_machine_root(void);

/* The most memory that this process has held at once; -1 when unknown. */
int64_t pace_peak_bytes(void);

/* Resets that peak to what the process holds now; false if the system does not allow it. */
bool pace_peak_bytes_reset(void);

#endif

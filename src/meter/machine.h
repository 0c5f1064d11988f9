/* What machine this is, as far as this process may use it. */
#ifndef PACE_METER_MACHINE_H
#define PACE_METER_MACHINE_H

#include <stdint.h>

typedef struct pace_machine {
    char chip[128]; /* the processor's model */
    int chips;      /* processor packages */
    int cores;      /* physical ones, within the affinity mask, quota and OMP_NUM_THREADS */
} pace_machine;

/* Never fails: what cannot be found out is "unknown processor", or 1. */
pace_machine pace_machine_describe(void);

/* The most memory that this process has held at once; -1 when unknown. */
int64_t pace_peak_bytes(void);

#endif

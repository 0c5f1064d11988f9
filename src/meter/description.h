/* The whole machine, as a run record holds it. An unknown number is NaN, and such text is NULL. */
#ifndef PACE_METER_DESCRIPTION_H
#define PACE_METER_DESCRIPTION_H

#include "base/pool.h"
#include "meter/gpu.h"
#include "meter/machine.h"

typedef struct pace_accelerator {
    const char *name, *id, *driver, *cuda;
    double memory_bytes;
} pace_accelerator;

typedef struct pace_host_description {
    bool present; /* imported results describe no machine */
    const char *host, *model, *processor, *governor, *architecture, *os, *kernel;
    double packages, cores, hardware_threads, usable_cores, memory_bytes;
    pace_accelerator *accelerators; /* NULL if unknown, which differs from none */
    int64_t accelerator_count;
} pace_host_description;

/* The result lives in `pool`, which the caller checks for exhaustion. */
pace_host_description pace_host_describe(pace_pool *pool, const pace_machine *machine,
                                         const pace_gpus *gpus, const char *root);

#endif

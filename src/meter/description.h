/* The whole machine and the use of its GPUs, as a run record holds them. A number that is unknown
 * is NaN, and such text is NULL. */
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

/* How much a run used one GPU. */
typedef struct pace_gpu_usage {
    const char *name, *id;
    const char *found_by; /* "process", "memory" or "flag" */
    const char *host;     /* only in the record of several ranks */
    double busy, peak_bytes;
    int shared; /* with another process: 1 or 0, or -1 if unknown */
} pace_gpu_usage;

/* The result lives in `pool`, which the caller checks for exhaustion. */
pace_host_description pace_host_describe(pace_pool *pool, const pace_machine *machine,
                                         const pace_gpus *gpus, const char *root);

#endif

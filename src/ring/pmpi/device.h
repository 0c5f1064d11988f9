/* Telling an accelerator's memory from the host's, without loading any accelerator's library. */
#ifndef PACE_RING_PMPI_DEVICE_H
#define PACE_RING_PMPI_DEVICE_H

#include <stdbool.h>

/* Asks the CUDA driver. In a process that has loaded ROCm or Level Zero, it is always true. */
bool pace_may_be_on_device(const void *address);

#endif

/* Machines that are not at hand: /sys trees within the scratch folder, and a stand-in for NVML. */
#ifndef PACE_TESTS_REPLAY_H
#define PACE_TESTS_REPLAY_H

#include "support/support.h"

/* Where RAPL's counters wrap on most processors. */
#define RAPL_RANGE 262143.32885

/* Writes the file at the path that `format` gives, in one step. */
void write_number(double number, const char *format, ...) PACE_PRINTF(2);

/* `zone` is such as "intel-rapl:0:1". With NaN joules the counter cannot be read. */
void replay_zone(const char *root, const char *zone, const char *name, double joules);

/* Makes the stand-in the NVML of this process. See tests/meter/stand_in_nvml.c for its files. */
void replay_nvml(const char *library);

#endif

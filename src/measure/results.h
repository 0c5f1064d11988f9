/* The record of an execution. It is made from what this process measured, then merged with those of
 * the other ranks, if any (merge.h), and then completed. docs/measure.md lists its fields. */
#ifndef PACE_MEASURE_RESULTS_H
#define PACE_MEASURE_RESULTS_H

#include "measure/execution.h"

/* `solo_seconds` is the time of the run before a group of jobs, or NaN. The record borrows from the
 * execution and its session, and the caller frees it. */
pace_record pace_results_measured(const pace_execution *execution, double solo_seconds);

/* Adds what follows from the measurements and the flags together: the system, the cost, estimated
 * energy, and the list of estimates. */
void pace_results_complete(pace_record *record, const pace_measure_config *config);

#endif

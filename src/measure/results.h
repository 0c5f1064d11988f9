/* The record of a trial, made in three steps: what this meter saw, what the other ranks' meters
 * saw, and what follows from that and the flags. docs/measure.md lists the fields. */
#ifndef PACE_MEASURE_RESULTS_H
#define PACE_MEASURE_RESULTS_H

#include "measure/trial.h"

typedef struct pace_results_setup {
    const char *workload;
    int64_t place;       /* among the runs of the call, from 1 */
    double solo_seconds; /* of the run before a group, or NaN */
} pace_results_setup;

/* NULL when memory runs out. */
json_t *pace_results_measured(const pace_trial *trial, pace_results_setup setup);

/* One record from those of all ranks, of which a missing one is null. NULL when memory runs out. */
json_t *pace_results_merge(const json_t *records, const char *launcher);

/* Names the system, and adds dollars, estimated joules and the list of estimates. */
pace_status pace_results_finish(json_t *record, const pace_request *request, pace_error *error);

#endif

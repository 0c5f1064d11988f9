/* The record's "jobs": copies of one run that shared a machine. */
#ifndef PACE_RUNS_JOBS_H
#define PACE_RUNS_JOBS_H

#include "runs/run.h"
#include "runs/usage.h"

typedef struct pace_job_copy {
    const char *status;
    bool whole; /* it did all its work, or is projected to */
    double seconds, to_target;
} pace_job_copy;

/* `solo` is the seconds of a run alone, and `samples` those of a mean copy; either may be NaN. NULL
 * when memory runs out. */
json_t *pace_jobs_json(const pace_job_copy *copies, int count, double solo, double samples);

#endif

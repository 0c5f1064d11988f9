/* The list of what to run: each command with each combination of its swept values, first alone and
 * then, with --jobs, as a group of concurrent jobs. */
#ifndef PACE_MEASURE_SWEEP_H
#define PACE_MEASURE_SWEEP_H

#include "runs/record.h"

typedef struct pace_variant {
    const char *const *argv; /* with its placeholders unexpanded */
    json_t *values;          /* the text for each swept placeholder */
    int jobs;                /* a group comes right after its solo run */
    json_t *settings;        /* for its records, with secrets not yet masked */
    char name[160];          /* such as "train batch=10 jobs=4", without any secret */
} pace_variant;

/* Starts zeroed. */
typedef struct pace_sweep {
    char workload[128];
    pace_variant *variants;
    int64_t count, capacity;
} pace_sweep;

/* Also refuses a program that cannot be run. Release the sweep also after a failure. */
pace_status pace_sweep_make(pace_sweep *sweep, const char *const *const *commands,
                            const pace_measure_options *options, pace_error *error);
void pace_sweep_release(pace_sweep *sweep);

/* The arguments to run, with NULL after the last unless the pool is exhausted. {run} counts repeats
 * from 1, and {job} counts jobs from 0. */
pace_list pace_variant_argv(pace_pool *pool, const pace_variant *variant, int64_t run, int job);

#endif

/* One copy of a workload, ready to take steps. The suite owns the clock, the schedule and the
 * checks, and so treats every engine alike. */
#ifndef PACE_SUITE_RUNNER_H
#define PACE_SUITE_RUNNER_H

#include "models/model.h"
#include "suite/inputs.h"
#include "suite/worker.h"

typedef struct pace_runner_setup {
    const pace_benchmark *benchmark;
    const pace_inputs *inputs;
    pace_model_setup model; /* its seed, precision, threads, cores, instruction set and monitor */
    pace_worker *worker;    /* NULL for the native engine */
} pace_runner_setup;

typedef struct pace_work {
    double samples;
    double loss; /* summed over them */
} pace_work;

typedef struct pace_runner pace_runner;

/* The first member of each engine's own struct. */
struct pace_runner {
    /* Adds to `work`, and returns once the device is done. `steps` count from the start of
     * training, and lie within one epoch. */
    pace_status (*advance)(pace_runner *runner, pace_range steps, pace_work *work,
                           pace_error *error);

    /* A model's validation score; for a ceiling, 1 if its results so far are exact, else 0. */
    pace_status (*validate)(pace_runner *runner, double *score, pace_error *error);
    void (*free)(pace_runner *runner);

    pace_runner_setup setup;
    int64_t epoch_steps; /* 0 for a ceiling */
    int64_t parameters;
    int threads;
    bool bf16;
    int64_t host_bytes, device_bytes; /* a twin's peaks, as of its last answer; else 0 */
};

/* Free `*out`, unless it is NULL, also after a failure. */
pace_status pace_native_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error);
pace_status pace_matrix_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error);
pace_status pace_memory_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error);
pace_status pace_twin_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error);

/* The trainer's own model of a workload. */
pace_status pace_native_model(pace_model **out, const pace_runner_setup *setup, pace_error *error);

/* Has a worker import what a workload needs, which takes seconds that are no part of a run. */
pace_status pace_twin_load(pace_worker *worker, const pace_benchmark *benchmark,
                           const pace_monitor *monitor, pace_error *error);

/* Writes what a twin needs beside the inputs, and gives the request that opens it. */
pace_status pace_twin_request(json_t **request, const pace_runner_setup *setup, pace_error *error);

/* The samples in a step of a ceiling. */
double pace_ceiling_step(const pace_benchmark *benchmark);

#endif

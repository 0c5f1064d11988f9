/* The suites and their workloads. All that shapes the work is stated here, and none of it is left
 * to a trainer's defaults. A change to any of it needs a new version in the suites' prefix. */
#ifndef PACE_SUITE_CATALOG_H
#define PACE_SUITE_CATALOG_H

#include "base/error.h"

typedef enum pace_benchmark_kind {
    PACE_BENCH_TGN,
    PACE_BENCH_BERT,
    PACE_BENCH_RESNET,
    PACE_BENCH_MATRIX, /* from here on they train nothing */
    PACE_BENCH_MEMORY,
    PACE_BENCH_ALLREDUCE,
} pace_benchmark_kind;

enum {
    PACE_STRETCHES = 4,
    PACE_GENERATED_CLASSES = 8,
    PACE_MOST_BENCHMARKS = 16, /* in a suite */
};

/* What the PyTorch twin loses in float64, as a mean over each of the first stretches of steps. */
typedef struct pace_reference {
    const char *data_sha256;
    int64_t parameters;
    double losses[PACE_STRETCHES];
} pace_reference;

typedef struct pace_benchmark {
    const char *name;
    const char *about;
    pace_benchmark_kind kind;
    const char *shared_name; /* in the records, if several settings do the same work */

    const char *data;  /* a public set; NULL for `rows` generated ones */
    const char *model; /* an architecture; or with a slash, a name on the hub */
    int64_t rows;
    int64_t size;  /* features an event, tokens a row, pixels a side; a ceiling's side or count */
    int64_t depth; /* layers of a generated BERT, each 64 wide for each of them */
    int64_t batch;
    double learning_rate, weight_decay;
    double warm_up; /* the share of the steps over which the rate rises; 0 keeps it constant */

    /* A workload with a `job` is timed in its steady state, for the time of so many samples. */
    int64_t job;
    int64_t lap;     /* a run is a whole number of these steps; 0 for epochs */
    int64_t stretch; /* steps */
    const pace_reference *reference;
    double tolerance, bf16_tolerance; /* of a loss */

    /* Any other is timed from its first touch of the data, to its target or else its end. */
    int64_t epochs, steps;
    int64_t validation_steps; /* between validations; 0 for an epoch */
    double target;

    double floor; /* without a reference or a target: the score of any sound run after `steps` */
} pace_benchmark;

typedef struct pace_suite {
    const char *name;
    const char *about;  /* NULL for a small one that only tests use */
    const char *prefix; /* of its workloads' names in records */
    int64_t runs;
    double run_seconds;               /* the least that a run in the steady state is timed for */
    const pace_benchmark *benchmarks; /* ends with one without a name */
} pace_suite;

/* Ends with one without a name. */
extern const pace_suite pace_suites[];

pace_status pace_suite_find(const pace_suite **suite, const char *name, pace_error *error);

/* Marks the workloads that `only` names, or without it, all that can run on so many ranks. */
pace_status pace_suite_choose(bool chosen[PACE_MOST_BENCHMARKS], const pace_suite *suite,
                              const char *only, int ranks, pace_error *error);

static inline bool pace_benchmark_trains(const pace_benchmark *benchmark) {
    return benchmark->kind < PACE_BENCH_MATRIX;
}

/* "tgn", "matrix" */
const char *pace_benchmark_kind_name(const pace_benchmark *benchmark);

/* What its samples are, and the score that it is validated by, or NULL. */
const char *pace_benchmark_unit(const pace_benchmark *benchmark);
const char *pace_benchmark_metric(const pace_benchmark *benchmark);

/* Where `epochs` or `steps` end it. */
int64_t pace_benchmark_last_step(const pace_benchmark *benchmark, int64_t epoch_steps);

double pace_benchmark_learning_rate(const pace_benchmark *benchmark, int64_t step,
                                    int64_t epoch_steps);

#endif

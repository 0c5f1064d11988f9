/* Running the small suites through the public API, and looking into the JSON that comes out. */
#ifndef PACE_TESTS_BENCHING_H
#define PACE_TESTS_BENCHING_H

#include "support/comparing.h"

#include <paceline/bench.h>

typedef struct benched {
    pace_status status;
    pace_error error;
    const json_t *json, *runs, *scores; /* NULL without a result */
    const char *summary;
} benched;

/* Valid until the next call. The suite is "test" unless the options name another. */
const benched *bench(pace_bench_options options);

/* The same for a call that must succeed. */
const benched *bench_well(pace_bench_options options);

#endif

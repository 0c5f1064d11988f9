/* Uses of the public API. Each runs in a folder of its own, writes only below "out", and hands what
 * it got back to outcome.h. */
#ifndef PACE_TESTS_ALLOCATION_SCENARIOS_H
#define PACE_TESTS_ALLOCATION_SCENARIOS_H

#include "allocation/outcome.h"

typedef struct scenario {
    const char *name; /* its group, a dot, and its own */
    pace_status (*run)(pace_error *error);
    const char *seed;      /* of a fuzz target, whose files it finds in its folder; may be NULL */
    void (*prepare)(void); /* makes further files, once; may be NULL */
} scenario;

/* Both end with one without a name. */
extern const scenario model_scenarios[], tool_scenarios[];

#endif

/* What some calls returned and wrote, as text in which times and other readings are blanked. */
#ifndef PACE_TESTS_ALLOCATION_OUTCOME_H
#define PACE_TESTS_ALLOCATION_OUTCOME_H

#include "fuzz/input.h"

#include <paceline/run.h>

/* These two allocate nothing, so they may run while the allocator is armed. */
void keep_text(const char *text);
void keep_record(const char *json); /* whose readings differ from run to run */

/* For a call's status and its out pointer, which they free. */
pace_status keep_run(pace_status status, pace_run *const *run, pace_error *error);
pace_status keep_answer(pace_status status, char *const *text);

/* All that was kept since the last call, and a line for each file in the folder "out". The caller
 * frees it. */
char *take_outcome(void);

/* A file in "out" that is not whole; or NULL. `expected` is the outcome without a fault. */
const char *find_broken_file(const char *expected);

#endif

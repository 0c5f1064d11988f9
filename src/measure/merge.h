/* One record from the records of a launch's ranks. */
#ifndef PACE_MEASURE_MERGE_H
#define PACE_MEASURE_MERGE_H

#include "runs/record.h"

/* A rank whose record never came has the status PACE_RUN_UNKNOWN, as a zeroed record does; at
 * least one has come. `merged` borrows nothing from the ranks, and is zeroed after a failure. */
pace_status pace_merge_ranks(pace_record *merged, const pace_record *ranks, int64_t count,
                             const char *launcher, pace_error *error);

#endif

/* Which members differ among some JSON objects, such as the settings of a workload's rows. */
#ifndef PACE_RUNS_COMPARE_DIFF_H
#define PACE_RUNS_COMPARE_DIFF_H

#include "base/index.h"
#include "io/json.h"

/* Start it zeroed. It borrows from the objects. */
typedef struct pace_diff {
    int64_t count;      /* of objects */
    pace_index values;  /* by member */
    pace_index varying; /* the members that have more than one value */
} pace_diff;

void pace_diff_add(pace_pool *pool, pace_diff *diff, const json_t *object);

static inline bool pace_diff_varies(const pace_diff *diff, const char *key) {
    return pace_index_find(&diff->varying, key).count > 0;
}

static inline bool pace_diff_some_lack(const pace_diff *diff, const char *key) {
    return pace_index_find(&diff->values, key).count < diff->count;
}

/* A text that equal values share, whatever the order of their members. */
const char *pace_key_of_json(pace_pool *pool, const json_t *value);

#endif

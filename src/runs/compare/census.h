/* Which members differ among some JSON objects, such as the settings of a workload's rows. */
#ifndef PACE_RUNS_COMPARE_CENSUS_H
#define PACE_RUNS_COMPARE_CENSUS_H

#include "base/index.h"
#include "io/json.h"

/* Start it zeroed. It borrows from the objects. */
typedef struct pace_census {
    int64_t count;      /* of objects */
    pace_index values;  /* by member */
    pace_index varying; /* the members that have more than one value */
} pace_census;

void pace_census_add(pace_pool *pool, pace_census *census, const json_t *object);

static inline bool pace_census_varies(const pace_census *census, const char *key) {
    return pace_index_find(&census->varying, key).count > 0;
}

static inline bool pace_census_some_lack(const pace_census *census, const char *key) {
    return pace_index_find(&census->values, key).count < census->count;
}

/* A text that equal values share, whatever the order of their members. */
const char *pace_key_of_json(pace_pool *pool, const json_t *value);

#endif

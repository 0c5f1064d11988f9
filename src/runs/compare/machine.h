/* Which runs were made on like machines. A chip's name does not tell: a cloud sells one chip in
 * many sizes, and some call every generation "AMD EPYC". */
#ifndef PACE_RUNS_COMPARE_MACHINE_H
#define PACE_RUNS_COMPARE_MACHINE_H

#include "runs/record.h"

enum { PACE_MACHINE_FACTS = 10 };

/* The hardware of a host, without what tells one such host from another. */
typedef struct pace_machine_type {
    const char *facts[PACE_MACHINE_FACTS]; /* as a label says them; empty if unknown */
    const char *key;                       /* all of them; empty if the record has no machine */
} pace_machine_type;

/* A type for each of the `records`; like machines get the same pointer. NULL if memory runs out. */
const pace_machine_type **pace_machine_types(pace_pool *pool, const pace_records *records);

/* For each of some different `types`, as few facts as tell them apart: "64 cores". */
const char **pace_machine_labels(pace_pool *pool, pace_list types);

#endif

/* Small, quick training runs through the public API. */
#ifndef PACE_TESTS_TRAINING_H
#define PACE_TESTS_TRAINING_H

#include "support/support.h"

#include "runs/run.h"

#include <paceline/paceline.h>

/* Returns `path`. */
const char *generate(const char *path, pace_generate_options options);

/* Narrow widths, and `size` filled in. `out` may be NULL. */
pace_status train_small(pace_run **out, const char *data, pace_train_options options,
                        pace_error *error);

/* The value at a path in the run's JSON; NULL if it is absent. The list "runs" itself is valid
 * until the next call, and all else as long as the run. */
const json_t *field_at(const pace_run *run, const char *path);

/* Fails unless the record has a number there. */
double number_at(const pace_run *run, const char *path);
const char *text_at(const pace_run *run, const char *path);

/* Whether a file of this name has the same bytes in both folders. */
bool same_file(const char *folder, const char *other_folder, const char *name);

#endif

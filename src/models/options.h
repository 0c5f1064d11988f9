/* Checking a model's options, in which zero stands for the default. `name` is the flag. */
#ifndef PACE_MODELS_OPTIONS_H
#define PACE_MODELS_OPTIONS_H

#include "base/error.h"

/* From 1 to `most`. */
pace_status pace_settle_count(int64_t *setting, const char *name, int64_t given, int64_t usual, int64_t most,
                              pace_error *error);

/* From 0, which is given as PACE_OFF, to below `limit`. */
pace_status pace_settle_number(double *setting, const char *name, double given, double usual, double limit,
                               pace_error *error);

#endif

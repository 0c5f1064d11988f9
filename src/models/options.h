/* Checking a model's options, in which zero stands for the default. `name` is the flag. */
#ifndef PACE_MODELS_OPTIONS_H
#define PACE_MODELS_OPTIONS_H

#include "base/isa.h"

#include <paceline/train.h>

pace_status pace_check_hardware(int64_t threads, pace_precision precision, pace_isa isa,
                                pace_error *error);

/* From 1 to `most`. */
pace_status pace_settle_count(int64_t *setting, const char *name, int64_t given, int64_t usual,
                              int64_t most, pace_error *error);

/* From 0, which is given as PACE_OFF, to below `limit`. */
pace_status pace_settle_number(double *setting, const char *name, double given, double usual,
                               double limit, pace_error *error);

/* The share of --val-fraction, or 0 for the default. It excludes --val. */
pace_status pace_settle_val_fraction(double *share, double given, const char *val,
                                     pace_error *error);

#endif

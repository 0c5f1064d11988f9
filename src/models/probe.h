/* A linear probe: a classifier on a frozen network's features. */
#ifndef PACE_MODELS_PROBE_H
#define PACE_MODELS_PROBE_H

#include "base/memory.h"

typedef struct pace_probe {
    int64_t samples, width, classes;
    const float *features; /* [samples][width] */
    const int32_t *labels; /* by sample */
    int threads;

    /* The result, in the caller's memory. Its logits sum to zero over the classes. */
    float *weights; /* [classes][width] */
    float *bias;    /* [classes] */

    double prior_power; /* a class's prior is its frequency to this power */
} pace_probe;

/* Linear discriminant analysis with a shrunk covariance, which has a closed form and nothing to
 * tune. The logits are calibrated by leave-one-out cross-validation. The result does not depend on
 * the number of threads. */
pace_status pace_probe_fit(const pace_probe *probe, pace_error *error);

#endif

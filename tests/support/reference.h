/* Comparing a network with the tensors that a twin stored. */
#ifndef PACE_TESTS_REFERENCE_H
#define PACE_TESTS_REFERENCE_H

#include "io/safetensors.h"
#include "nn/parameters.h"

/* The caller frees both results. `count` may be NULL. */
float *reference_values(const pace_tensor_file *file, const char *prefix, const char *name,
                        int64_t *count);
float *exported_values(const pace_parameters *parameters, int tensor, pace_part part);

/* With `b` NULL, the norm of `a`. */
double distance(const float *a, const float *b, int64_t count);

#endif

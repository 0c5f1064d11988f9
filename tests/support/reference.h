/* Comparing a network with the tensors that a twin stored. */
#ifndef PACE_TESTS_REFERENCE_H
#define PACE_TESTS_REFERENCE_H

#include "base/isa.h"
#include "io/safetensors.h"
#include "nn/parameters.h"

/* The caller frees both results. `count` may be NULL. */
float *reference_values(const pace_tensor_file *file, const char *prefix, const char *name,
                        int64_t *count);
float *exported_values(const pace_parameters *parameters, int tensor, pace_part part);

/* With `b` NULL, the norm of `a`. */
double distance(const float *a, const float *b, int64_t count);

/* The best instruction set, or the one that $PACELINE_ISA names. oneDNN keeps to the first set that
 * a process opens it with, so a test that tries several begins with this one. */
pace_isa chosen_isa(void);

/* Fails unless `error` is a number up to `bound`. With $SHOW_ERRORS set it also prints it,
 * which is how the bounds are measured. */
void assert_error(const char *kind, const char *name, double error, double bound);

#endif

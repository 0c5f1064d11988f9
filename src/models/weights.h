/* A model's parameters in a safetensors file, under PyTorch's names and in its layout. */
#ifndef PACE_MODELS_WEIGHTS_H
#define PACE_MODELS_WEIGHTS_H

#include "io/safetensors.h"
#include "nn/parameters.h"

/* How many floats the `buffer` of the calls below must hold. */
int64_t pace_weights_buffer_size(const pace_parameters *parameters);

/* With `optimiser`, each tensor NAME comes with adam.mean.NAME and adam.square.NAME, or with
 * sgd.velocity.NAME. */
void pace_weights_save(const pace_parameters *parameters, bool optimiser, float *buffer,
                       pace_tensor_writer *writer);
pace_status pace_weights_load(pace_parameters *parameters, bool optimiser, float *buffer,
                              const pace_tensor_file *file, pace_error *error);

typedef struct pace_stored_tensor {
    const pace_tensor *tensor;
    pace_part part;
    const char *name; /* in the file */
} pace_stored_tensor;

/* Reads one tensor, whose place must still be zero. */
pace_status pace_weights_read(pace_parameters *parameters, pace_stored_tensor stored, float *buffer,
                              const pace_tensor_file *file, pace_error *error);

/* As files have it. */
pace_tensor_shape pace_weights_shape(const pace_tensor *tensor);

#endif

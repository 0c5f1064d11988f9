/* A model's parameters in a safetensors file, under PyTorch's names and in its layout. */
#ifndef PACE_MODELS_WEIGHTS_H
#define PACE_MODELS_WEIGHTS_H

#include "io/safetensors.h"
#include "nn/parameters.h"

/* A tensor's name in a file. */
typedef struct pace_stored_name {
    char text[2 * PACE_TENSOR_NAME_SIZE];
} pace_stored_name;

/* With `optimiser`, each tensor NAME comes with adam.mean.NAME and adam.square.NAME, or with
 * sgd.velocity.NAME. */
void pace_weights_save(const pace_parameters *parameters, bool optimiser,
                       pace_tensor_writer *writer);
pace_status pace_weights_load(pace_parameters *parameters, bool optimiser,
                              const pace_tensor_file *file, pace_error *error);

/* Reads the tensor that the file calls `name`. Its weights must still be zero. */
pace_status pace_weights_read(pace_parameters *parameters, const pace_tensor *tensor,
                              const char *name, const pace_tensor_file *file, pace_error *error);

/* Replaces the weights of the tensors from `first` to the last with `values`, which holds them one
 * after another in PyTorch's layout. */
void pace_weights_set_from(pace_parameters *parameters, int first, const float *values);

/* As files have it. */
pace_tensor_shape pace_weights_shape(const pace_tensor *tensor);

#endif

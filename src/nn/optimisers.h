/* The optimisers of models that store their gradients. Threads share the parameters in chunks. */
#ifndef PACE_NN_OPTIMISERS_H
#define PACE_NN_OPTIMISERS_H

#include "nn/parameters.h"
#include "ops/device.h"

typedef struct pace_chunk {
    const pace_tensor *tensor;
    pace_range rows;
    double square_sum; /* of its gradients, for an optimiser that clips */
} pace_chunk;

/* Set the hyperparameters that its kind of step reads, and open it. */
typedef struct pace_optimiser {
    double weight_decay;
    double clip;     /* AdamW's limit on the gradients' norm; 0 for none */
    double momentum; /* SGD's */

    const pace_parameters *parameters;
    const pace_device *device;
    pace_chunk *chunks;
    int64_t count, capacity;

    /* Of the step at hand. */
    double learning_rate, share;
    pace_adam_step adam;
} pace_optimiser;

pace_status pace_optimiser_open(pace_optimiser *optimiser, const pace_parameters *parameters,
                                const pace_device *device, pace_error *error);
void pace_optimiser_free(pace_optimiser *optimiser);

/* AdamW with clipping. One pass finds the gradients' norm. A second updates the weights, writes
 * their bf16 copy, and clears the gradients that are added to. `number` counts steps from 1. Gives
 * the norm before clipping; if that is not finite, the weights are left alone. */
double pace_adamw_step(pace_optimiser *adamw, double learning_rate, int64_t number);

/* After AdamW's state was loaded: finds the embedding rows that have any. */
void pace_adamw_resume(pace_optimiser *adamw);

/* SGD with Nesterov's momentum. It also moves the batch norms' running statistics, and clears the
 * gradients that are added to. `share` is how much of a full step the images were, by which their
 * statistics were weighted. */
void pace_sgd_update(pace_optimiser *sgd, double learning_rate, double share);

#endif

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

typedef struct pace_chunks {
    const pace_parameters *parameters;
    const pace_device *device;
    pace_chunk *list;
    int64_t count, capacity;
} pace_chunks;

pace_status pace_chunks_open(pace_chunks *chunks, const pace_parameters *parameters,
                             const pace_device *device, pace_error *error);
void pace_chunks_free(pace_chunks *chunks);

static inline pace_matrix pace_chunks_part(const pace_chunks *chunks, const pace_tensor *tensor,
                                           pace_range rows, pace_part part) {
    return pace_parameters_part(chunks->parameters, pace_rows_in(tensor->pieces[0].place, rows),
                                part);
}

/* AdamW with clipping, for a model that stores its gradients. One pass finds their norm. A second
 * updates the weights, writes their bf16 copy, and clears the gradients that are added to. */

/* Set the first two fields, and open the chunks. */
typedef struct pace_adamw {
    double weight_decay;
    double clip; /* the most that the gradients' norm may be; 0 for no limit */

    pace_chunks chunks;
    pace_adam_step step;
    float decay;
} pace_adamw;

/* After the optimiser's state was loaded: finds the embedding rows that have any. */
void pace_adamw_resume(pace_adamw *adamw);

/* `number` counts steps from 1. Gives the norm before clipping; if that is not finite, the weights
 * are left alone. */
double pace_adamw_step(pace_adamw *adamw, double learning_rate, int64_t number);

/* SGD with Nesterov's momentum. It also moves the batch norms' running statistics, and clears the
 * gradients that are added to. */
typedef struct pace_sgd {
    double momentum, weight_decay;
    pace_chunks chunks;
} pace_sgd;

/* `share` is how much of a full step the images were, by which their statistics were weighted. */
void pace_sgd_update(const pace_sgd *sgd, double learning_rate, double share);

#endif

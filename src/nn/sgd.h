/* SGD with Nesterov's momentum. It also moves the batch norms' running statistics, and clears the
 * gradients that are added to. */
#ifndef PACE_NN_SGD_H
#define PACE_NN_SGD_H

#include "nn/chunks.h"

typedef struct pace_sgd {
    double momentum, weight_decay;
    pace_chunks chunks;
} pace_sgd;

/* `share` is how much of a full step the images were, by which their statistics were weighted. */
void pace_sgd_update(const pace_sgd *sgd, double learning_rate, double share);

#endif

/* AdamW with clipping, for a model that stores its gradients. One pass finds their norm. A second
 * updates the weights, writes their bf16 copy, and clears the gradients that are added to. */
#ifndef PACE_NN_ADAMW_H
#define PACE_NN_ADAMW_H

#include "nn/chunks.h"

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

#endif

/* Softmax over classes, and its cross-entropy. */
#ifndef PACE_OPS_CLASSES_H
#define PACE_OPS_CLASSES_H

#include "ops/matrix.h"

typedef struct pace_class_choice {
    int32_t best; /* the most probable class */
    float probability;
    float loss; /* if the row has a label */
} pace_class_choice;

/* Chooses for each row of `logits`. With `labels`, the logits then become the gradient of the
 * losses' sum, times `scale`. */
void pace_classify(pace_class_choice *choices, pace_matrix logits, const int32_t *labels,
                   double scale);

#endif

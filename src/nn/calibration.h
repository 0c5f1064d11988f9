/* Platt scaling whose slope and shift a small network chooses for each source:
 *
 *   [a, b] = Output relu(Hidden inputs)        calibrated = 2 sigmoid(a) logit + b
 *
 * The slope is positive, so a source's candidates keep their order. No gradient reaches the logit
 * or the inputs. */
#ifndef PACE_NN_CALIBRATION_H
#define PACE_NN_CALIBRATION_H

#include "nn/layer.h"

typedef struct pace_calibration {
    pace_matrix hidden_weights, output_weights;
    pace_matrix inputs, hidden; /* a row a source, and a last column of 1 */
    pace_matrix outputs;        /* the slope and the shift */
    pace_matrix hidden_gradients, output_gradients;
    int64_t source_count; /* of this step; set before the update */
} pace_calibration;

void pace_calibration_build(pace_calibration *layer, const pace_builder *builder, int64_t inputs,
                            int64_t most_sources);

/* This also clears the sources' gradients. */
void pace_calibration_forward(const pace_calibration *layer, const pace_ops *ops,
                              pace_range sources);

static inline float pace_calibrated(const pace_calibration *layer, int64_t source, float logit) {
    const float *outputs = pace_row(layer->outputs, source);
    return outputs[0] * logit + outputs[1];
}

/* Adds the gradient of one link's binary cross-entropy, times `weight`. */
void pace_calibration_learn(const pace_calibration *layer, int64_t source, float logit, bool truth,
                            float weight);
void pace_calibration_backward(const pace_calibration *layer, const pace_ops *ops,
                               pace_range sources);

#endif

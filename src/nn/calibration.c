#include "nn/calibration.h"

#include <math.h>

enum { HIDDEN = 32, OUTPUTS = 2 };

void pace_calibration_build(pace_calibration *layer, const pace_builder *builder, int64_t inputs,
                            int64_t most_sources) {
    const pace_matrix first = pace_parameters_take(builder->parameters, inputs + 1, HIDDEN);
    const pace_matrix second = pace_parameters_take(builder->parameters, HIDDEN + 1, OUTPUTS);
    layer->hidden_weights = first;
    layer->output_weights = second;
    layer->inputs = pace_matrix_take(builder->arena, most_sources, inputs + 1);
    layer->hidden = pace_matrix_take(builder->arena, most_sources, HIDDEN + 1);
    layer->outputs = pace_matrix_take(builder->arena, most_sources, OUTPUTS);
    layer->hidden_gradients = pace_matrix_take(builder->arena, most_sources, HIDDEN);
    layer->output_gradients = pace_matrix_take(builder->arena, most_sources, OUTPUTS);
    pace_builder_fill(builder, pace_columns(layer->inputs, inputs, 1), 1);

    const pace_tensor tensors[] = {
        {"calibration.hidden.weight", HIDDEN, inputs, inputs, {{pace_rows(first, 0, inputs)}}},
        {"calibration.hidden.bias", HIDDEN, 0, inputs, {{pace_rows(first, inputs, 1)}}},
        {"calibration.output.weight", OUTPUTS, HIDDEN, HIDDEN, {{pace_rows(second, 0, HIDDEN)}}},
        {"calibration.output.bias", OUTPUTS, 0, HIDDEN, {{pace_rows(second, HIDDEN, 1)}}},
    };
    for (size_t i = 0; i < PACE_COUNT(tensors); i++)
        pace_parameters_name(builder->parameters, tensors[i]);
    const int64_t *rows = &layer->source_count;
    pace_adam_add(builder->adam,
                  (pace_strip){first, {{layer->inputs, layer->hidden_gradients, rows}}});
    pace_adam_add(builder->adam,
                  (pace_strip){second, {{layer->hidden, layer->output_gradients, rows}}});
}

static float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

void pace_calibration_forward(const pace_calibration *layer, const pace_ops *ops,
                              pace_range sources) {
    const pace_matrix hidden = pace_rows_in(layer->hidden, sources);
    const pace_matrix outputs = pace_rows_in(layer->outputs, sources);
    ops->multiply(pace_columns(hidden, 0, HIDDEN), pace_rows_in(layer->inputs, sources),
                  layer->hidden_weights, 0);
    for (int64_t row = 0; row < hidden.rows; row++) {
        float *values = pace_row(hidden, row);
        for (int i = 0; i < HIDDEN; i++)
            values[i] = values[i] < 0 ? 0 : values[i];
        values[HIDDEN] = 1;
    }
    ops->multiply(outputs, hidden, layer->output_weights, 0);
    for (int64_t row = 0; row < outputs.rows; row++)
        *pace_row(outputs, row) = 2 * sigmoid(*pace_row(outputs, row));
    ops->fill(pace_rows_in(layer->output_gradients, sources), 0);
}

void pace_calibration_learn(const pace_calibration *layer, int64_t source, float logit, bool truth,
                            float weight) {
    const float slope = *pace_row(layer->outputs, source);
    const float error = weight * (sigmoid(pace_calibrated(layer, source, logit)) - (float)truth);
    float *gradients = pace_row(layer->output_gradients, source);
    gradients[0] += error * logit * slope * (1 - slope / 2);
    gradients[1] += error;
}

void pace_calibration_backward(const pace_calibration *layer, const pace_ops *ops,
                               pace_range sources) {
    ops->multiply(pace_rows_in(layer->hidden_gradients, sources),
                  pace_rows_in(layer->output_gradients, sources),
                  pace_rows(layer->output_weights, 0, HIDDEN), PACE_TRANSPOSE_B);
    for (int64_t row = sources.begin; row < sources.end; row++) {
        const float *values = pace_row(layer->hidden, row);
        float *gradients = pace_row(layer->hidden_gradients, row);
        for (int i = 0; i < HIDDEN; i++)
            gradients[i] = values[i] > 0 ? gradients[i] : 0;
    }
}

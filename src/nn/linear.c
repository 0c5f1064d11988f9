#include "nn/linear.h"

#include "base/random.h"

#include <stdio.h>

pace_parameter_view pace_learnt_take(pace_parameters *parameters, pace_name name,
                                     pace_tensor tensor) {
    char text[PACE_TENSOR_NAME_SIZE];
    snprintf(text, sizeof text, "%s%s%s", name.scope, name.layer, name.ending ? name.ending : "");
    const bool matrix = tensor.inputs > 0;
    const pace_matrix values = matrix
                                   ? pace_parameters_take(parameters, tensor.outputs, tensor.inputs)
                                   : pace_parameters_take(parameters, 1, tensor.outputs);
    tensor.name = text;
    tensor.pieces[0] = (pace_piece){values, matrix};
    pace_parameters_name(parameters, tensor);
    return (pace_parameter_view){values, pace_parameters_part(parameters, values, PACE_GRADIENTS)};
}

pace_linear pace_linear_take(pace_parameters *parameters, pace_name name, int64_t inputs,
                             int64_t outputs) {
    pace_linear linear = {0};
    name.ending = ".weight";
    linear.weights = pace_learnt_take(
        parameters, name,
        (pace_tensor){.outputs = outputs, .inputs = inputs, .decays = true, .multiplies = true});
    linear.factor = pace_parameters_factor(parameters, linear.weights.values);
    name.ending = ".bias";
    linear.bias = pace_learnt_take(parameters, name, (pace_tensor){.outputs = outputs});
    return linear;
}

pace_dropout pace_pass_dropout(const pace_pass *pass, int site, double rate,
                               const int64_t *mask_ids) {
    return (pace_dropout){pass->has_dropout ? (float)rate : 0,
                          pace_random_at(pass->key, (uint64_t)site), mask_ids};
}

void pace_linear_forward(const pace_pass *pass, const pace_linear *linear, pace_matrix output,
                         pace_matrix input) {
    pace_device_multiply(pass->device, output, input, linear->factor,
                         linear->by_input ? 0 : PACE_TRANSPOSE_B);
}

void pace_linear_backward_weights(const pace_pass *pass, const pace_linear *linear,
                                  pace_matrix output_gradients, pace_matrix input) {
    pace_device_multiply(pass->device, linear->weights.gradients,
                         linear->by_input ? input : output_gradients,
                         linear->by_input ? output_gradients : input,
                         PACE_TRANSPOSE_A | (pass->first ? 0 : PACE_ADD));
}

void pace_linear_backward_input(const pace_pass *pass, const pace_linear *linear,
                                pace_matrix input_gradients, pace_matrix output_gradients,
                                bool add) {
    pace_device_multiply(pass->device, input_gradients, output_gradients, linear->factor,
                         (linear->by_input ? PACE_TRANSPOSE_B : 0) | (add ? PACE_ADD : 0));
}

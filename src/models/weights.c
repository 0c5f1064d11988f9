#include "models/weights.h"

typedef struct stored_name {
    char text[128];
} stored_name;

static stored_name name_of(const pace_parameters *parameters, const pace_tensor *tensor, int part) {
    static const char *const prefixes[] = {"", "adam.mean.", "adam.square."};
    stored_name name;
    snprintf(name.text, sizeof name.text, "%s%s",
             parameters->sgd && part == PACE_EXP_AVG ? "sgd.velocity." : prefixes[part],
             tensor->name);
    return name;
}

static int last_stored(const pace_parameters *parameters, bool optimiser) {
    return !optimiser ? PACE_WEIGHTS : parameters->sgd ? PACE_EXP_AVG : PACE_EXP_AVG_SQ;
}

pace_tensor_shape pace_weights_shape(const pace_tensor *tensor) {
    const int64_t width = tensor->head_width, window = tensor->window;
    if (window > 0)
        return (pace_tensor_shape){tensor->outputs, tensor->inputs / window / window, window,
                                   window};
    if (width == 0)
        return (pace_tensor_shape){tensor->outputs, tensor->inputs};
    if (tensor->inputs == 0)
        return (pace_tensor_shape){tensor->outputs / width, width};
    return (pace_tensor_shape){tensor->outputs, tensor->inputs / width, width};
}

int64_t pace_weights_buffer_size(const pace_parameters *parameters) {
    return parameters->largest_scattered;
}

void pace_weights_save(const pace_parameters *parameters, bool optimiser, float *buffer,
                       pace_tensor_writer *writer) {
    for (int part = 0; part <= last_stored(parameters, optimiser); part++) {
        for (int i = 0; i < parameters->tensor_count; i++) {
            const pace_tensor *tensor = &parameters->tensors[i];
            if (!pace_tensor_begin(writer, name_of(parameters, tensor, part).text,
                                   pace_weights_shape(tensor)))
                continue;
            const float *block = pace_parameters_block(parameters, tensor, (pace_part)part);
            if (!block)
                pace_parameters_export(parameters, tensor, (pace_part)part, buffer);
            pace_tensor_append(writer, block ? block : buffer, pace_tensor_size(tensor));
        }
    }
}

pace_status pace_weights_read(pace_parameters *parameters, pace_stored_tensor stored, float *buffer,
                              const pace_tensor_file *file, pace_error *error) {
    float *block = pace_parameters_block(parameters, stored.tensor, stored.part);
    PACE_TRY(pace_tensor_file_read(file, stored.name, pace_weights_shape(stored.tensor),
                                   block ? block : buffer, error));
    if (!block)
        pace_parameters_import(parameters, stored.tensor, stored.part, buffer);
    return PACE_OK;
}

pace_status pace_weights_load(pace_parameters *parameters, bool optimiser, float *buffer,
                              const pace_tensor_file *file, pace_error *error) {
    pace_parameters_clear(parameters);
    for (int part = 0; part <= last_stored(parameters, optimiser); part++) {
        for (int i = 0; i < parameters->tensor_count; i++) {
            const pace_tensor *tensor = &parameters->tensors[i];
            const stored_name name = name_of(parameters, tensor, part);
            PACE_TRY(pace_weights_read(parameters,
                                       (pace_stored_tensor){tensor, (pace_part)part, name.text},
                                       buffer, file, error));
        }
    }
    return PACE_OK;
}

#include "models/weights.h"

typedef struct stored_name {
    char text[128];
} stored_name;

static stored_name name_of(const pace_tensor *tensor, int part) {
    static const char *const prefixes[PACE_PART_COUNT] = {"", "adam.mean.", "adam.square."};
    stored_name name;
    snprintf(name.text, sizeof name.text, "%s%s", prefixes[part], tensor->name);
    return name;
}

static pace_tensor_shape shape_of(const pace_tensor *tensor) {
    return (pace_tensor_shape){tensor->outputs, tensor->inputs};
}

int64_t pace_weights_buffer_size(const pace_parameters *parameters) {
    int64_t most = 0;
    for (int i = 0; i < parameters->tensor_count; i++)
        most = pace_max(most, pace_tensor_size(&parameters->tensors[i]));
    return most;
}

void pace_weights_save(const pace_parameters *parameters, bool optimiser, float *buffer,
                       pace_tensor_writer *writer) {
    for (int part = 0; part < (optimiser ? PACE_PART_COUNT : 1); part++) {
        for (int i = 0; i < parameters->tensor_count; i++) {
            const pace_tensor *tensor = &parameters->tensors[i];
            if (!pace_tensor_begin(writer, name_of(tensor, part).text, shape_of(tensor)))
                continue;
            pace_parameters_export(parameters, tensor, (pace_part)part, buffer);
            pace_tensor_append(writer, buffer, pace_tensor_size(tensor));
        }
    }
}

pace_status pace_weights_load(pace_parameters *parameters, bool optimiser, float *buffer,
                              const pace_tensor_file *file, pace_error *error) {
    pace_parameters_clear(parameters);
    for (int part = 0; part < (optimiser ? PACE_PART_COUNT : 1); part++) {
        for (int i = 0; i < parameters->tensor_count; i++) {
            const pace_tensor *tensor = &parameters->tensors[i];
            PACE_TRY(pace_tensor_file_read(file, name_of(tensor, part).text, shape_of(tensor),
                                           buffer, error));
            pace_parameters_import(parameters, tensor, (pace_part)part, buffer);
        }
    }
    return PACE_OK;
}

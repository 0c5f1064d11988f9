#include "models/weights.h"

static pace_stored_name name_of(const pace_parameters *parameters, const pace_tensor *tensor,
                                int part) {
    static const char *const prefixes[] = {"", "adam.mean.", "adam.square."};
    pace_stored_name name;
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

void pace_weights_save(const pace_parameters *parameters, bool optimiser,
                       pace_tensor_writer *writer) {
    for (int part = 0; part <= last_stored(parameters, optimiser); part++) {
        for (int i = 0; i < parameters->tensor_count; i++) {
            const pace_tensor *tensor = &parameters->tensors[i];
            if (!pace_tensor_begin(writer, name_of(parameters, tensor, part).text,
                                   pace_weights_shape(tensor)))
                continue;
            const float *block = pace_parameters_block(parameters, tensor, (pace_part)part);
            if (!block)
                pace_parameters_export(parameters, tensor, (pace_part)part, parameters->staging);
            pace_tensor_append(writer, block ? block : parameters->staging,
                               pace_tensor_size(tensor));
        }
    }
}

static pace_status read_part(pace_parameters *parameters, const pace_tensor *tensor, pace_part part,
                             const char *name, const pace_tensor_file *file, pace_error *error) {
    float *block = pace_parameters_block(parameters, tensor, part);
    PACE_TRY(pace_tensor_file_read(file, name, pace_weights_shape(tensor),
                                   block ? block : parameters->staging, error));
    if (!block)
        pace_parameters_import(parameters, tensor, part, parameters->staging);
    return PACE_OK;
}

pace_status pace_weights_read(pace_parameters *parameters, const pace_tensor *tensor,
                              const char *name, const pace_tensor_file *file, pace_error *error) {
    return read_part(parameters, tensor, PACE_WEIGHTS, name, file, error);
}

pace_status pace_weights_load(pace_parameters *parameters, bool optimiser,
                              const pace_tensor_file *file, pace_error *error) {
    pace_parameters_clear(parameters);
    for (int part = 0; part <= last_stored(parameters, optimiser); part++) {
        for (int i = 0; i < parameters->tensor_count; i++) {
            const pace_tensor *tensor = &parameters->tensors[i];
            PACE_TRY(read_part(parameters, tensor, (pace_part)part,
                               name_of(parameters, tensor, part).text, file, error));
        }
    }
    return PACE_OK;
}

void pace_weights_set_from(pace_parameters *parameters, int first, const float *values) {
    for (int i = first; i < parameters->tensor_count; i++) {
        const pace_tensor *tensor = &parameters->tensors[i];
        parameters->device->backend->fill(parameters->device, tensor->pieces[0].place, 0);
        pace_parameters_import(parameters, tensor, PACE_WEIGHTS, values);
        values += pace_tensor_size(tensor);
    }
}

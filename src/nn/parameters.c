#include "nn/parameters.h"

#include "base/random.h"

#include <math.h>
#include <string.h>

pace_matrix pace_parameters_take(pace_parameters *parameters, int64_t rows, int64_t columns) {
    const int64_t stride = pace_matrix_stride(columns);
    float *base = (float *)parameters->arena.base;
    const pace_matrix matrix = {.data = base ? base + parameters->taken : NULL,
                                .rows = rows,
                                .columns = columns,
                                .stride = stride};
    parameters->taken += rows * stride;
    return matrix;
}

void pace_parameters_name(pace_parameters *parameters, pace_tensor tensor) {
    parameters->tensors[parameters->tensor_count++] = tensor;
}

void pace_parameters_name_linear(pace_parameters *parameters, const char *weight, const char *bias,
                                 pace_matrix matrix) {
    const int64_t inputs = matrix.rows - 1, outputs = matrix.columns;
    pace_parameters_name(parameters, (pace_tensor){.name = weight,
                                                   .outputs = outputs,
                                                   .inputs = inputs,
                                                   .fan_in = inputs,
                                                   .pieces = {{pace_rows(matrix, 0, inputs)}}});
    pace_parameters_name(parameters, (pace_tensor){.name = bias,
                                                   .outputs = outputs,
                                                   .fan_in = inputs,
                                                   .pieces = {{pace_rows(matrix, inputs, 1)}}});
}

pace_status pace_parameters_commit(pace_parameters *parameters, pace_error *error) {
    parameters->size = parameters->taken;
    parameters->taken = parameters->tensor_count = 0;
    pace_arena_take(&parameters->arena, parameters->size, PACE_PART_COUNT * sizeof(float));
    PACE_TRY(pace_arena_commit(&parameters->arena, "the weights", error));
    pace_arena_take(&parameters->arena, parameters->size, PACE_PART_COUNT * sizeof(float));
    return PACE_OK;
}

void pace_parameters_free(pace_parameters *parameters) {
    pace_arena_free(&parameters->arena);
}

int64_t pace_parameters_count(const pace_parameters *parameters) {
    int64_t count = 0;
    for (int i = 0; i < parameters->tensor_count; i++)
        count += pace_tensor_size(&parameters->tensors[i]);
    return count;
}

/* Where one output's weights lie. */
typedef struct weight_run {
    float *first;
    int64_t step;
    bool shared;
} weight_run;

static weight_run locate(const pace_tensor *tensor, int64_t output) {
    const pace_piece *piece = tensor->pieces;
    const int64_t in_first = piece->by_output ? piece->place.rows : piece->place.columns;
    if (output >= in_first) {
        output -= in_first;
        piece++;
    }
    const pace_matrix place = piece->place;
    if (piece->by_output)
        return (weight_run){place.data + output * place.stride, 1, piece->shared};
    return (weight_run){place.data + output, place.stride, piece->shared};
}

void pace_parameters_randomise(pace_parameters *parameters, uint64_t key) {
    pace_parameters_clear(parameters);
    for (int index = 0; index < parameters->tensor_count; index++) {
        const pace_tensor *tensor = &parameters->tensors[index];
        const double bound = 1 / sqrt((double)tensor->fan_in);
        pace_random random = {.key = pace_random_at(key, index)};
        for (int64_t output = 0; output < tensor->outputs; output++) {
            const weight_run run = locate(tensor, output);
            for (int64_t i = 0; i < pace_max(tensor->inputs, 1); i++)
                run.first[i * run.step] +=
                    (float)(bound * (2 * pace_random_unit(pace_random_next(&random)) - 1));
        }
    }
}

void pace_parameters_export(const pace_parameters *parameters, const pace_tensor *tensor,
                            pace_part part, float *values) {
    for (int64_t output = 0; output < tensor->outputs; output++) {
        const weight_run run = locate(tensor, output);
        for (int64_t i = 0; i < pace_max(tensor->inputs, 1); i++)
            *values++ = run.shared ? 0 : run.first[part * parameters->size + i * run.step];
    }
}

void pace_parameters_import(pace_parameters *parameters, const pace_tensor *tensor, pace_part part,
                            const float *values) {
    for (int64_t output = 0; output < tensor->outputs; output++) {
        const weight_run run = locate(tensor, output);
        for (int64_t i = 0; i < pace_max(tensor->inputs, 1); i++)
            run.first[part * parameters->size + i * run.step] += *values++;
    }
}

void pace_parameters_clear(pace_parameters *parameters) {
    memset(parameters->arena.base, 0, (size_t)parameters->size * PACE_PART_COUNT * sizeof(float));
}

#include "nn/gru.h"

/* The reset and update gates add two products of the state: one within the input's weights, one
 * recurrent. Both get the same gradient and so the same Adam step. Only their sum is kept, and it
 * moves at twice the rate, which saves a ninth of the cell's work and changes nothing. */
static void name_tensors(const pace_gru *gru, pace_parameters *parameters) {
    const int64_t width = gru->width, inputs = gru->input_weights.rows - 1;
    const pace_matrix summed = pace_columns(gru->input_weights, 0, 2 * width);
    const pace_tensor tensors[] = {
        {"memory.weight_ih",
         3 * width,
         inputs,
         width,
         {{pace_rows(gru->input_weights, 1, inputs)}}},
        {"memory.bias_ih", 3 * width, 0, width, {{pace_rows(gru->input_weights, 0, 1)}}},
        {"memory.weight_hh",
         3 * width,
         width,
         width,
         {{pace_rows(summed, 1, width), .shared = true},
          {pace_rows(gru->recurrent_weights, 1, width)}}},
        {"memory.bias_hh",
         3 * width,
         0,
         width,
         {{pace_rows(summed, 0, 1), .shared = true}, {pace_rows(gru->recurrent_weights, 0, 1)}}},
    };
    for (size_t i = 0; i < PACE_COUNT(tensors); i++)
        pace_parameters_name(parameters, tensors[i]);
}

void pace_gru_build(pace_gru *gru, const pace_builder *builder, int64_t width, int64_t input_width,
                    int64_t most_rows) {
    gru->width = width;
    gru->input_weights = pace_parameters_take(builder->parameters, 1 + input_width, 3 * width);
    gru->recurrent_weights = pace_parameters_take(builder->parameters, 1 + width, width);
    gru->kept = pace_gru_rows_take(gru, builder->arena, most_rows);
    name_tensors(gru, builder->parameters);

    const pace_matrix rates = pace_matrix_take(builder->arena, 1, 3 * width);
    pace_builder_fill(builder, rates, 1);
    pace_builder_fill(builder, pace_columns(rates, 0, 2 * width), 2);

    const int64_t own = 1 + width, rest = input_width - width;
    const pace_matrix own_inputs = pace_columns(gru->kept.inputs, 0, own);
    const pace_matrix other_inputs = pace_columns(gru->kept.inputs, own, rest);
    const int64_t *rows = &gru->kept_count;
    pace_adam_add(builder->adam,
                  (pace_strip){.weights = pace_rows(gru->input_weights, own, rest),
                               .gradients = {{other_inputs, gru->kept.gates, rows}}});
    pace_adam_add(builder->adam, (pace_strip){.weights = pace_rows(gru->input_weights, 0, own),
                                              .gradients = {{own_inputs, gru->kept.gates, rows}},
                                              .column_rates = rates.data});
    pace_adam_add(builder->adam,
                  (pace_strip){.weights = gru->recurrent_weights,
                               .gradients = {{own_inputs, gru->kept.recurrent, rows}}});
}

pace_gru_rows pace_gru_rows_take(const pace_gru *gru, pace_arena *arena, int64_t count) {
    pace_gru_rows rows;
    rows.inputs = pace_matrix_take(arena, count, gru->input_weights.rows);
    rows.gates = pace_matrix_take(arena, count, 3 * gru->width);
    rows.recurrent = pace_matrix_take(arena, count, gru->width);
    return rows;
}

pace_gru_rows pace_gru_rows_in(pace_gru_rows rows, pace_range range) {
    return (pace_gru_rows){.inputs = pace_rows_in(rows.inputs, range),
                           .gates = pace_rows_in(rows.gates, range),
                           .recurrent = pace_rows_in(rows.recurrent, range)};
}

pace_matrix pace_gru_inputs(const pace_ops *ops, pace_gru_rows rows) {
    ops->fill(pace_columns(rows.inputs, 0, 1), 1);
    return pace_columns(rows.inputs, 1, rows.inputs.columns - 1);
}

static pace_gru_gates gates_of(const pace_gru *gru, pace_gru_rows rows, pace_matrix next) {
    return (pace_gru_gates){.gates = rows.gates,
                            .recurrent = rows.recurrent,
                            .state = pace_columns(rows.inputs, 1, gru->width),
                            .next = next};
}

void pace_gru_forward(const pace_gru *gru, const pace_ops *ops, pace_gru_rows rows,
                      pace_matrix next) {
    ops->multiply(rows.gates, rows.inputs, gru->input_weights, 0);
    ops->multiply(rows.recurrent, pace_columns(rows.inputs, 0, 1 + gru->width),
                  gru->recurrent_weights, 0);
    const pace_gru_gates gates = gates_of(gru, rows, next);
    ops->gru_forward(&gates);
}

void pace_gru_backward(const pace_gru *gru, const pace_ops *ops, pace_gru_rows rows,
                       pace_matrix next_gradients) {
    const pace_gru_gates gates = gates_of(gru, rows, next_gradients);
    ops->gru_backward(&gates);
}

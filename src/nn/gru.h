/* A GRU cell, equal to torch.nn.GRUCell on an input that begins with the cell's own state.
 * Its inputs need no gradient, so its backward pass ends at the gates. */
#ifndef PACE_NN_GRU_H
#define PACE_NN_GRU_H

#include "nn/layer.h"

typedef struct pace_gru_rows {
    pace_matrix inputs; /* [1 | state | the rest of the input] */
    pace_matrix gates;
    pace_matrix recurrent;
} pace_gru_rows;

typedef struct pace_gru {
    int64_t width;
    pace_matrix input_weights;     /* a row for each column of `inputs` */
    pace_matrix recurrent_weights; /* [1 | state] to the candidate */
    pace_gru_rows kept;            /* the rows that get a gradient */
    int64_t kept_count;            /* how many of them this step has; set before the update */
} pace_gru;

/* `input_width` includes the state. */
void pace_gru_build(pace_gru *gru, const pace_builder *builder, int64_t width, int64_t input_width,
                    int64_t most_rows);

/* Room for rows that get no gradient. */
pace_gru_rows pace_gru_rows_take(const pace_gru *gru, pace_arena *arena, int64_t count);
pace_gru_rows pace_gru_rows_in(pace_gru_rows rows, pace_range range);

/* Readies `rows` for new inputs, and returns the columns [state | the rest] to fill in. */
pace_matrix pace_gru_inputs(const pace_ops *ops, pace_gru_rows rows);

void pace_gru_forward(const pace_gru *gru, const pace_ops *ops, pace_gru_rows rows,
                      pace_matrix next);
void pace_gru_backward(const pace_gru *gru, const pace_ops *ops, pace_gru_rows rows,
                       pace_matrix next_gradients);

#endif

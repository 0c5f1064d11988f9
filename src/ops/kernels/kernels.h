/* The kernels of the instruction set being compiled. ops/ops.h says what each one does. */
#ifndef PACE_OPS_KERNELS_KERNELS_H
#define PACE_OPS_KERNELS_KERNELS_H

#include "ops/ops.h"

#define KERNEL_JOIN(name, isa) pace_##name##_##isa
#define KERNEL_FOR(name, isa) KERNEL_JOIN(name, isa)
#define KERNEL(name) KERNEL_FOR(name, KERNEL_ISA)

void KERNEL(multiply)(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags);
void KERNEL(multiply_for)(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags,
                          const pace_adam_block *target);
void KERNEL(fill)(pace_matrix matrix, float value);
void KERNEL(copy_rows)(const pace_row_copy *copy);
void KERNEL(average_rows)(pace_matrix to, pace_matrix from, const int64_t *rows, int64_t count);
void KERNEL(encode_times)(pace_matrix codes, const double *seconds, pace_time_code code);
void KERNEL(gru_forward)(const pace_gru_gates *gru);
void KERNEL(gru_backward)(const pace_gru_gates *gru);
void KERNEL(attend_forward)(const pace_attention *attention, const pace_neighbourhoods *graph,
                            pace_range nodes, pace_dropout dropout);
void KERNEL(attend_backward)(const pace_attention *attention, const pace_neighbourhoods *graph,
                             pace_range nodes);
void KERNEL(attend_collect)(const pace_attention *attention, const pace_neighbourhoods *graph,
                            pace_range nodes);
void KERNEL(score_links)(const pace_link_head *head);
void KERNEL(adam)(const pace_adam_block *block, pace_matrix gradients, const pace_adam_step *step);
double KERNEL(sum_squares)(pace_matrix matrix);
void KERNEL(activate)(const pace_activation *activation, pace_range rows);
void KERNEL(activate_backward)(const pace_activation *activation, pace_range rows,
                               pace_matrix sums);
void KERNEL(normalise)(const pace_normalisation *norm, pace_range rows);
void KERNEL(normalise_backward)(const pace_normalisation *norm, pace_range rows, pace_matrix sums);
void KERNEL(self_attend)(const pace_self_attention *attention, const pace_head_task *task);
void KERNEL(self_attend_backward)(const pace_self_attention *attention, const pace_head_task *task);
void KERNEL(measure_maps)(const pace_batch_norm *norm, pace_range rows, pace_matrix sums);
void KERNEL(measure_map_gradients)(const pace_norm_backward *backward, pace_range rows,
                                   pace_matrix sums);
void KERNEL(normalise_maps)(const pace_norm_forward *forward, pace_range rows);
void KERNEL(normalise_maps_backward)(const pace_norm_backward *backward, pace_range rows);
void KERNEL(scale_pixels)(const pace_pixel_scaling *scaling, int64_t image);
void KERNEL(pool_maxima)(const pace_max_pool *pool, int64_t line);
void KERNEL(pool_maxima_backward)(const pace_max_pool *pool, int64_t line);
void KERNEL(pool_means)(pace_matrix means, pace_maps maps, int64_t image, bool backward);
void KERNEL(sgd)(pace_matrix weights, pace_matrix velocities, pace_matrix gradients,
                 const pace_sgd_step *step);

extern const pace_convolution_kernels KERNEL(convolution);
void KERNEL(spread_patches)(const pace_panels *to, pace_maps from, pace_range tiles, int64_t first,
                            const float *zeros);
void KERNEL(spread_tiles)(const pace_panels *to, pace_maps from, pace_range tiles, int64_t first,
                          const float *zeros);
void KERNEL(collect_tiles)(pace_maps to, const pace_panels *from, pace_range tiles, int64_t first,
                           bool add);
void KERNEL(spread_weights)(const pace_panels *to, const float *panel, int64_t column,
                            bool flipped);
void KERNEL(collect_weights)(pace_matrix to, const pace_panels *from, pace_range rows, bool add);

static inline float *row_of(pace_matrix matrix, int64_t row) {
    return matrix.data + row * matrix.stride;
}

#endif

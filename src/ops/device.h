/* Multi-threaded operations, from which the layers of BERT and ResNet are built.
 *
 * No call returns an error. The first one is kept in `status`, to be checked after a step. */
#ifndef PACE_OPS_DEVICE_H
#define PACE_OPS_DEVICE_H

#include "ops/products.h"
#include "ops/workspace.h"

typedef struct pace_device_setup {
    pace_isa isa;
    int threads;
    bool bf16;
    int64_t widest;     /* of the maps, and the matrices whose columns are summed */
    int64_t longest;    /* of the sequences */
    int64_t head_width; /* of attention; 0 without it */
} pace_device_setup;

typedef struct pace_device {
    pace_device_setup setup;
    pace_ops ops;
    pace_products *products;
    /* oneDNN's two calls, unless a test emulates bf16 instructions. If `convolve` is NULL, our own
     * fp32 kernels convolve. */
    pace_status (*multiply)(pace_products *products, pace_matrix c, pace_matrix a, pace_matrix b,
                            unsigned flags, pace_error *error);
    pace_status (*convolve)(pace_products *products, const pace_convolution *convolution,
                            pace_error *error);
    pace_arena arena;
    pace_workspace scratch;
    pace_matrix sums;
    const float *zeros;       /* `widest` of them */
    pace_head_scratch *heads; /* by thread */
    pace_status status;
    pace_error error;
} pace_device;

/* Free it even after a failure. */
pace_status pace_device_open(pace_device *device, pace_device_setup setup, pace_error *error);
void pace_device_free(pace_device *device);
pace_status pace_device_status(const pace_device *device, pace_error *error);

/* Allocate a matrix with one row per token: the first in fp32, the second in the precision of
 * matrix multiplications' inputs. Both have spare rows, since a multiplication rounds its row count
 * up to one of a few sizes. */
pace_matrix pace_device_take(pace_arena *arena, int64_t rows, int64_t columns);
pace_matrix pace_device_take_factor(const pace_device *device, pace_arena *arena, int64_t rows,
                                    int64_t columns);

/* Operands with a row per token must be the first rows of a matrix from the calls above. Those are
 * A and C, or with PACE_TRANSPOSE_A, A and B. */
void pace_device_multiply(pace_device *device, pace_matrix c, pace_matrix a, pace_matrix b,
                          unsigned flags);

/* Runs each task once, on any thread. */
void pace_device_each(const pace_device *device, int64_t tasks,
                      void (*run)(void *context, int64_t task), void *context);

/* Pre-faults an arena's pages, so that the first step's time does not include that. */
void pace_device_populate(const pace_device *device, pace_arena *arena);

/* Room for one operation's use; NULL after a failure. */
float *pace_device_scratch(pace_device *device, int64_t floats);

/* Copies between precisions. */
void pace_device_convert(pace_device *device, pace_matrix to, pace_matrix from);

void pace_device_activate(pace_device *device, const pace_activation *activation, bool backward);
void pace_device_normalise(pace_device *device, const pace_normalisation *norm, bool backward);
void pace_device_attend(pace_device *device, const pace_self_attention *attention, bool backward);

void pace_device_scale_pixels(pace_device *device, const pace_pixel_scaling *scaling);
void pace_device_convolve(pace_device *device, const pace_convolution *convolution);
void pace_device_pool_maxima(pace_device *device, const pace_max_pool *pool, bool backward);
void pace_device_pool_means(pace_device *device, pace_matrix means, pace_maps maps, bool backward);

/* A batch norm's terms come from its running statistics, or from its input, which is `share` of the
 * step's images. */
void pace_device_use_running_statistics(const pace_batch_norm *norm);
void pace_device_measure_norm(pace_device *device, const pace_batch_norm *norm, double share);
void pace_device_apply_norm(pace_device *device, const pace_norm_forward *forward);
void pace_device_norm_backward(pace_device *device, const pace_norm_backward *backward);

#endif

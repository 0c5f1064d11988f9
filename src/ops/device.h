/* Whole operations on all threads: what the layers of a large model are written in.
 *
 * No call returns a failure. The first one stays in `status`, to be read after a step. */
#ifndef PACE_OPS_DEVICE_H
#define PACE_OPS_DEVICE_H

#include "ops/products.h"

typedef struct pace_device_setup {
    pace_isa isa;
    int threads;
    bool bf16;
    int64_t widest;     /* of the matrices whose columns are summed */
    int64_t longest;    /* of the sequences */
    int64_t head_width; /* of attention */
} pace_device_setup;

typedef struct pace_device {
    pace_device_setup setup;
    pace_ops ops;
    pace_products *products;
    /* pace_products_multiply, unless a test stands in for bf16 instructions */
    pace_status (*multiply)(pace_products *products, pace_matrix c, pace_matrix a, pace_matrix b,
                            unsigned flags, pace_error *error);
    pace_arena arena;
    pace_matrix sums;
    pace_head_scratch *heads; /* by thread */
    pace_status status;
    pace_error error;
} pace_device;

/* Free it even after a failure. */
pace_status pace_device_open(pace_device *device, pace_device_setup setup, pace_error *error);
void pace_device_free(pace_device *device);
pace_status pace_device_status(const pace_device *device, pace_error *error);

/* A matrix with a row a token. The first kind is fp32, and the second is what products read. Both
 * have spare rows, since a product rounds its row count up to one of a few sizes. */
pace_matrix pace_device_take(pace_arena *arena, int64_t rows, int64_t columns);
pace_matrix pace_device_take_factor(const pace_device *device, pace_arena *arena, int64_t rows,
                                    int64_t columns);

/* Matrices of tokens must be the first rows of such a one: A and C, or with PACE_TRANSPOSE_A, A and
 * B. */
void pace_device_multiply(pace_device *device, pace_matrix c, pace_matrix a, pace_matrix b,
                          unsigned flags);

/* Runs each task once, on any thread. */
void pace_device_each(const pace_device *device, int64_t tasks,
                      void (*run)(void *context, int64_t task), void *context);

/* Copies between precisions. */
void pace_device_convert(pace_device *device, pace_matrix to, pace_matrix from);

void pace_device_activate(pace_device *device, const pace_activation *activation, bool backward);
void pace_device_normalise(pace_device *device, const pace_normalisation *norm, bool backward);
void pace_device_attend(pace_device *device, const pace_self_attention *attention, bool backward);

#endif

/* A CPU or a GPU, behind the one table of operations from which BERT and the ResNets are built.
 *
 * Matrices, feature maps and whatever an operation writes are in the device's memory. Lists of
 * indices, labels and pixels are in the host's, and may change as soon as the call returns.
 *
 * No operation returns an error, and one may run long after its call. The first error is kept in
 * `status`, to be checked after a `read`. */
#ifndef PACE_OPS_DEVICE_H
#define PACE_OPS_DEVICE_H

#include "base/isa.h"
#include "ops/classes.h"
#include "ops/maps.h"
#include "ops/update.h"

/* What --device, --precision and --threads come to. All zero but for `threads` is a CPU in fp32. */
typedef struct pace_device_spec {
    pace_isa isa; /* these two are the host's */
    int threads;
    bool bf16;
    bool tf32; /* a GPU may round the factors of fp32 products to 10 bits */
    bool cuda;
    int gpu;          /* its number, as the driver counts */
    bool checked;     /* its kernels have passed the start-up check for this model already */
    bool fixed_batch; /* the command has no --batch for a message to name */
} pace_device_spec;

static inline const char *pace_precision_name(pace_device_spec spec) {
    return spec.bf16 ? "bf16" : spec.tf32 ? "tf32" : "fp32";
}

/* The largest shapes that the operations will meet. */
typedef struct pace_device_limits {
    int64_t widest;     /* of the maps, and the matrices whose columns are summed */
    int64_t longest;    /* of the sequences */
    int64_t head_width; /* of attention; 0 without it */
} pace_device_limits;

/* What stays on the device from step to step, so that the host need not wait for each. */
typedef struct pace_tally {
    double loss; /* `classify` adds to it; a gradient that is not finite makes it NaN */
    double norm; /* of the gradients in AdamW's last step, before clipping */
} pace_tally;

typedef struct pace_gpu_facts {
    char name[96];
    char uuid[48];  /* as NVML writes it: GPU-... */
    int count;      /* of all that are visible */
    int capability; /* 90 for 9.0 */
    int driver;     /* the newest CUDA that it supports: 13000 for 13.0 */
    int64_t bytes;
    bool emulated;
} pace_gpu_facts;

typedef struct pace_device pace_device;
typedef struct pace_exchange_calls pace_exchange_calls;

typedef struct pace_backend {
    bool host_memory;    /* the host may touch the device's memory */
    bool joins_products; /* queries, keys and values are best made in one multiplication */
    int64_t pass_tokens; /* multiplications gain little from more, while activations grow */
    int64_t chunk_steps; /* to queue before the host waits for their loss */
    int64_t token_step;  /* a pass's tokens are padded to a multiple of at least this */
    int64_t length_step; /* and its longest sequence counts as a multiple of this */

    /* Only a GPU has this. It needs no open device, and leaves no context on the card. */
    pace_status (*describe)(pace_gpu_facts *facts, int gpu, pace_error *error);

    const pace_exchange_calls *exchange; /* a GPU's; ranks sum the host's memory where it lies */

    pace_status (*open)(pace_device *device, pace_error *error);
    void (*close)(pace_device *device);

    /* As pace_arena_commit and pace_arena_free. A GPU that lacks the memory sets `spare_bytes`. */
    pace_status (*commit)(pace_device *device, pace_arena *arena, const char *what,
                          pace_error *error);
    void (*release)(pace_device *device, pace_arena *arena);

    /* Readies a range of bytes, so that the first step's time does not include page faults. */
    void (*populate)(pace_device *device, pace_arena *arena, pace_range bytes);

    /* Starts on the operations so far. An optimiser's step does so by itself. */
    void (*submit)(pace_device *device);

    /* Only a GPU has this: whether it is still at work on what was submitted. */
    bool (*is_busy)(pace_device *device);

    /* Copy to and from the device. Both wait for all earlier operations. */
    void (*write)(pace_device *device, void *to, const void *from, int64_t bytes);
    void (*read)(pace_device *device, void *to, const void *from, int64_t bytes);

    /* These two take fp32. A GPU copies rows from a list or to one, but not both at once. */
    void (*fill)(pace_device *device, pace_matrix matrix, float value);
    void (*copy_rows)(pace_device *device, const pace_row_copy *copy);

    /* Operands with a row per token must be the first rows of a matrix from pace_device_take or
     * pace_device_take_factor. Those are A and C, or with PACE_TRANSPOSE_A, A and B. A and B are of
     * one precision. */
    void (*multiply)(pace_device *device, pace_matrix c, pace_matrix a, pace_matrix b,
                     unsigned flags);

    void (*activate)(pace_device *device, const pace_activation *activation, bool backward);
    void (*normalise)(pace_device *device, const pace_normalisation *norm, bool backward);
    void (*attend)(pace_device *device, const pace_self_attention *attention, bool backward);

    /* Chooses for each row of `logits`. With labels, it adds their losses to the tally, and the
     * logits become the gradient of that sum. */
    void (*classify)(pace_device *device, pace_class_choice *choices, pace_matrix logits,
                     pace_class_targets targets);

    void (*scale_pixels)(pace_device *device, const pace_pixel_scaling *scaling);
    void (*convolve)(pace_device *device, const pace_convolution *convolution);
    void (*pool_maxima)(pace_device *device, const pace_max_pool *pool, bool backward);
    void (*pool_means)(pace_device *device, pace_matrix means, pace_maps maps, bool backward);

    /* A batch norm's terms come from its running statistics, or from its input, which is `share` of
     * the step's images. */
    void (*use_running_statistics)(pace_device *device, const pace_batch_norm *norm);
    void (*measure_norm)(pace_device *device, const pace_batch_norm *norm, double share);
    void (*apply_norm)(pace_device *device, const pace_norm_forward *forward);
    void (*norm_backward)(pace_device *device, const pace_norm_backward *backward);

    void (*adamw)(pace_device *device, const pace_update *update);
    void (*sgd)(pace_device *device, const pace_update *update);
} pace_backend;

struct pace_device {
    const pace_backend *backend;
    pace_device_spec spec;
    pace_device_limits limits;
    void *state; /* the back end's own */
    pace_arena arena;
    pace_tally *tally;
    int64_t peak_bytes;  /* the most that was allocated on a GPU at once */
    int64_t spare_bytes; /* what a failed `commit` could have had */
    pace_status status;
    pace_error error;
};

/* Loads libpaceline-cuda, and says what is missing if it cannot reach that GPU. */
pace_status pace_gpu_describe(pace_gpu_facts *facts, int gpu, pace_error *error);

/* The device must not move. Free it even after a failure, and after its arenas. */
pace_status pace_device_open(pace_device *device, pace_device_spec spec, pace_device_limits limits,
                             pace_error *error);
void pace_device_free(pace_device *device);

static inline pace_status pace_device_status(const pace_device *device, pace_error *error) {
    return device->status ? PACE_FAIL(error, device->status, "%s", device->error.message) : PACE_OK;
}

/* An arena to measure with, whose buffers are aligned as the device likes them. */
pace_arena pace_device_arena(const pace_device *device);

typedef struct pace_batch_layout {
    int64_t samples;
    bool may_shrink; /* as it may for inference, where nobody chose it */
    void (*take)(void *network, int64_t samples); /* sizes it, and takes from the arena */
    void *network;
} pace_batch_layout;

/* Measures and commits the activations of a batch. If a GPU lacks the memory, the batch
 * shrinks, or else the message names one that fits. */
pace_status pace_device_commit_batch(pace_device *device, pace_arena *arena,
                                     pace_batch_layout batch, const char *what, pace_error *error);

/* Populates a whole arena. */
void pace_device_populate(pace_device *device, pace_arena *arena);

/* Safe on an arena that was never committed, and on a device that never opened. */
void pace_device_release(pace_device *device, pace_arena *arena);

/* The rows that a pass of `tokens` runs on. A GPU pads them to one of a few counts, so that it
 * meets the same step again and can replay it. */
int64_t pace_device_rows(const pace_device *device, int64_t tokens);

/* Allocate a matrix with one row per token: the first in fp32, the second in the precision of
 * matrix multiplications' inputs. Both have spare rows, since the CPU rounds a multiplication's row
 * count up to one of a few sizes. */
pace_matrix pace_device_take(pace_arena *arena, int64_t rows, int64_t columns);
pace_matrix pace_device_take_factor(const pace_device *device, pace_arena *arena, int64_t rows,
                                    int64_t columns);

/* Copies between precisions. */
void pace_device_convert(pace_device *device, pace_matrix to, pace_matrix from);

/* Copies a row of an fp32 matrix to the host. */
static inline void pace_device_read_row(pace_device *device, float *to, pace_matrix from,
                                        int64_t row) {
    device->backend->read(device, to, pace_rows(from, row, 1).data,
                          from.columns * (int64_t)sizeof *to);
}

/* Classifies without labels, through `room` on the device, and waits for the host's `answers`. */
pace_status pace_device_choose(pace_class_answers answers, pace_device *device,
                               pace_class_choice *room, pace_matrix logits, pace_error *error);

void pace_device_set_loss(pace_device *device, double loss);

/* Waits for all operations. After a failure its numbers are NaN. */
pace_tally pace_device_tally(pace_device *device);

#endif

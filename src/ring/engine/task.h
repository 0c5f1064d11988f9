/* A validated call, and the copies of its elements to and from the ring's buffers. */
#ifndef PACE_RING_ENGINE_TASK_H
#define PACE_RING_ENGINE_TASK_H

#include "base/error.h"
#include "ring/engine/kernels.h"

#include <stdio.h>

/* Pseudo-collectives, which a rank announces when it has no real call to make. */
enum {
    PACE_RING_CLOSING = PACE_RING_BARRIER + 1,
    PACE_RING_ENDING,   /* it finalises MPI with the ring open, and so will free nothing */
    PACE_RING_REFUSING, /* its arguments were wrong */
};

/* What all ranks must agree on. Fields that a collective ignores are zero. */
typedef struct pace_signature {
    uint64_t count;
    int32_t root;
    uint8_t collective, type, op, bf16_wire;
} pace_signature;

typedef struct pace_task {
    pace_signature signature;
    const pace_ring_kernels *kernels;
    const char *input;
    char *output;
    bool reduces, broadcasts; /* whether chunks go up the tree, and down */
    int blocks;               /* one for each rank in a reduce-scatter or an all-gather, else 1 */
    size_t count;             /* elements in a block; bytes, where nothing is reduced */
    pace_element type, wire_type;
    size_t size, wire_size; /* of an element */
} pace_task;

typedef struct pace_rank_info {
    int rank, ranks, hosts;
    const pace_ring_kernels *kernels;
} pace_rank_info;

/* On failure the task becomes PACE_RING_REFUSING, which must still be run so that no other rank
 * waits. */
pace_status pace_task_make(pace_task *task, const pace_ring_call *call,
                           const pace_rank_info *setting, pace_error *error);

/* Offsets and counts are in elements. `buffer` is the ring's own, and holds `wire_type`
 * elements. */
void pace_task_put(const pace_task *task, void *buffer, size_t offset, size_t count);
void pace_task_add(const pace_task *task, void *buffer, int ranks, size_t offset, size_t count);
void pace_task_finish(const pace_task *task, void *buffer, int ranks, size_t count);
void pace_task_get(const pace_task *task, size_t offset, const void *buffer, size_t count);

/* Writes what a rank did, as "called allreduce (sum) of 1,000 fp32". */
void pace_signature_print(FILE *out, const pace_signature *signature);

#endif

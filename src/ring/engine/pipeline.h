/* The pipeline for large calls. The buffer is split into chunks, which follow their routes through
 * the rings, a window of them at a time. Each lane of the window has a slot in shared memory, and
 * handles every window-th chunk. */
#ifndef PACE_RING_ENGINE_PIPELINE_H
#define PACE_RING_ENGINE_PIPELINE_H

#include "ring/engine/short.h"
#include "ring/topology/route.h"

typedef struct pace_lane {
    enum {
        PACE_LANE_WAIT_SLOT,   /* for its turn to add to the slot */
        PACE_LANE_RECV_SUM,    /* the partial sum from a source */
        PACE_LANE_SEND_SUM,    /* its own partial sum to the target */
        PACE_LANE_RECV_RESULT, /* the result from upstream */
        PACE_LANE_SEND_RESULT, /* the result to the sinks */
        PACE_LANE_READ_RESULT, /* from the slot, once another rank has put it there */
        PACE_LANE_DONE,
    } stage;
    int index;
    pace_chunk_key chunk;
    size_t input_offset, output_offset, count;
    int source; /* the next one */
    int weight; /* the ranks summed in the slot */
    int messages;
    pace_route route;
} pace_lane;

typedef struct pace_pipeline {
    pace_shm_group *shm;
    pace_transport *transport;
    int rank, ranks;
    bool shared;
    int *order; /* the order in which the ranks' blocks are interleaved */
    pace_lane *lanes;
    char *scratch; /* as large as the slots, for sums that come in */

    pace_task task;
    const pace_tree *tree;
    pace_chunking chunking;
    uint64_t serial; /* of this call's first chunk, counted over all calls */
    int busy;        /* lanes */
    char *front;     /* where a reduce-scatter in place leaves its result; else NULL */
} pace_pipeline;

void pace_pipeline_take_memory(pace_pipeline *pipeline, pace_arena *arena, int64_t slot_bytes);

/* All ranks must have agreed on the task, which shows that they have finished the previous call. */
void pace_pipeline_begin(pace_pipeline *pipeline, const pace_task *task, const pace_tree *tree,
                         pace_chunking chunking);
pace_progress_made pace_pipeline_advance(pace_pipeline *pipeline);

#endif

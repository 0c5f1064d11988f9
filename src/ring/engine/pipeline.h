/* The path of large calls: pieces follow their routes through the rings, a window of them at once.
 * Each lane of the window has a slot in the island's memory, and takes every window-th piece. */
#ifndef PACE_RING_ENGINE_PIPELINE_H
#define PACE_RING_ENGINE_PIPELINE_H

#include "ring/engine/short.h"
#include "ring/shape/route.h"

typedef struct pace_lane {
    enum {
        PACE_LANE_ENTERING,  /* waits for its turn at the slot */
        PACE_LANE_SUMMING,   /* waits for the sum from a source */
        PACE_LANE_RISING,    /* waits until its own sum has left */
        PACE_LANE_FALLING,   /* waits for the result from the feeder */
        PACE_LANE_SPREADING, /* waits until the result has left */
        PACE_LANE_READING,   /* waits for the result from the island's carrier */
        PACE_LANE_DONE,
    } stage;
    int index;
    pace_piece_key piece;
    size_t input_offset, output_offset, count;
    int source; /* the next one */
    int weight; /* the ranks summed in the slot */
    int messages;
    pace_route route;
} pace_lane;

typedef struct pace_pipeline {
    pace_island *island;
    pace_wire *wire;
    int rank, ranks;
    bool shared;
    int *order; /* the ranks whose blocks follow each other */
    pace_lane *lanes;
    char *scratch; /* as large as the slots, for sums that come in */

    pace_task task;
    const pace_tree *tree;
    pace_cut cut;
    uint64_t serial; /* of this call's first piece, among all that the ring has carried */
    int busy;        /* lanes */
    char *front;     /* where a reduce-scatter in place leaves its result; else NULL */
} pace_pipeline;

void pace_pipeline_take_memory(pace_pipeline *pipeline, pace_arena *arena, int64_t slot_bytes);

/* All ranks must have agreed on the task, and so have left the call before. */
void pace_pipeline_begin(pace_pipeline *pipeline, const pace_task *task, const pace_tree *tree,
                         pace_cut cut);
pace_progress_made pace_pipeline_advance(pace_pipeline *pipeline);

#endif

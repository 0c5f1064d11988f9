/* One batch, turned into the lists of rows that the network's products need. */
#ifndef PACE_MODELS_TGN_PLAN_H
#define PACE_MODELS_TGN_PLAN_H

#include "models/tgn/stream.h"
#include "ops/ops.h"

typedef enum pace_purpose {
    PACE_REMEMBER, /* only take the events into memory */
    PACE_SCORE,
    PACE_LEARN,
} pace_purpose;

typedef struct pace_plan {
    pace_range events;

    /* A row for each distinct node: first the roots', then their neighbours', then those that are
     * only needed for the intake. Row 0 stands for all nodes without a message, whose state is 0.
     */
    int64_t row_count;
    int64_t *node;    /* [row] */
    int64_t *message; /* [row] an event */
    int64_t *partner; /* [row] the message's other node */
    double *gap;      /* [row] seconds from the memory's last update to the message */

    pace_neighbourhoods graph;
    int64_t *source_root;    /* [event] */
    int64_t *candidate_root; /* [2 · event]: the destination, then the negative */
    pace_matrix pair_counts; /* [2 · event]: whether the pair has met, and log(1 + how often) */
    double *pair_gap;        /* [2 · event] seconds since it last met; -1 for never */

    /* The rows that become their nodes' memory, since a new message has come for them. */
    int64_t store_count;
    int64_t *store_node;
    int64_t *store_row;

    uint32_t *root_id; /* [3 · event] the source, the destination and the negative */
} pace_plan;

typedef struct pace_plan_limits {
    int64_t events;
    int64_t read_rows; /* for roots and neighbours */
    int64_t rows;
} pace_plan_limits;

pace_plan_limits pace_plan_limits_of(const pace_stream *stream);
void pace_plan_take(pace_plan *plan, pace_arena *arena, pace_plan_limits limits, int64_t slots);

/* Plans the stream's next batch, and moves the stream past it. */
void pace_plan_batch(pace_plan *plan, pace_stream *stream, pace_purpose purpose,
                     uint64_t negative_key);

#endif

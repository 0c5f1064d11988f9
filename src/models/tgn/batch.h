/* One batch of a log, each event beside a negative, looked up for the network. */
#ifndef PACE_MODELS_TGN_BATCH_H
#define PACE_MODELS_TGN_BATCH_H

#include "models/tgn/lookup.h"

typedef enum pace_purpose {
    PACE_REMEMBER, /* only take the events into memory */
    PACE_SCORE,
    PACE_TRAIN_STEP,
} pace_purpose;

typedef struct pace_tgn_batch {
    pace_range events;

    /* Its states are first the roots', then their neighbours', then those that are only needed for
     * the intake. An event's candidates are its destination and then its negative. */
    pace_lookup *lookup;
    uint32_t *ids; /* [3 · event] the source, the destination and the negative */

    /* The rows that become their nodes' memory, since a new message has come for them. */
    int64_t store_count;
    int64_t *store_node;
    int64_t *store_row;
} pace_tgn_batch;

pace_lookup_limits pace_tgn_batch_limits(const pace_graph *graph, int64_t size);
void pace_tgn_batch_take(pace_tgn_batch *batch, pace_arena *arena, pace_lookup_limits limits);

/* The batch that starts at event `next`. Batches start afresh at each split, so none spans two. */
pace_range pace_tgn_batch_at(const pace_events *events, int64_t next, int64_t size);

/* What memory takes in after a batch: the events earlier than the one after it. The log's last
 * batch has none after it yet. */
pace_range pace_tgn_batch_intake(const pace_graph *graph, pace_range events);

/* Looks up `batch->events`, and moves the graph, but for its memory, past them. */
void pace_tgn_batch_prepare(pace_tgn_batch *batch, pace_graph *graph, pace_purpose purpose,
                            pace_negatives negatives);

#endif

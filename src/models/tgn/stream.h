/* What is known of the graph at a point in the log: each node's latest events, its pending
 * message, and each pair's history. None of it depends on the weights, so it can run a batch
 * ahead of the network, and a checkpoint need not hold it. */
#ifndef PACE_MODELS_TGN_STREAM_H
#define PACE_MODELS_TGN_STREAM_H

#include "base/random.h"
#include "models/tgn/pairs.h"
#include "ops/matrix.h"

typedef struct pace_node {
    int64_t message;     /* 1 + the latest event that memory has taken in; 0 for none */
    int64_t memory_time; /* of the message before that one, or else of the log's first event */
    int32_t row;         /* in the batch being planned; 0 for none */
    uint16_t latest;     /* where in the node's ring its latest event is */
    uint16_t degree;     /* how many events the ring holds */
} pace_node;

typedef struct pace_stream {
    const pace_events *events;
    int64_t batch;
    int64_t slots;
    pace_node *nodes;
    int64_t *rings;    /* [node][slots] events */
    pace_pairs *pairs; /* NULL without pair history */

    int64_t next;  /* the first event of the next batch */
    int64_t seen;  /* rings and pairs hold the events before this one */
    int64_t taken; /* messages hold the events before this one */
} pace_stream;

/* Back to before the first event. */
void pace_stream_rewind(pace_stream *stream);

/* Batches start afresh at each split, so none spans two. */
pace_range pace_stream_next_batch(const pace_stream *stream);

/* Lets rings and pairs see the events that are strictly earlier than `time`. */
void pace_stream_see_until(pace_stream *stream, int64_t time);

/* The events that memory takes in after the next batch: those earlier than the one after it. */
pace_range pace_stream_next_intake(const pace_stream *stream);

/* Makes the intake's events their nodes' messages, and moves on a batch. */
void pace_stream_pass_batch(pace_stream *stream);

static inline uint32_t pace_partner(pace_event event, uint32_t node) {
    return event.source == node ? event.destination : event.source;
}

/* The negative for an event: any of the log's destinations, each as likely as another. */
static inline uint32_t pace_negative(const pace_events *events, uint64_t key, int64_t event) {
    return events
        ->destinations[pace_random_below(pace_random_at(key, event), events->destination_count)];
}

#endif

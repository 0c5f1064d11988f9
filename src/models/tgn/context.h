/* What the decoder is told of a pair beside its two embeddings and the code of its last meeting:
 * its context, then whether it has met, and the log of 1 + how often.
 *
 * The context says where each of the two stands among the other's latest events. Attention cannot
 * tell that, since it embeds each node without knowing the other. */
#ifndef PACE_MODELS_TGN_CONTEXT_H
#define PACE_MODELS_TGN_CONTEXT_H

#include "models/tgn/lookup.h"

enum { PACE_PAIR_COUNTS = 2, PACE_CONTEXT_WIDTH = 24 };

static inline int64_t pace_fact_count(const pace_tgn_settings *settings) {
    return settings->pair_history * PACE_PAIR_COUNTS + settings->pair_context * PACE_CONTEXT_WIDTH;
}

/* A root's latest events, the latest first. */
typedef struct pace_recent_events {
    uint32_t id;
    int64_t degree;
    int count;
    const uint32_t *partners; /* [PACE_RECENT_EVENTS] */
    unsigned sent;            /* a bit for each event whose source it was */
    const double *ages;
    float sizes[3]; /* logs: of the time since the latest and the earliest, and of the degree */
} pace_recent_events;

pace_recent_events pace_recent_events_of(const pace_lookup *lookup, const pace_graph *graph,
                                         int64_t root);

/* Fills in the candidate's row of the facts. */
void pace_describe_pair(const pace_lookup *lookup, const pace_graph *graph,
                        const pace_recent_events *source, int64_t candidate);

#endif

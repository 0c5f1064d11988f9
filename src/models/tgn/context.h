/* What the decoder is told of a pair beside its two embeddings and the code of its last meeting:
 * its context, then whether it has met, and the log of 1 + how often.
 *
 * The context says where each of the two stands among the other's latest events. Attention cannot
 * tell that, since it embeds each node without knowing the other. */
#ifndef PACE_MODELS_TGN_CONTEXT_H
#define PACE_MODELS_TGN_CONTEXT_H

#include "models/tgn/lookup.h"

enum { PACE_PAIR_COUNTS = 2, PACE_CONTEXT_WIDTH = 24 };

/* With profiles, both nodes' and their overlap follow the context. */
static inline int64_t pace_context_width(const pace_tgn_settings *settings) {
    return settings->pair_context * PACE_CONTEXT_WIDTH +
           pace_tgn_has_profiles(settings) * (2 * PACE_PROFILE_WIDTH + PACE_OVERLAP_WIDTH);
}

static inline int64_t pace_fact_count(const pace_tgn_settings *settings) {
    return settings->pair_history * PACE_PAIR_COUNTS + pace_context_width(settings);
}

/* Fills in the facts of some candidates of one source, whose circle it is. */
void pace_describe_pairs(const pace_lookup *lookup, const pace_graph *graph, int64_t source,
                         pace_range candidates, const pace_circle *circle);

/* Only with profiles. */
void pace_circle_of(pace_circle *circle, const pace_lookup *lookup, int64_t source);

enum { PACE_SOURCE_WIDTH = 4 + PACE_PROFILE_WIDTH };

/* Writes that many values, which say how likely the source is to act at all. */
void pace_describe_source(float *values, const pace_lookup *lookup, const pace_graph *graph,
                          int64_t source);

#endif

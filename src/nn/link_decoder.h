/* Scores links, and learns from them by binary cross-entropy:
 *
 *   logit = Logit relu(Source source + Candidate [destination | what is known of the pair])
 *
 * Each event has one source and two candidates: its true destination, then a negative. */
#ifndef PACE_NN_LINK_DECODER_H
#define PACE_NN_LINK_DECODER_H

#include "nn/layer.h"

typedef struct pace_link_decoder {
    pace_matrix source_weights, candidate_weights;
    pace_matrix sources;                               /* [embedding] */
    pace_matrix candidates;                            /* [embedding | pair | 1] */
    pace_matrix source_gradients, candidate_gradients; /* of the embeddings */
    pace_link_head head;
    int64_t event_count, candidate_count; /* of this step; set before the update */
} pace_link_decoder;

void pace_link_decoder_build(pace_link_decoder *decoder, const pace_builder *builder, int64_t width,
                             int64_t pair_width, int64_t most_events);

static inline pace_range pace_candidates_of(pace_range events) {
    return (pace_range){2 * events.begin, 2 * events.end};
}

/* Fills in `head.logits`. With a gradient scale (the weight of one candidate in the loss) also
 * `head.losses` and the embeddings' gradients. */
void pace_link_decoder_run(const pace_link_decoder *decoder, const pace_ops *ops, pace_range events,
                           float gradient_scale);

#endif

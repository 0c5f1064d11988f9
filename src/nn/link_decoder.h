/* Scores links, and learns from them by binary cross-entropy:
 *
 *   logit = Logit relu(Source source + Candidate [destination | what is known of the pair])
 *
 * A source has a fixed number of candidates: in training its true destination, then negatives. */
#ifndef PACE_NN_LINK_DECODER_H
#define PACE_NN_LINK_DECODER_H

#include "nn/layer.h"

typedef struct pace_link_decoder_shape {
    const char *scope; /* begins its tensors' names */
    int64_t width;     /* of the embeddings */
    int64_t hidden_width;
    int64_t context_width, pair_width, feature_width;
    int64_t fan;
    int64_t most_sources;
} pace_link_decoder_shape;

typedef struct pace_link_decoder {
    pace_matrix source_weights, candidate_weights;
    pace_matrix sources;    /* [embedding] */
    pace_matrix candidates; /* [embedding | context | pair | features | 1] */
    pace_matrix source_gradients, candidate_gradients; /* of the embeddings */
    pace_link_head head;
    int64_t source_count, candidate_count; /* of this step; set before the update */
} pace_link_decoder;

void pace_link_decoder_build(pace_link_decoder *decoder, const pace_builder *builder,
                             const pace_link_decoder_shape *shape);

static inline pace_range pace_candidates_of(const pace_link_decoder *decoder, pace_range sources) {
    return (pace_range){decoder->head.fan * sources.begin, decoder->head.fan * sources.end};
}

/* As in the head, for all candidates. */
typedef struct pace_link_targets {
    const int8_t *truths;
    const float *offsets;
    float gradient_scale; /* the weight of one candidate in the loss; 0 to score */
} pace_link_targets;

/* Fills in `head.logits`, and with a gradient scale `head.losses` and the embeddings' gradients. */
void pace_link_decoder_run(const pace_link_decoder *decoder, const pace_ops *ops,
                           pace_range sources, pace_link_targets targets);

/* The first source against many candidates, of whose inputs many are zero. Prepare the source once.
 * Then add the candidates' columns that count, starting with column 0 and leaving out the 1, and
 * finish them, which fills in their `head.logits`. */
void pace_link_decoder_prepare(const pace_link_decoder *decoder, const pace_ops *ops);
void pace_link_decoder_add(const pace_link_decoder *decoder, const pace_ops *ops,
                           pace_range candidates, pace_range columns);
void pace_link_decoder_finish(const pace_link_decoder *decoder, const pace_ops *ops,
                              pace_range candidates);

#endif

/* A classifier of the BERT family: embeddings, encoder layers, and a head on one token. */
#ifndef PACE_MODELS_BERT_NETWORK_H
#define PACE_MODELS_BERT_NETWORK_H

#include "data/texts/corpus.h"
#include "models/bert/config.h"
#include "models/ranks.h"
#include "ops/classes.h"

typedef struct pace_bert_setup {
    pace_device_spec device;
    bool is_training;
    int64_t sequences, longest; /* the most in a pass, and the most tokens in one of them */
    int64_t tokens;             /* the most in a pass; 0 for as many as suit the device */
    pace_ranks *ranks;
} pace_bert_setup;

/* An embedding table, and the row that each token of the pass takes from it. */
typedef struct pace_bert_embedding {
    pace_parameter_view rows;
    int64_t *taken;
    bool *touched;  /* by row: in the step at hand */
    bool *used;     /* in any step, for the optimiser */
    int64_t frozen; /* the padding's row, which gets no gradient; or -1 */
} pace_bert_embedding;

enum { PACE_WORDS, PACE_POSITIONS, PACE_TYPES, PACE_BERT_EMBEDDINGS };

typedef struct pace_bert_network {
    pace_bert_config config;
    pace_bert_setup setup;
    pace_device device;
    pace_encoder_room room;

    pace_parameters parameters;
    pace_bert_embedding embeddings[PACE_BERT_EMBEDDINGS];
    pace_norm embedding_norm;
    pace_encoder_layer *layers;
    pace_linear pooler, classifier;
    int pooler_tensor, classifier_tensor; /* the index of each one's first */

    pace_arena arena, lists; /* the second is in the host's memory */
    pace_encoder_flow flow;
    pace_norm_saved embedding_record;
    pace_matrix distance_codes; /* XLNet's, from the longest on */
    int64_t *distance_mask_ids;
    pace_matrix summary, pooled_sum, pooled, pooled_gradients, logits, logit_gradients;
    int32_t *labels;            /* by sequence */
    pace_class_choice *choices; /* by sequence */
} pace_bert_network;

/* The weights are zero. The network must not move, and is to be freed even after a failure. */
pace_status pace_bert_network_open(pace_bert_network *network, const pace_bert_config *config,
                                   pace_bert_setup setup, pace_error *error);
void pace_bert_network_free(pace_bert_network *network);

/* Call this when the weights have been loaded. */
void pace_bert_network_round(pace_bert_network *network);

/* Finds the gradients of the rows' mean loss, summed over the ranks. Each rank takes its share of
 * the rows, in as many passes as it needs, and adds their losses to its device's tally. */
void pace_bert_find_gradients(pace_bert_network *network, pace_corpus_rows rows,
                              uint64_t dropout_key);

/* The logits of as many rows from `first` on as fit in one pass, without dropout. */
pace_matrix pace_bert_logits(pace_bert_network *network, pace_corpus_rows rows, int64_t first);

/* Writes what the pooler reads of each row, without dropout: features[rows][width]. */
pace_status pace_bert_find_features(float *features, pace_bert_network *network,
                                    pace_corpus_rows rows, const pace_monitor *monitor,
                                    pace_error *error);

/* Makes the pooler and the classifier together a linear map of those features, with
 * weights[classes][width]. It needs twice as many features as classes. */
pace_status pace_bert_set_linear_head(pace_bert_network *network, const float *weights,
                                      const float *bias, pace_error *error);

/* Writes a choice for each row. `stage` names the work for the monitor. */
pace_status pace_bert_classify(pace_class_answers answers, pace_bert_network *network,
                               pace_corpus_rows rows, const char *stage,
                               const pace_monitor *monitor, pace_error *error);

#endif

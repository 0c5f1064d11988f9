/* What tells the architectures apart: their keys in config.json, and their tensors' names. */
#ifndef PACE_MODELS_BERT_FAMILY_H
#define PACE_MODELS_BERT_FAMILY_H

#include "models/config_reader.h"
#include "ops/layers.h"

/* Each comes with what Transformers takes when it is absent. */
typedef struct pace_bert_keys {
    pace_config_key vocabulary, width, layers, heads, inner_width, positions, types, epsilon, pad;
    pace_config_key dropout, weight_dropout;
    pace_config_key head_dropout; /* below 0 for the same as `dropout` */
    const char *function;
} pace_bert_keys;

typedef struct pace_bert_names {
    const char *words, *layers;
    const char *query, *key, *value, *output, *attention_norm, *expand, *contract, *output_norm;
} pace_bert_names;

typedef struct pace_bert_family {
    const char *model_type, *architecture;
    const pace_bert_keys *keys;
    const pace_bert_names *names;
    const char *prefix; /* of the encoder's tensors, which a bare encoder's file lacks */
    const char *pooler, *classifier;
    pace_function pooling;
    bool positions_follow_pad; /* RoBERTa's */
    bool drops_attention;      /* its output, besides its probabilities */
    bool drops_before_pooling;
    bool relative; /* XLNet, which also classifies the last token rather than the first */
} pace_bert_family;

/* NULL for a type that is not known. */
const pace_bert_family *pace_bert_family_find(const char *model_type);

#endif

/* A model's config.json. */
#ifndef PACE_MODELS_BERT_CONFIG_H
#define PACE_MODELS_BERT_CONFIG_H

#include "models/bert/family.h"
#include "nn/encoder.h"

#include <jansson.h>

typedef struct pace_bert_config {
    const pace_bert_family *family;
    pace_encoder_shape shape;
    int64_t layers, vocabulary;
    int64_t positions, types; /* 0 for a table that the model lacks */
    int64_t pad;              /* padding_idx, whose embedding is frozen; or -1 */
    int64_t longest;          /* the most tokens that it takes */
    int64_t farthest;         /* XLNet holds distances within this; or 0 */
    double embedding_dropout, pooling_dropout, head_dropout;
    double deviation; /* of new weights */
    int64_t classes;  /* of its head; 0 if it is no classifier */
} pace_bert_config;

/* `path` is for messages. A setting that would change the result and is not supported is refused.
 */
pace_status pace_bert_config_read(pace_bert_config *config, const json_t *json, const char *path,
                                  pace_error *error);

/* One rate for every dropout. */
void pace_bert_config_set_dropout(pace_bert_config *config, double rate);

/* A copy of `json` for a classifier of these classes in fp32. NULL if memory runs out. */
json_t *pace_bert_config_for(const json_t *json, const pace_bert_family *family,
                             const char *const *classes, int64_t count);

#endif

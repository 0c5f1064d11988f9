#ifndef PACE_MODELS_BERT_BERT_H
#define PACE_MODELS_BERT_BERT_H

#include "models/model.h"

/* `options` is a pace_bert_options, or NULL. */
pace_status pace_bert_open(pace_model **out, const pace_model_setup *setup, const void *options,
                           pace_error *error);

#endif

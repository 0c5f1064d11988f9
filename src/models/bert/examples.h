/* The rows of a fine-tuning run: read, tokenized and split. */
#ifndef PACE_MODELS_BERT_EXAMPLES_H
#define PACE_MODELS_BERT_EXAMPLES_H

#include "data/partition.h"
#include "models/bert/corpus.h"
#include "models/bert/settings.h"

/* Starts zeroed. Free it even after a failure. */
typedef struct pace_examples {
    pace_texts texts, val_texts; /* the second is empty without a validation file */
    pace_corpus corpus;          /* of both */
    pace_partition partition;
    bool split_v1;
    const int64_t *rows; /* the partition's: those to train on, then those to validate on */
    int64_t train_count, val_count;
    int64_t *order; /* of the training rows in one epoch */
} pace_examples;

/* These are apart so that a fault in the files shows before a model is downloaded. */
pace_status pace_examples_read(pace_examples *examples, const pace_model_setup *setup,
                               const pace_bert_options *options, pace_error *error);
pace_status pace_examples_split(pace_examples *examples, const pace_pretrained *model,
                                const pace_bert_settings *settings, const pace_monitor *monitor,
                                pace_error *error);
void pace_examples_free(pace_examples *examples);

void pace_examples_shuffle(pace_examples *examples, uint64_t key);

/* For the run's record. */
json_t *pace_examples_json(const pace_examples *examples);

#endif

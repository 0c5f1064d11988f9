/* Texts as tokens, and running them through a network. */
#ifndef PACE_MODELS_BERT_CORPUS_H
#define PACE_MODELS_BERT_CORPUS_H

#include "data/texts/texts.h"
#include "models/bert/pretrained.h"

/* Starts zeroed. */
typedef struct pace_corpus {
    int64_t count, tokens, longest;
    int64_t cut;     /* rows that were too long */
    int64_t *starts; /* [count + 1] */
    int32_t *labels; /* 0 where there are none */
    int32_t *ids;
    uint8_t *types;
    int64_t capacities[4];
} pace_corpus;

/* Appends all rows of `texts`. */
pace_status pace_corpus_add(pace_corpus *corpus, const pace_texts *texts,
                            const pace_pretrained *model, int64_t max_length,
                            const pace_monitor *monitor, pace_error *error);
void pace_corpus_free(pace_corpus *corpus);

/* Room for passes of up to `sequences` sequences of up to `longest` tokens. */
pace_encoder_room pace_corpus_room(int64_t sequences, int64_t longest);

/* Some rows of a corpus: those listed, or without a list the first `count`. */
typedef struct pace_corpus_rows {
    const pace_corpus *corpus;
    const int64_t *list;
    int64_t count;
} pace_corpus_rows;

/* Finds the gradients of the rows' mean loss. Each rank takes its share of the rows, in as many
 * passes as it needs, and gives the sum of their losses. */
double pace_corpus_learn(pace_bert_network *network, pace_corpus_rows rows, uint64_t dropout_key);

/* Writes a choice for each row. `stage` names the work for the monitor. */
pace_status pace_corpus_classify(pace_class_choice *choices, pace_bert_network *network,
                                 pace_corpus_rows rows, const char *stage,
                                 const pace_monitor *monitor, pace_error *error);

#endif

/* Texts as tokens. */
#ifndef PACE_DATA_TEXTS_CORPUS_H
#define PACE_DATA_TEXTS_CORPUS_H

#include "data/texts/texts.h"
#include "io/tokenizer/tokenizer.h"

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

/* How a model takes its texts. */
typedef struct pace_tokenizing {
    pace_tokenizer *tokenizer;
    int64_t max_length;
    int64_t types;     /* of token that the model tells apart; 0 if it takes any */
    const char *model; /* for messages */
} pace_tokenizing;

/* Appends all rows of `texts`. */
pace_status pace_corpus_add(pace_corpus *corpus, const pace_texts *texts, pace_tokenizing how,
                            const pace_monitor *monitor, pace_error *error);
void pace_corpus_free(pace_corpus *corpus);

/* Some rows of a corpus: those listed, or without a list the first `count`. */
typedef struct pace_corpus_rows {
    const pace_corpus *corpus;
    const int64_t *list;
    int64_t count;
} pace_corpus_rows;

#endif

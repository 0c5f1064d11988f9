/* The "model" of tokenizer.json: the vocabulary, and the algorithm that splits a word into subword
 * tokens. */
#ifndef PACE_IO_TOKENIZER_SUBWORDS_H
#define PACE_IO_TOKENIZER_SUBWORDS_H

#include "io/tokenizer/scratch.h"
#include "io/tokenizer/settings.h"
#include "io/tokenizer/trie.h"

typedef struct pace_subwords pace_subwords;

/* Adds the tokens of a word that is not empty. `scratch` has room for one a byte. */
typedef pace_status pace_word_encoder(const pace_subwords *subwords, pace_cell word,
                                      pace_tokenizer_scratch *scratch, pace_error *error);

struct pace_subwords {
    pace_word_encoder *encode_word;
    pace_links trie;
    int32_t count;   /* of entries */
    int32_t size;    /* the highest id + 1 */
    int32_t unknown; /* or PACE_NO_TOKEN */
    struct {
        int32_t inner_node;   /* where the prefix "##" leads in the trie; -1 for nowhere */
        int32_t longest_word; /* characters */
    } wordpiece;
    struct {
        pace_links merges;
        bool fuses_unknown;
        bool tries_whole_word;
    } bpe;
    struct {
        double *scores; /* [size], logarithms of probabilities */
        double unknown_score;
    } unigram;
};

/* Each fills in zeroed `subwords`, which are to be freed even after a failure. */
pace_status pace_wordpiece_read(pace_subwords *subwords, json_t *part, pace_error *error);
pace_status pace_bpe_read(pace_subwords *subwords, json_t *part, pace_error *error);
pace_status pace_unigram_read(pace_subwords *subwords, json_t *part, pace_error *error);
void pace_subwords_free(pace_subwords *subwords);

/* Adds an object that maps tokens to ids. `unknown` is one of those tokens, or has no text. */
pace_status pace_subwords_add_all(pace_subwords *subwords, json_t *ids, pace_cell unknown,
                                  pace_error *error);

#endif

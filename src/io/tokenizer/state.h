/* What the tokenizer's stages share and its callers do not see. A text passes through the added
 * tokens, the normalizer, the pre-tokenizer, the subword model and the template, in that order. */
#ifndef PACE_IO_TOKENIZER_STATE_H
#define PACE_IO_TOKENIZER_STATE_H

#include "io/tokenizer/normalizer.h"
#include "io/tokenizer/subwords.h"
#include "io/tokenizer/tokenizer.h"

enum { PACE_MAX_TEMPLATE_ITEMS = 32, PACE_TEMPLATE_A = -1, PACE_TEMPLATE_B = -2 };

typedef struct pace_added_tokens {
    struct pace_added_token *tokens;
    pace_links tries[2]; /* lead to places in `tokens`: for text as it came, and normalized */
    bool starts[2][256]; /* whether a token starts with the byte */
    int32_t size;        /* the highest id + 1 */
} pace_added_tokens;

typedef struct pace_pre_tokenizer_step {
    enum { PACE_SPLIT_SPACES, PACE_SPLIT_METASPACE, PACE_SPLIT_BYTES } kind;
    pace_trait parting; /* besides spaces, a word ends where this trait starts or stops */
    /* The rest is for Metaspace and ByteLevel. */
    bool splits;
    bool prefixes;       /* a space goes before a piece that starts with none */
    bool prefixes_first; /* but only at the start of the text */
    int32_t space;       /* what Metaspace writes for one */
} pace_pre_tokenizer_step;

typedef struct pace_template_item {
    int32_t id; /* a token, or PACE_TEMPLATE_A or PACE_TEMPLATE_B for all of a text's */
    uint8_t type;
} pace_template_item;

/* Each text stands in it once. */
typedef struct pace_template {
    pace_template_item items[PACE_MAX_TEMPLATE_ITEMS];
    int count;
} pace_template;

struct pace_tokenizer {
    pace_added_tokens added;
    pace_normalizer normalizer;
    pace_pre_tokenizer_step pre_tokenizers[PACE_MAX_PRE_TOKENIZERS];
    int pre_tokenizer_count;
    pace_subwords subwords;
    pace_template templates[2]; /* for one text, and for a pair */
    bool truncates_left;
};

/* Each reads one part of tokenizer.json. The added tokens need the normalizer and the model, and
 * the templates' tokens must be below `size`. */
pace_status pace_pre_tokenizer_read(pace_tokenizer *tokenizer, json_t *part, pace_error *error);
pace_status pace_added_tokens_read(pace_tokenizer *tokenizer, json_t *list, pace_error *error);
pace_status pace_templates_read(pace_template templates[2], json_t *part, int32_t size,
                                pace_error *error);

/* One call that encodes. Its tokens gather in `scratch`. */
typedef struct pace_encoder {
    const pace_tokenizer *tokenizer;
    pace_tokenizer_scratch *scratch;
    pace_error *error;
} pace_encoder;

/* Each encodes a piece of text from its own stage on. `first` says that the piece starts the
 * caller's text, and `depth` counts the pre-tokenizer's steps that it has been through. */
pace_status pace_split_added(const pace_encoder *work, pace_cell text, bool normalized, bool first);
pace_status pace_split_words(const pace_encoder *work, int depth, pace_cell piece, bool first);

#endif

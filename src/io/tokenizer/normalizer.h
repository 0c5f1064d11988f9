/* The "normalizer" of tokenizer.json: steps that rewrite a text before it is split. */
#ifndef PACE_IO_TOKENIZER_NORMALIZER_H
#define PACE_IO_TOKENIZER_NORMALIZER_H

#include "io/tokenizer/scratch.h"
#include "io/tokenizer/settings.h"

enum { PACE_MAX_NORMALIZER_STEPS = 32 };

typedef struct pace_replacer pace_replacer;
typedef struct pace_charsmap pace_charsmap;

typedef struct pace_normalizer_step {
    enum {
        PACE_STEP_CLEAN,
        PACE_STEP_SPACE_IDEOGRAPHS,
        PACE_STEP_LOWERCASE,
        PACE_STEP_DROP,
        PACE_STEP_FORM,
        PACE_STEP_STRIP,
        PACE_STEP_REPLACE,
        PACE_STEP_CHARSMAP,
    } kind;
    pace_trait dropped;
    bool compatible, composed; /* the K and the C of a normal form */
    bool strips_left, strips_right;
    pace_replacer *replacer;
    pace_charsmap *charsmap;
} pace_normalizer_step;

typedef struct pace_normalizer {
    pace_normalizer_step steps[PACE_MAX_NORMALIZER_STEPS];
    int count;
} pace_normalizer;

/* Fills in a zeroed normalizer, which is to be freed even after a failure. */
pace_status pace_normalizer_read(pace_normalizer *normalizer, json_t *part, pace_error *error);
void pace_normalizer_free(pace_normalizer *normalizer);

/* Afterwards `*text` may lie in `scratch`, until the next call. */
pace_status pace_normalize(const pace_normalizer *normalizer, pace_cell *text,
                           pace_tokenizer_scratch *scratch, pace_error *error);

/* The steps that have files of their own. `*out` is to be freed even after a failure. */
pace_status pace_normal_form_apply(const pace_normalizer_step *form, pace_cell text,
                                   pace_text_buffer *out, pace_work_array work[2]);
pace_status pace_charsmap_read(pace_charsmap **out, pace_cell base64, pace_error *error);
pace_status pace_charsmap_apply(const pace_charsmap *map, pace_cell text, pace_text_buffer *out);
pace_status pace_replacer_read(pace_replacer **out, json_t *part, pace_error *error);
pace_status pace_replacer_apply(const pace_replacer *replacer, pace_cell text,
                                pace_text_buffer *out);
void pace_replacer_free(pace_replacer *replacer);

#endif

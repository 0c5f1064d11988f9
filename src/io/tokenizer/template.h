/* The "post_processor" of tokenizer.json: where the special tokens stand round the texts. */
#ifndef PACE_IO_TOKENIZER_TEMPLATE_H
#define PACE_IO_TOKENIZER_TEMPLATE_H

#include "io/tokenizer/settings.h"

enum { PACE_MAX_TEMPLATE_ITEMS = 32, PACE_TEMPLATE_A = -1, PACE_TEMPLATE_B = -2 };

typedef struct pace_template_item {
    int32_t id; /* a token, or PACE_TEMPLATE_A or PACE_TEMPLATE_B for all of a text's */
    uint8_t type;
} pace_template_item;

/* Each text stands in it once. */
typedef struct pace_template {
    pace_template_item items[PACE_MAX_TEMPLATE_ITEMS];
    int count;
} pace_template;

/* The templates for one text and for a pair. Their tokens must be below `size`. */
pace_status pace_templates_read(pace_template templates[2], json_t *part, int32_t size,
                                pace_error *error);

#endif

/* Unicode's normal forms: NFD, NFC, NFKD and NFKC. */
#ifndef PACE_IO_TOKENIZER_FORMS_H
#define PACE_IO_TOKENIZER_FORMS_H

#include "io/tokenizer/scratch.h"

typedef struct pace_normal_form {
    bool compatible; /* the K */
    bool composed;
} pace_normal_form;

pace_status pace_normal_form_apply(pace_normal_form form, pace_cell text, pace_text_buffer *out,
                                   pace_work_array work[2]);

#endif

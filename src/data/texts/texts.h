/* Labelled text from a table. docs/texts.md says how columns and classes are found. */
#ifndef PACE_DATA_TEXTS_TEXTS_H
#define PACE_DATA_TEXTS_TEXTS_H

#include "base/index.h"
#include "data/texts/kept.h"
#include "io/json.h"

/* Rows keep the file's order. */
typedef struct pace_texts {
    int64_t count;
    int width;        /* 1 or 2 text columns */
    pace_cell *cells; /* [count][width]; a text may be empty */
    int32_t *labels;  /* [count] class numbers; NULL when unlabelled */
    bool *blank;      /* [count] rows that hold nothing at all; only unlabelled texts keep them */
    int64_t class_count;
    const char **classes;      /* [class_count] */
    const char **column_names; /* [width] headers of the text columns; NULL without a header */
    const char *label_name;    /* likewise of the label; may be NULL */
    pace_list left_out;        /* the headers of the other columns */
    int64_t skipped;           /* rows without a label, which were left out */
    char sha256[65];           /* of the file as stored */
    int64_t columns[3];        /* [width + 1] the texts' and then the label's, from 1; or 0 */
    int64_t column_count;
    pace_kept kept; /* the columns of --keep */

    pace_pool storage;
} pace_texts;

typedef struct pace_texts_request {
    const char *path;
    const char *text;  /* --text COLS: one or two, in the order that the model gets them */
    const char *label; /* --label COL */
    const char *encoding;

    /* For predicting: no labels are read, and a label column is never taken for text. */
    bool unlabelled;

    /* What the model was trained on; NULL when unknown. A validation file takes the classes and the
     * width of these texts, and any file's columns are found with the help of theirs. */
    const pace_texts *like;

    const pace_monitor *monitor;
    bool split_v1;   /* as in pace_model_setup: the classes are those of the first release */
    bool skip_blank; /* rows without a label are left out */
    bool as_written; /* "-1", "unknown" and "a,b" are classes like any other */

    bool names_images; /* the text is an image's name, and the caller notes the classes */
    bool adds_classes; /* a label that `like` lacks is a further class, and no fault */
    const char *keep;  /* --keep COLS, for unlabelled texts */
} pace_texts_request;

/* After a failure `texts` is empty. It borrows nothing from the request. */
pace_status pace_texts_load(pace_texts *texts, const pace_texts_request *request,
                            pace_error *error);
void pace_texts_free(pace_texts *texts);

/* Which columns the texts came from, for a model's config.json. The flags are those of
 * pace_model_setup, whose checkpoints hold a config with fewer fields. */
json_t *pace_texts_layout_json(const pace_texts *texts, bool split_v1, bool defaults_v1);

/* As pace_texts_load, for texts whose columns are found with the help of that layout, which may be
 * NULL. Labelled ones take their classes and their label's header from the request's `like`. */
pace_status pace_texts_load_alike(pace_texts *texts, pace_texts_request request,
                                  const json_t *layout, pace_error *error);

#endif

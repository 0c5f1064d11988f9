/* What the files of the text reader share and its callers do not see. */
#ifndef PACE_DATA_TEXTS_READER_H
#define PACE_DATA_TEXTS_READER_H

#include "data/roles.h"
#include "data/texts/texts.h"
#include "io/table/interner.h"

enum { PACE_MAX_TEXTS = 2 };

typedef struct pace_spelling {
    const char *text;
    double value;    /* NaN if it is no number */
    uint32_t number; /* in the order of appearance */
    int64_t rows;
} pace_spelling;

typedef struct pace_text_reader {
    pace_texts_request request;
    const pace_texts *like; /* the request's, or else empty texts */
    pace_texts *texts;
    pace_table *table;
    pace_roles roles;
    bool is_by_content; /* some column was chosen without a usual header */
    int64_t text_columns[PACE_MAX_TEXTS];
    int64_t label_column; /* -1 when unlabelled */

    /* Until the classes are made, the rows' labels are numbers of these spellings. */
    pace_interner spellings;
    int64_t *first_lines;  /* [spellings.count] */
    pace_spelling *sorted; /* [label_count]: those that are labels */
    int64_t label_count;
    int32_t *classes; /* by a spelling's number */
    pace_pool words;
} pace_text_reader;

/* For pace_prose: whether the cell is a usual header, or one that the reader at `context` expects.
 */
bool pace_text_header_is_expected(const void *context, pace_cell cell);

/* The first sets the columns and the width, and the second says what was chosen. */
pace_status pace_text_columns_find(pace_text_reader *reader, pace_error *error);
void pace_text_columns_note(const pace_text_reader *reader);

/* Refuses to guess that a column of --keep, or one that training left out, replaces the text. */
pace_status pace_text_columns_check(const pace_text_reader *reader, pace_error *error);

/* Takes the spellings that mean no label out of `sorted`, and their rows out of the texts. Without
 * --skip-blank, that is a question. */
void pace_labels_drop_marks(pace_text_reader *reader);

/* The first of `sorted` that is a list of several labels, or NULL. */
pace_status pace_labels_find_list(const pace_spelling **list, const pace_text_reader *reader,
                                  pace_error *error);

/* Orders the classes, renumbers the labels by them, and says what they are. */
pace_status pace_classes_make(pace_text_reader *reader, pace_error *error);

/* Fails if one of the chosen text columns tells the label by itself. */
pace_status pace_texts_check_leaks(const pace_text_reader *reader, pace_error *error);

static inline const char *pace_pool_cell(pace_pool *pool, pace_cell cell) {
    return pace_pool_format(pool, "%.*s", (int)cell.length, cell.text);
}

#endif

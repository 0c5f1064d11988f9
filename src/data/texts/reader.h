/* What the files of the text reader share and its callers do not see. */
#ifndef PACE_DATA_TEXTS_READER_H
#define PACE_DATA_TEXTS_READER_H

#include "data/texts/texts.h"
#include "io/table/interner.h"
#include "io/table/table.h"

enum { PACE_MOST_TEXTS = 2 };

/* What a header suggests. Within texts and within labels, a later hint is surer. */
typedef enum pace_text_hint {
    PACE_TEXT_HINT_NONE,
    PACE_TEXT_HINT_ID,
    PACE_TEXT_HINT_SOME_TEXT,  /* selected_text */
    PACE_TEXT_HINT_TEXT,       /* review, sentence1 */
    PACE_TEXT_HINT_SOME_LABEL, /* label_name, sentiment_confidence */
    PACE_TEXT_HINT_CLASS,      /* category, airline_sentiment, rating */
    PACE_TEXT_HINT_LABEL,      /* label */
} pace_text_hint;

typedef struct pace_text_reader {
    pace_texts_request request; /* with the width and the column names of `like` */
    pace_texts *texts;
    pace_table *table;
    int64_t text_columns[PACE_MOST_TEXTS];
    int64_t label_column; /* -1 when unlabelled */

    /* Until the classes are made, the rows' labels are numbers of these spellings. */
    pace_interner spellings;
    int64_t *first_lines; /* [spellings.count] */
} pace_text_reader;

pace_text_hint pace_text_hint_of(pace_cell header);

/* For pace_prose: whether the cell is a usual header, or one that the request at `context` names.
 */
bool pace_text_header_is_expected(const void *context, pace_cell cell);

/* Sets the columns and the width, and says what was chosen. */
pace_status pace_text_columns_find(pace_text_reader *reader, pace_error *error);

/* Orders the classes, renumbers the labels by them, and says what they are. */
pace_status pace_classes_make(pace_text_reader *reader, pace_error *error);

/* Fails if one of the chosen text columns tells the label by itself. */
pace_status pace_texts_check_leaks(const pace_text_reader *reader, pace_error *error);

static inline const char *pace_pool_cell(pace_pool *pool, pace_cell cell) {
    return pace_pool_format(pool, "%.*s", (int)cell.length, cell.text);
}

#endif

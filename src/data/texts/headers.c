/* What a column's header suggests about it. Letter case and the joining of words do not count. */
#include "data/texts/reader.h"

static const char text_words[] =
    "text texts sentence sentences review reviews content body comment comments tweet tweets "
    "message messages sms email post document doc article title headline summary abstract "
    "description question query answer passage paragraph context premise hypothesis claim "
    "evidence utterance phrase string prompt response feedback subject input";
static const char class_words[] = "label labels class category sentiment polarity intent topic "
                                  "emotion stance target tag rating stars";
static const char id_words[] = "id ids idx index qid guid uid uuid rowid unnamed";

static bool has_spaces(pace_cell cell, int least) {
    for (int64_t i = 0; i < cell.length && least > 0; i++)
        least -= cell.text[i] == ' ';
    return least == 0;
}

pace_text_hint pace_text_hint_of(pace_cell header) {
    const pace_cell last = pace_cell_last_word(header);
    pace_cell rest = header;
    if (pace_cell_means(header, "label labels", "gold true"))
        return PACE_TEXT_HINT_LABEL;
    if (pace_cell_is_one_of(last, class_words) ||
        pace_cell_means(header, class_words, "index id") ||
        pace_cell_is_one_of(header, "y quality score type spam toxic") ||
        (pace_cell_is_one_of(pace_cell_take_word(&rest), "is") && !has_spaces(header, 2)))
        return PACE_TEXT_HINT_CLASS;
    if (pace_cell_means(header, text_words, "1 2 a b pair"))
        return PACE_TEXT_HINT_TEXT;
    if (pace_cell_has_word(header, id_words))
        return PACE_TEXT_HINT_ID;
    if (pace_cell_has_word(header, class_words))
        return PACE_TEXT_HINT_SOME_LABEL;
    return pace_cell_is_one_of(last, text_words) ? PACE_TEXT_HINT_SOME_TEXT : PACE_TEXT_HINT_NONE;
}

/* A number in a flag counts columns, and names no header. */
static bool is_listed(pace_cell cell, const char *list) {
    for (size_t length = 0; list && *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (pace_header_is_named(cell, pace_cell_trim((pace_cell){list, (int64_t)length})))
            return !pace_cell_is_number(cell);
    }
    return false;
}

/* "Great review" and "Bad post!" end in a usual word, and are texts all the same. */
static bool is_usual(pace_cell cell) {
    for (int64_t i = 0; i < cell.length; i++)
        if (strchr(",;|\t!?/@", cell.text[i]))
            return false;
    if (cell.text[cell.length - 1] == '.' || has_spaces(cell, 2))
        return false;
    if (!has_spaces(cell, 1))
        return pace_text_hint_of(cell) != PACE_TEXT_HINT_NONE;
    return pace_cell_means(cell, text_words, "1 2 id") ||
           pace_cell_means(cell, class_words, "index id gold") ||
           pace_cell_means(cell, id_words, "0 1 2 row");
}

bool pace_text_header_is_expected(const void *context, pace_cell cell) {
    const pace_texts_request *request = context;
    for (int i = 0; request->column_names && i < request->width; i++)
        if (pace_header_is_named(cell, pace_cell_of(request->column_names[i])))
            return true;
    return is_usual(cell) || is_listed(cell, request->text) || is_listed(cell, request->label);
}

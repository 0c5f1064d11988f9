/* Finds what stands in a column of labels and is no class: marks for "no label", and lists. */
#include "base/cleanup.h"
#include "base/monitor.h"
#include "data/texts/reader.h"

#include <math.h>

enum { DROPPED = -1, ROWS_TO_SHOW_A_SLIP = 20 };

/* The labels that cannot be marks. */
typedef struct sure_labels {
    int64_t count, word_rows;
    bool has_plus;
    double least, most; /* of the numbers */
} sure_labels;

static bool may_be_mark(const pace_text_reader *reader, const pace_spelling *label) {
    return pace_column_marks_no_label(&reader->roles.columns[reader->label_column],
                                      pace_cell_of(label->text));
}

static sure_labels survey(const pace_text_reader *reader) {
    sure_labels sure = {0};
    for (int64_t i = 0; i < reader->label_count; i++) {
        const pace_spelling *label = &reader->sorted[i];
        if (may_be_mark(reader, label))
            continue;
        sure.count++;
        sure.word_rows += isnan(label->value) ? label->rows : 0;
        sure.has_plus |= strcmp(label->text, "+") == 0;
        sure.least = fmin(sure.least, label->value);
        sure.most = fmax(sure.most, label->value);
    }
    return sure;
}

/* A mark is a class where it fits among the others: -1 on a scale up to 1, "-" beside "+", "none"
 * among words, and "unknown" as one of two. */
static bool stands_out(const pace_spelling *label, sure_labels sure) {
    const pace_cell cell = pace_cell_of(label->text);
    double value = 0;
    if (pace_number_parse(cell, '.', &value))
        return sure.count > 1 && sure.least >= 0 && sure.most != -value;
    if (pace_cell_is_one_of(cell, "none nil"))
        return sure.word_rows == 0;
    return pace_cell_is_missing(cell) || pace_cell_is_sheet_error(cell)
               ? !(sure.has_plus && *cell.text == '-')
               : sure.count > 1;
}

/* One word among many numbers is a slip, unless it may be the header of a file without one. */
static bool is_slip(const pace_text_reader *reader, const pace_spelling *label, sure_labels sure) {
    return isnan(label->value) && sure.word_rows == 1 && sure.count > 2 &&
           reader->texts->count >= ROWS_TO_SHOW_A_SLIP &&
           (reader->table->has_header || label->number > 0);
}

static bool is_class_of(const pace_texts *like, const pace_spelling *label) {
    for (int64_t i = 0; i < like->class_count; i++) {
        double value = NAN;
        if (strcmp(like->classes[i], label->text) == 0 ||
            (pace_number_parse(pace_cell_of(like->classes[i]), '.', &value) &&
             value == label->value))
            return true;
    }
    return false;
}

static bool is_mark(const pace_text_reader *reader, const pace_spelling *label, sure_labels sure) {
    const pace_texts *like = reader->request.like;
    if (!*label->text)
        return true;
    if (like)
        return may_be_mark(reader, label) && !is_class_of(like, label);
    if (reader->request.as_written || reader->request.split_v1)
        return false;
    return may_be_mark(reader, label) ? stands_out(label, sure) : is_slip(reader, label, sure);
}

static void drop_rows(pace_text_reader *reader) {
    pace_texts *texts = reader->texts;
    int64_t kept = 0;
    for (int64_t row = 0; row < texts->count; row++) {
        if (reader->classes[texts->labels[row]] == DROPPED)
            continue;
        memmove(texts->cells + kept * texts->width, texts->cells + row * texts->width,
                (size_t)texts->width * sizeof *texts->cells);
        texts->labels[kept++] = texts->labels[row];
    }
    texts->skipped = texts->count - kept;
    texts->count = kept;
}

void pace_labels_drop_marks(pace_text_reader *reader) {
    const sure_labels sure = survey(reader);
    const int64_t spellings = reader->label_count, rows = reader->texts->count;
    pace_phrase marks = {0};
    pace_question question = {"--skip-blank"};
    bool are_blank = true;
    reader->label_count = 0;
    for (int64_t i = 0; i < spellings; i++) {
        const pace_spelling label = reader->sorted[i];
        if (!is_mark(reader, &label, sure)) {
            reader->sorted[reader->label_count++] = label;
            continue;
        }
        reader->classes[label.number] = DROPPED;
        question.line = question.line ? question.line : reader->first_lines[label.number];
        are_blank &= !*label.text;
        pace_phrase_add(&marks, "%s%s in %s", marks.length > 0 ? ", " : "",
                        *label.text ? pace_cell_quote(pace_cell_of(label.text)).text : "blank",
                        pace_format_integer(label.rows).text);
    }
    if (marks.length == 0)
        return;
    drop_rows(reader);
    const pace_excerpt column = pace_column_name(reader->table, reader->label_column);
    if (reader->request.skip_blank)
        pace_note(reader->request.monitor, "%s: left out %s of %s rows, which lack a label (%s)",
                  reader->table->name, pace_format_integer(reader->texts->skipped).text,
                  pace_format_integer(rows).text, marks.text);
    else
        pace_ask(&reader->roles.questions, question,
                 "column %s is %.200s of %s rows%s; leave such rows out with --skip-blank%s",
                 column.text, marks.text, pace_format_integer(rows).text,
                 are_blank ? "" : ", which may mean no label",
                 are_blank || reader->request.like ? ""
                                                   : ", or keep them as a class with --as-written");
}

/* Takes the next item off a list such as "a|b" or "['a', 'b']"; empty after the last. */
static pace_cell take_item(const char **list, const char *separators) {
    static const char padding[] = " []'\"";
    while (**list && (strchr(padding, **list) || strchr(separators, **list)))
        ++*list;
    pace_cell item = {*list, (int64_t)strcspn(*list, separators)};
    *list += item.length;
    while (item.length > 0 && strchr(padding, item.text[item.length - 1]))
        item.length--;
    return item;
}

/* The items of all labels: those that are a whole label, and those that occur again. */
typedef struct item_sets {
    pace_interner seen, alone, again;
} item_sets;

static void free_items(item_sets *items) {
    pace_interner_free(&items->seen);
    pace_interner_free(&items->alone);
    pace_interner_free(&items->again);
}

static pace_status add_items(item_sets *items, const char *label, const char *separators,
                             pace_error *error) {
    uint32_t number = 0;
    pace_cell item = take_item(&label, separators);
    for (bool is_first = true; item.length > 0; is_first = false) {
        const pace_cell next = take_item(&label, separators);
        const int64_t known = items->seen.count;
        PACE_TRY(pace_interner_add(&items->seen, item, &number, error));
        if (number < known)
            PACE_TRY(pace_interner_add(&items->again, item, &number, error));
        if (is_first && next.length == 0)
            PACE_TRY(pace_interner_add(&items->alone, item, &number, error));
        item = next;
    }
    return PACE_OK;
}

/* "Arts, Culture" is one class. In a list, each item is in other labels too, and one is a label by
 * itself; where only spaces part them, all are. Brackets leave no doubt. */
static pace_status test_list(bool *is_list, item_sets *items, const char *label,
                             const char *separators, pace_error *error) {
    const bool has_brackets = *label == '[' && label[strlen(label) - 1] == ']';
    int64_t count = 0, alone = 0, again = 0;
    for (pace_cell item; (item = take_item(&label, separators)).length > 0; count++) {
        uint32_t number = 0;
        PACE_TRY(pace_interner_find(&items->alone, item, &number, error));
        alone += number != PACE_NOT_INTERNED;
        PACE_TRY(pace_interner_find(&items->again, item, &number, error));
        again += number != PACE_NOT_INTERNED;
    }
    *is_list = count > 1 && (*separators == ' ' ? alone == count
                                                : has_brackets || (alone > 0 && again == count));
    return PACE_OK;
}

pace_status pace_labels_find_list(const pace_spelling **list, const pace_text_reader *reader,
                                  pace_error *error) {
    static const char *const separators[] = {",;|", " "};
    const pace_spelling *end = reader->sorted + reader->label_count;
    *list = NULL;
    for (size_t i = 0; i < PACE_COUNT(separators); i++) {
        PACE_CLEANUP(free_items) item_sets items = {0};
        for (const pace_spelling *label = reader->sorted; label < end; label++)
            PACE_TRY(add_items(&items, label->text, separators[i], error));
        for (const pace_spelling *label = reader->sorted; label < end && !*list; label++) {
            bool is_list = false;
            const bool is_half_star = fmod(label->value, 0.5) == 0; /* as "4,5" is */
            if (!is_half_star)
                PACE_TRY(test_list(&is_list, &items, label->text, separators[i], error));
            *list = is_list ? label : NULL;
        }
    }
    return PACE_OK;
}

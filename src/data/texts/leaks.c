/* Finds a text column that leaks the label, such as the class's name beside the true text. The
 * check for duplicates misses it, since the other text makes all rows differ. */
#include "base/cleanup.h"
#include "base/memory.h"
#include "data/partition.h"
#include "data/texts/reader.h"

#include <stdlib.h>

enum {
    MIN_MISTAKES = 10, /* of always naming the commonest class; with fewer it may be chance */
    TIMES_BETTER = 20, /* a leak makes this many times fewer mistakes */
    FEW_VALUES_A_CLASS = 4,
};

typedef struct entry {
    uint64_t value, other; /* hashes of the column's text, and of what tells its rows apart */
    int32_t label;
} entry;

static int by_value_label_and_other(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? 1 : -1;
    return a->label != b->label ? a->label - b->label
                                : (a->other > b->other) - (a->other < b->other);
}

static uint64_t hash_text(const pace_texts *texts, int64_t row, int column) {
    const pace_cell cell = texts->cells[row * texts->width + column];
    return pace_hash_bytes(0, cell.text, cell.length);
}

/* Sorted, and with each pair of texts once. Gives their number. */
static int64_t list_rows(entry *entries, const pace_texts *texts, int column) {
    for (int64_t row = 0; row < texts->count; row++)
        entries[row] = (entry){hash_text(texts, row, column),
                               texts->width == 2 ? hash_text(texts, row, !column) : (uint64_t)row,
                               texts->labels[row]};
    qsort(entries, (size_t)texts->count, sizeof *entries, by_value_label_and_other);
    int64_t count = 0;
    for (int64_t i = 0; i < texts->count; i++)
        if (count == 0 || by_value_label_and_other(&entries[count - 1], &entries[i]) != 0)
            entries[count++] = entries[i];
    return count;
}

/* Predicts each row's label from the rows with its value. `sizes` is by class, and zeroed. */
static bool gives_away(const entry *entries, int64_t count, const pace_texts *texts,
                       int64_t *sizes) {
    int32_t commonest = 0;
    for (int64_t i = 0; i < count; i++)
        if (++sizes[entries[i].label] > sizes[commonest])
            commonest = entries[i].label;
    int64_t mistakes = 0, values = 0;
    for (int64_t start = 0, end = 0; start < count; start = end, values++) {
        int64_t most = 0;
        for (int64_t run = 0; end < count && entries[end].value == entries[start].value; end++) {
            run = end > start && entries[end].label == entries[end - 1].label ? run + 1 : 1;
            most = pace_max(most, run);
        }
        mistakes += end - start > 1 ? end - start - most : entries[start].label != commonest;
    }
    /* A single text that comes again is a duplicate, unless the column is a short list of words. */
    if (texts->width == 1 && values > FEW_VALUES_A_CLASS * texts->class_count)
        return false;
    const int64_t baseline = count - sizes[commonest];
    return baseline >= MIN_MISTAKES && mistakes * TIMES_BETTER <= baseline;
}

pace_status pace_texts_check_leaks(const pace_text_reader *reader, pace_error *error) {
    const pace_texts *texts = reader->texts;
    if (reader->table->column_count == 2)
        return PACE_OK; /* there was nothing to choose */
    PACE_AUTO_FREE entry *entries =
        pace_allocate(texts->count, sizeof *entries, "the texts", error);
    PACE_AUTO_FREE int64_t *sizes =
        pace_allocate(2 * texts->class_count, sizeof *sizes, "the texts", error);
    if (!entries || !sizes)
        return PACE_ERROR_MEMORY;
    for (int i = 0; i < texts->width; i++)
        if (gives_away(entries, list_rows(entries, texts, i), texts,
                       sizes + i * texts->class_count))
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: column %s alone gives the label away, which would flatter the "
                             "score; name the columns to train on with --text",
                             reader->table->name,
                             pace_column_name(reader->table, reader->text_columns[i]).text);
    return PACE_OK;
}

/* Holds out rows for validation. Rows are ordered by a seeded hash of their text, which shuffles
 * them whatever their order in the file, and puts identical texts side by side as one group. */
#include "base/label.h"
#include "base/memory.h"
#include "base/random.h"
#include "models/bert/texts/texts.h"

#include <math.h>
#include <stdlib.h>

typedef struct entry {
    uint64_t hash;
    int64_t row;
    int32_t label;
} entry;

typedef struct tally {
    int64_t rows, wanted, held;
} tally;

static uint64_t hash_row(const pace_texts *texts, int64_t row, uint64_t seed) {
    uint64_t hash = seed;
    for (int i = 0; i < texts->width; i++) {
        const pace_cell cell = texts->cells[row * texts->width + i];
        hash = pace_random_at(hash, (uint64_t)cell.length);
        for (int64_t at = 0; at < cell.length; at += 8) {
            uint64_t word = 0;
            memcpy(&word, cell.text + at, (size_t)pace_min(cell.length - at, 8));
            hash = pace_random_at(hash, word);
        }
    }
    return hash;
}

static int by_hash_and_label(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash) : a->label - b->label;
}

/* Rounding the running total lets small classes take turns, where each alone would round to 0. */
static void set_quotas(tally *classes, int64_t count, double share) {
    int64_t rows = 0, given = 0;
    for (int64_t i = 0; i < count; i++) {
        rows += classes[i].rows;
        const int64_t due = llround(share * (double)rows);
        classes[i].wanted = pace_min(due - given, classes[i].rows - 1);
        given = due;
    }
}

/* How much nearer to their quotas holding the group out brings the classes, in rows. It is negative
 * if any class moves away, and INT64_MIN if it would leave one of them nothing to train on. */
static int64_t gain_of(const entry *group, int64_t size, const tally *classes) {
    int64_t gain = 0, harm = 0;
    for (int64_t start = 0, end = 0; start < size; start = end) {
        while (end < size && group[end].label == group[start].label)
            end++;
        const tally *count = &classes[group[start].label];
        const int64_t held = count->held + end - start;
        if (held == count->rows)
            return INT64_MIN;
        const int64_t nearer = llabs(count->wanted - count->held) - llabs(count->wanted - held);
        gain += nearer;
        harm += pace_max(-nearer, 0);
    }
    return harm > 0 ? -harm : gain;
}

static void hold_out(const entry *group, int64_t size, tally *classes, bool *held_out) {
    for (int64_t i = 0; i < size; i++) {
        held_out[group[i].row] = true;
        classes[group[i].label].held++;
    }
}

/* If no group helps, the least harmful one is taken; false if none may be. */
static bool choose_groups(const entry *entries, int64_t count, tally *classes, bool *held_out) {
    int64_t best_gain = INT64_MIN, best_start = 0, best_size = 0;
    for (int64_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].hash == entries[start].hash)
            end++;
        const int64_t gain = gain_of(entries + start, end - start, classes);
        if (gain > 0)
            hold_out(entries + start, end - start, classes, held_out);
        if (gain > best_gain) {
            best_gain = gain;
            best_start = start;
            best_size = end - start;
        }
    }
    if (best_gain <= 0)
        hold_out(entries + best_start, best_size, classes, held_out);
    return best_size > 0;
}

pace_status pace_texts_split(const pace_texts *texts, double share, uint64_t seed, bool *held_out,
                             pace_error *error) {
    if (!texts->labels || !(share > 0 && share < 1))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "a split needs labelled texts, and a share between 0 and 1");
    entry *entries = pace_allocate(texts->count, sizeof *entries, "the split", error);
    tally *classes = pace_allocate(texts->class_count, sizeof *classes, "the split", error);
    pace_status status = entries && classes ? PACE_OK : PACE_ERROR_MEMORY;
    if (status == PACE_OK) {
        for (int64_t row = 0; row < texts->count; row++) {
            entries[row] = (entry){hash_row(texts, row, seed), row, texts->labels[row]};
            classes[texts->labels[row]].rows++;
            held_out[row] = false;
        }
        qsort(entries, (size_t)texts->count, sizeof *entries, by_hash_and_label);
        set_quotas(classes, texts->class_count, share);
        if (!choose_groups(entries, texts->count, classes, held_out))
            status = PACE_FAIL(error, PACE_ERROR_INPUT,
                               "%s rows are too few to hold any out for validation: a class needs "
                               "two different texts; add rows, or give a file with --val",
                               pace_grouped(texts->count).text);
    }
    free(entries);
    free(classes);
    return status;
}

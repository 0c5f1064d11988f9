/* A string interner: numbers distinct texts from 0 in order of first appearance. Texts that are
 * equal under Unicode's NFC count as one. A zeroed interner is empty and ready. */
#ifndef PACE_IO_TABLE_INTERNER_H
#define PACE_IO_TABLE_INTERNER_H

#include "io/table/cell.h"

/* The number of a text that is absent when the interner is at its limit. */
#define PACE_NOT_INTERNED UINT32_MAX

typedef struct pace_interner {
    int64_t limit; /* the most texts to keep; 0 for as many as 32 bits can number */
    int64_t count;
    struct pace_interner_slot *slots;
    int64_t slot_count; /* a power of two */
    char *texts;        /* one after another */
    int64_t texts_capacity;
    int64_t *ends; /* [count], offsets into `texts` */
    int64_t ends_capacity;
} pace_interner;

pace_status pace_interner_add(pace_interner *interner, pace_cell text, uint32_t *number,
                              pace_error *error);

/* The same without adding: an absent text gives PACE_NOT_INTERNED. */
pace_status pace_interner_find(pace_interner *interner, pace_cell text, uint32_t *number,
                               pace_error *error);

/* Starts fetching what adding `text` will read, so that other work can hide the wait. */
void pace_interner_prefetch(const pace_interner *interner, pace_cell text);

/* In Unicode's composed form (NFC). Valid until the next addition. */
pace_cell pace_interner_text(const pace_interner *interner, int64_t number);

void pace_interner_free(pace_interner *interner);

#endif

/* What some bytes held before they were changed, so that the changes can be undone. */
#ifndef PACE_BASE_JOURNAL_H
#define PACE_BASE_JOURNAL_H

#include "base/error.h"

enum { PACE_JOURNAL_OVERHEAD = 16 }; /* bytes a place */

/* A zeroed journal is empty and ready. */
typedef struct pace_journal {
    char *entries;
    int64_t size, capacity;
} pace_journal;

/* Makes room for `count` more places of up to `size` bytes, so that keeping them cannot fail. */
pace_status pace_journal_reserve(pace_journal *journal, int64_t count, int64_t size,
                                 pace_error *error);

/* Call it before the bytes change. They must not move until the undoing. */
void pace_journal_keep(pace_journal *journal, void *place, int64_t size);

/* Puts all bytes back, the latest first, and empties the journal. */
void pace_journal_undo(pace_journal *journal);

void pace_journal_free(pace_journal *journal);

#endif

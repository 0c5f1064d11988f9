#include "base/journal.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Follows the bytes that it describes, so that the journal reads backward. */
typedef struct trailer {
    void *place;
    int64_t size;
} trailer;

_Static_assert(sizeof(trailer) == PACE_JOURNAL_OVERHEAD, "callers count on it");

pace_status pace_journal_reserve(pace_journal *journal, int64_t count, int64_t size,
                                 pace_error *error) {
    return pace_reserve(&journal->entries, &journal->capacity,
                        journal->size + count * (size + (int64_t)sizeof(trailer)), 1,
                        "changes that are to be undone", error);
}

void pace_journal_keep(pace_journal *journal, void *place, int64_t size) {
    const trailer entry = {place, size};
    memcpy(journal->entries + journal->size, place, (size_t)size);
    memcpy(journal->entries + journal->size + size, &entry, sizeof entry);
    journal->size += size + (int64_t)sizeof entry;
}

void pace_journal_undo(pace_journal *journal) {
    while (journal->size > 0) {
        trailer entry;
        memcpy(&entry, journal->entries + journal->size - sizeof entry, sizeof entry);
        journal->size -= entry.size + (int64_t)sizeof entry;
        memcpy(entry.place, journal->entries + journal->size, (size_t)entry.size);
    }
}

void pace_journal_free(pace_journal *journal) {
    free(journal->entries);
    *journal = (pace_journal){0};
}

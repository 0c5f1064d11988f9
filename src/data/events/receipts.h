/* The latest events that came with an id, and their scores, so that a retry is known. */
#ifndef PACE_DATA_EVENTS_RECEIPTS_H
#define PACE_DATA_EVENTS_RECEIPTS_H

#include "base/store.h"

enum { PACE_MAX_RECEIPTS = 100000 }; /* part of a state's format, like the layout below */

typedef struct pace_receipt {
    uint64_t id, features; /* hashes */
    uint64_t key;          /* of pace_event_key */
    int64_t time;
    float scores[2];
} pace_receipt;

/* A zeroed set is empty. The arrays are stores. */
typedef struct pace_receipts {
    pace_receipt *ring;
    int64_t total; /* that were ever added */

    /* A hash table of chains, which link by 1 + a receipt's number in that total. They end where
     * the ring has moved on, so nothing is ever removed. */
    int64_t *heads, *earlier;
} pace_receipts;

static inline int64_t pace_receipts_count(const pace_receipts *receipts) {
    return pace_min(receipts->total, PACE_MAX_RECEIPTS);
}

/* Call it before the next two, which then cannot fail. */
pace_status pace_receipts_prepare(pace_receipts *receipts, pace_error *error);

/* NULL if the id is unknown or forgotten. */
const pace_receipt *pace_receipts_find(const pace_receipts *receipts, uint64_t id);
void pace_receipts_add(pace_receipts *receipts, pace_receipt receipt);

void pace_receipts_free(pace_receipts *receipts);

#endif

/* How often each unordered pair of nodes has met, and when last. */
#ifndef PACE_MODELS_TGN_PAIRS_H
#define PACE_MODELS_TGN_PAIRS_H

#include "models/tgn/events/events.h"

typedef struct pace_pair {
    uint64_t key; /* 0 in a free slot */
    int64_t meetings;
    int64_t last_time;
} pace_pair;

typedef struct pace_pairs {
    pace_pair *slots;
    int64_t capacity;
} pace_pairs;

/* Gives every pair of the log a slot, with no meetings yet, so the table never grows in a step. */
pace_status pace_pairs_open(pace_pairs *pairs, const pace_events *events, pace_error *error);
void pace_pairs_free(pace_pairs *pairs);

/* Back to no meetings. */
void pace_pairs_forget(pace_pairs *pairs);

/* `event` is one of the log's. */
void pace_pairs_meet(pace_pairs *pairs, pace_event event);

void pace_pairs_prefetch(const pace_pairs *pairs, uint32_t one, uint32_t other);

/* Never NULL: strangers have no meetings. */
const pace_pair *pace_pairs_find(const pace_pairs *pairs, uint32_t one, uint32_t other);

#endif

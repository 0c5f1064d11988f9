/* How often each unordered pair of nodes has met, and when last. */
#ifndef PACE_MODELS_TGN_PAIRS_H
#define PACE_MODELS_TGN_PAIRS_H

#include "data/events/events.h"

/* States store the table as it is, so its layout and its hash are part of their format. */
typedef struct pace_pair {
    uint64_t key; /* 0 in a free slot */
    int64_t last_time;
    uint32_t
        meetings[2]; /* with the lower node as the source, and with the higher; they saturate */
} pace_pair;

typedef struct pace_pairs {
    pace_pair *slots; /* a store */
    int64_t capacity;
    int64_t count;
} pace_pairs;

/* Makes room for `more` new pairs, so that meetings cannot fail. */
pace_status pace_pairs_reserve(pace_pairs *pairs, int64_t more, const char *folder,
                               pace_error *error);

/* A little more than the number of distinct pairs in the log. */
pace_status pace_pairs_estimate(int64_t *count, const pace_events *events, pace_error *error);

/* The bytes that a table for this many takes. */
int64_t pace_pairs_size(int64_t count);

/* Both empty the hash table. The first keeps its memory. The second frees memory far beyond the
 * last use, so that emptying costs no more than filling did. */
void pace_pairs_forget(pace_pairs *pairs);
void pace_pairs_reset(pace_pairs *pairs);
void pace_pairs_free(pace_pairs *pairs);

/* Returns whether the two had met before. */
bool pace_pairs_meet(pace_pairs *pairs, pace_event event);

/* Copies the link's pair unless `copies` has it already; strangers get one without meetings. */
pace_status pace_pairs_copy(pace_pairs *copies, const pace_pairs *pairs, pace_event link,
                            const char *folder, pace_error *error);

/* Makes each of those pairs again what it was when it was copied. */
void pace_pairs_restore(pace_pairs *pairs, const pace_pairs *copies);

/* Never NULL: strangers get a free slot, which has no meetings. */
pace_pair *pace_pairs_find(const pace_pairs *pairs, uint32_t one, uint32_t other);

/* Whether the link's source has gone to its destination. */
bool pace_pairs_have(const pace_pairs *pairs, pace_event link);

/* Where that search begins. */
const pace_pair *pace_pairs_home(const pace_pairs *pairs, uint32_t one, uint32_t other);

/* For a loop that is at `index` of `count` destinations of one source: asks for the pair that it
 * will look up a few turns later, so that the cache misses overlap. */
static inline void pace_pairs_prefetch(const pace_pairs *pairs, uint32_t source,
                                       const uint32_t *destinations, int64_t index, int64_t count) {
    enum { AHEAD = 12 };
    if (index + AHEAD < count && pairs->capacity > 0)
        __builtin_prefetch(pace_pairs_home(pairs, source, destinations[index + AHEAD]));
}

/* How often `source` has gone to `destination`, of the pair that these two are. */
static inline int64_t pace_pair_sent(const pace_pair *pair, uint32_t source, uint32_t destination) {
    return pair->meetings[source > destination];
}

static inline int64_t pace_pair_meetings(const pace_pair *pair) {
    return (int64_t)pair->meetings[0] + pair->meetings[1];
}

#endif

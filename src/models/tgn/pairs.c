#include "models/tgn/pairs.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

static const double most_load = 0.75;

static uint64_t key_of(uint32_t one, uint32_t other) {
    return ~(one < other ? (uint64_t)one << 32 | other : (uint64_t)other << 32 | one);
}

static int64_t place_among(uint64_t hash, int64_t count) {
    return (int64_t)((unsigned __int128)hash * (uint64_t)count >> 64);
}

static pace_pair *home_of(const pace_pairs *pairs, uint64_t key) {
    return &pairs->slots[place_among(pace_random_at(key, 0), pairs->capacity)];
}

static pace_pair *next_slot(const pace_pairs *pairs, pace_pair *slot) {
    return slot + 1 == pairs->slots + pairs->capacity ? pairs->slots : slot + 1;
}

/* The key's slot, or the free one where it would go. */
static pace_pair *slot_of(const pace_pairs *pairs, uint64_t key) {
    pace_pair *slot = home_of(pairs, key);
    while (slot->key != key && slot->key != 0)
        slot = next_slot(pairs, slot);
    return slot;
}

static int64_t capacity_for(int64_t count) {
    return (int64_t)((double)count / most_load) + 2;
}

int64_t pace_pairs_size(int64_t count) {
    return pace_times(capacity_for(count), sizeof(pace_pair));
}

pace_status pace_pairs_reserve(pace_pairs *pairs, int64_t more, const char *folder,
                               pace_error *error) {
    const int64_t needed = capacity_for(pairs->count + more);
    if (needed <= pairs->capacity)
        return PACE_OK;
    pace_pairs grown = {.capacity = pace_max(needed, pairs->capacity + pairs->capacity / 2),
                        .count = pairs->count};
    PACE_TRY(PACE_STORE_RESERVE(grown.slots, grown.capacity,
                                ((pace_backing){folder, "the pair history"}), error));
    for (int64_t i = 0; i < pairs->capacity; i++)
        if (pairs->slots[i].key != 0)
            *slot_of(&grown, pairs->slots[i].key) = pairs->slots[i];
    pace_store_free(pairs->slots);
    *pairs = grown;
    return PACE_OK;
}

/* Linear counting: n pairs leave e^(-n/m) of m bits unset. With this many bits it errs by well
 * under the margin, and the table's free quarter is a second one. */
pace_status pace_pairs_estimate(int64_t *count, const pace_events *events, pace_error *error) {
    enum { WORD_BITS = 64, MIN_WORDS = 1 << 12 };
    const double margin = 1.02;
    const int64_t words = MIN_WORDS + events->count / WORD_BITS, bits = words * WORD_BITS;
    uint64_t *set = pace_allocate(words, sizeof *set, "the pair history", error);
    if (!set)
        return PACE_ERROR_MEMORY;
    uint64_t salt = 0; /* so that no log can be made to fool the count */
    memcpy(&salt, events->sha256, sizeof salt);
    for (const pace_event *event = events->list; event < events->list + events->count; event++) {
        const int64_t bit =
            place_among(pace_random_at(key_of(event->source, event->destination), salt), bits);
        set[bit / WORD_BITS] |= UINT64_C(1) << bit % WORD_BITS;
    }
    int64_t unset = bits;
    for (int64_t word = 0; word < words; word++)
        unset -= __builtin_popcountll(set[word]);
    free(set);
    *count = WORD_BITS + (int64_t)(margin * (double)bits * log((double)bits / (double)unset));
    return PACE_OK;
}

void pace_pairs_free(pace_pairs *pairs) {
    pace_store_free(pairs->slots);
    *pairs = (pace_pairs){0};
}

void pace_pairs_forget(pace_pairs *pairs) {
    if (pairs->count > 0)
        pace_store_clear(pairs->slots);
    pairs->count = 0;
}

void pace_pairs_reset(pace_pairs *pairs) {
    enum { SPARE_FACTOR = 8, ALWAYS_KEPT = 128 };
    if (pairs->count == 0)
        return;
    if (pairs->capacity > SPARE_FACTOR * pairs->count + ALWAYS_KEPT)
        pace_pairs_free(pairs);
    else
        memset(pairs->slots, 0, (size_t)pairs->capacity * sizeof *pairs->slots);
    pairs->count = 0;
}

pace_status pace_pairs_copy(pace_pairs *copies, const pace_pairs *pairs, pace_event link,
                            const char *folder, pace_error *error) {
    PACE_TRY(pace_pairs_reserve(copies, 1, folder, error));
    const uint64_t key = key_of(link.source, link.destination);
    pace_pair *copy = slot_of(copies, key);
    if (copy->key == 0) {
        *copy = *slot_of(pairs, key);
        copy->key = key;
        copies->count++;
    }
    return PACE_OK;
}

/* A search ends at a free slot, so the pairs that follow this one are placed anew. */
static void remove_pair(pace_pairs *pairs, pace_pair *slot) {
    *slot = (pace_pair){0};
    pairs->count--;
    while ((slot = next_slot(pairs, slot))->key != 0) {
        const pace_pair moved = *slot;
        *slot = (pace_pair){0};
        *slot_of(pairs, moved.key) = moved;
    }
}

void pace_pairs_restore(pace_pairs *pairs, const pace_pairs *copies) {
    for (int64_t i = 0; i < copies->capacity; i++) {
        const pace_pair *copy = &copies->slots[i];
        pace_pair *slot = copy->key != 0 ? slot_of(pairs, copy->key) : NULL;
        if (slot && pace_pair_meetings(copy) > 0)
            *slot = *copy;
        else if (slot && slot->key != 0)
            remove_pair(pairs, slot);
    }
}

bool pace_pairs_meet(pace_pairs *pairs, pace_event event) {
    const uint64_t key = key_of(event.source, event.destination);
    pace_pair *pair = slot_of(pairs, key);
    uint32_t *meetings = &pair->meetings[event.source > event.destination];
    const bool had_met = pace_pair_meetings(pair) > 0;
    pairs->count += pair->key == 0;
    pair->key = key;
    pair->last_time = event.time;
    *meetings += *meetings < UINT32_MAX;
    return had_met;
}

pace_pair *pace_pairs_find(const pace_pairs *pairs, uint32_t one, uint32_t other) {
    return slot_of(pairs, key_of(one, other));
}

bool pace_pairs_have(const pace_pairs *pairs, pace_event link) {
    const pace_pair *pair = pace_pairs_find(pairs, link.source, link.destination);
    return pace_pair_sent(pair, link.source, link.destination) > 0;
}

const pace_pair *pace_pairs_home(const pace_pairs *pairs, uint32_t one, uint32_t other) {
    return home_of(pairs, key_of(one, other));
}

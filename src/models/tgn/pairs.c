#include "models/tgn/pairs.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

static uint64_t key_of(uint32_t one, uint32_t other) {
    return ~(one < other ? (uint64_t)one << 32 | other : (uint64_t)other << 32 | one);
}

static uint64_t home_of(const pace_pairs *pairs, uint64_t key) {
    return pace_random_at(key, 0) & ((uint64_t)pairs->capacity - 1);
}

/* The key's slot, or the free one where it would go. */
static pace_pair *slot_of(const pace_pairs *pairs, uint64_t key) {
    const uint64_t mask = (uint64_t)pairs->capacity - 1;
    uint64_t index = home_of(pairs, key);
    while (pairs->slots[index].key != key && pairs->slots[index].key != 0)
        index = (index + 1) & mask;
    return &pairs->slots[index];
}

static pace_status grow(pace_pairs *pairs, pace_error *error) {
    pace_pairs grown = {.capacity = pace_max(1024, 2 * pairs->capacity)};
    grown.slots = pace_allocate(grown.capacity, sizeof *grown.slots, "the pair history", error);
    if (!grown.slots)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < pairs->capacity; i++)
        if (pairs->slots[i].key != 0)
            *slot_of(&grown, pairs->slots[i].key) = pairs->slots[i];
    free(pairs->slots);
    *pairs = grown;
    return PACE_OK;
}

pace_status pace_pairs_open(pace_pairs *pairs, const pace_events *events, pace_error *error) {
    for (int64_t i = 0, used = 0; i < events->count; i++) {
        if (4 * used >= 3 * pairs->capacity)
            PACE_TRY(grow(pairs, error));
        const uint64_t key = key_of(events->list[i].source, events->list[i].destination);
        pace_pair *slot = slot_of(pairs, key);
        used += slot->key == 0;
        slot->key = key;
    }
    return PACE_OK;
}

void pace_pairs_free(pace_pairs *pairs) {
    free(pairs->slots);
    *pairs = (pace_pairs){0};
}

void pace_pairs_forget(pace_pairs *pairs) {
    for (int64_t i = 0; i < pairs->capacity; i++)
        pairs->slots[i].meetings = 0;
}

void pace_pairs_meet(pace_pairs *pairs, pace_event event) {
    pace_pair *pair = slot_of(pairs, key_of(event.source, event.destination));
    pair->meetings++;
    pair->last_time = event.time;
}

const pace_pair *pace_pairs_find(const pace_pairs *pairs, uint32_t one, uint32_t other) {
    return slot_of(pairs, key_of(one, other));
}

void pace_pairs_prefetch(const pace_pairs *pairs, uint32_t one, uint32_t other) {
    __builtin_prefetch(&pairs->slots[home_of(pairs, key_of(one, other))]);
}

#include "io/table/interner.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>
#include <sys/mman.h>

#include <utf8proc.h>

/* A text of up to eight bytes is its own key, so that most look-ups touch one cache line. */
typedef struct pace_interner_slot {
    uint64_t key;    /* the bytes, or the hash of a longer text */
    uint32_t length; /* plus one; 0 in a free slot */
    uint32_t number;
} slot;

typedef struct fingerprint {
    uint64_t key;
    bool ascii;
} fingerprint;

/* Up to eight bytes as a word that, with their count, tells them from all others. */
static inline uint64_t pack(const char *text, int64_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (length < 4)
        return length ? bytes[0] | bytes[length / 2] << 8 | bytes[length - 1] << 16 : 0;
    uint32_t first = 0, last = 0;
    memcpy(&first, text, sizeof first);
    memcpy(&last, text + length - 4, sizeof last);
    return (uint64_t)last << 32 | first;
}

static inline fingerprint fingerprint_of(pace_cell text) {
    uint64_t key = pack(text.text, pace_min(text.length, 8));
    uint64_t all_bits = key;
    for (int64_t at = 8; at < text.length; at += 8) {
        const uint64_t word = pack(text.text + at, pace_min(text.length - at, 8));
        key = pace_random_at(key, 0) ^ word;
        all_bits |= word;
    }
    return (fingerprint){key, (all_bits & 0x8080808080808080U) == 0};
}

static inline int64_t home_of(uint64_t key, uint32_t length, int64_t slot_count) {
    return (int64_t)(pace_random_at(key, length) & (uint64_t)(slot_count - 1));
}

/* Look-ups are random, so with small pages most of them would also miss the TLB. */
static void ask_for_huge_pages(slot *slots, int64_t count) {
    const int64_t before = (int64_t)(-(uintptr_t)slots % PACE_HUGE_PAGE);
    const int64_t pages = (count * (int64_t)sizeof *slots - before) / PACE_HUGE_PAGE;
    if (pages > 0)
        madvise((char *)slots + before, (size_t)pages * PACE_HUGE_PAGE, MADV_HUGEPAGE);
}

static pace_status grow(pace_interner *interner, pace_error *error) {
    const int64_t count = pace_max(interner->slot_count * 2, 64);
    slot *slots = pace_allocate(count, sizeof *slots, "the distinct values", error);
    if (!slots)
        return PACE_ERROR_MEMORY;
    ask_for_huge_pages(slots, count);
    for (int64_t i = 0; i < interner->slot_count; i++) {
        const slot moved = interner->slots[i];
        if (!moved.length)
            continue;
        int64_t at = home_of(moved.key, moved.length, count);
        while (slots[at].length)
            at = (at + 1) & (count - 1);
        slots[at] = moved;
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
    return PACE_OK;
}

static pace_status keep_text(pace_interner *interner, pace_cell text, pace_error *error) {
    const int64_t start = interner->count ? interner->ends[interner->count - 1] : 0;
    PACE_TRY(pace_reserve(&interner->texts, &interner->texts_capacity, start + text.length + 1, 1,
                          "the distinct values", error));
    PACE_TRY(pace_reserve(&interner->ends, &interner->ends_capacity, interner->count + 1,
                          sizeof *interner->ends, "the distinct values", error));
    memcpy(interner->texts + start, text.text, (size_t)text.length);
    interner->ends[interner->count++] = start + text.length;
    return PACE_OK;
}

/* The slot that holds the text, or else the free one where it belongs. */
static inline slot *find(const pace_interner *interner, pace_cell text, uint64_t key) {
    const uint32_t length = (uint32_t)text.length + 1;
    for (int64_t at = home_of(key, length, interner->slot_count);;
         at = (at + 1) & (interner->slot_count - 1)) {
        slot *found = &interner->slots[at];
        if (!found->length ||
            (found->key == key && found->length == length &&
             (text.length <= 8 ||
              pace_cell_equals(text, pace_interner_text(interner, found->number)))))
            return found;
    }
}

static pace_status add_composed(pace_interner *interner, pace_cell text, uint32_t *number,
                                pace_error *error) {
    const uint64_t key = fingerprint_of(text).key;
    slot *found = find(interner, text, key);
    if (!found->length) {
        *number = PACE_NOT_INTERNED;
        if (interner->count == (interner->limit ? interner->limit : PACE_NOT_INTERNED))
            return PACE_OK;
        PACE_TRY(keep_text(interner, text, error));
        *found = (slot){key, (uint32_t)text.length + 1, (uint32_t)(interner->count - 1)};
    }
    *number = found->number;
    return PACE_OK;
}

pace_status pace_interner_add(pace_interner *interner, pace_cell text, uint32_t *number,
                              pace_error *error) {
    if (interner->count * 8 >= interner->slot_count * 5)
        PACE_TRY(grow(interner, error));
    const fingerprint print = fingerprint_of(text);
    const slot *found = find(interner, text, print.key);
    if (found->length) {
        *number = found->number;
        return PACE_OK;
    }
    if (print.ascii)
        return add_composed(interner, text, number, error);
    PACE_AUTO_FREE utf8proc_uint8_t *composed = NULL;
    const utf8proc_ssize_t length = utf8proc_map((const utf8proc_uint8_t *)text.text, text.length,
                                                 &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (length < 0) /* a cell is valid UTF-8, which leaves one way to fail */
        return PACE_OUT_OF_MEMORY(error);
    return add_composed(interner, (pace_cell){(const char *)composed, length}, number, error);
}

pace_status pace_interner_find(pace_interner *interner, pace_cell text, uint32_t *number,
                               pace_error *error) {
    const int64_t limit = interner->limit;
    *number = PACE_NOT_INTERNED;
    interner->limit = interner->count;
    const pace_status status =
        interner->count > 0 ? pace_interner_add(interner, text, number, error) : PACE_OK;
    interner->limit = limit;
    return status;
}

void pace_interner_prefetch(const pace_interner *interner, pace_cell text) {
    enum { CACHED_SLOTS = 1 << 15 };
    if (interner->slot_count > CACHED_SLOTS)
        __builtin_prefetch(&interner->slots[home_of(
            fingerprint_of(text).key, (uint32_t)text.length + 1, interner->slot_count)]);
}

pace_cell pace_interner_text(const pace_interner *interner, int64_t number) {
    const int64_t start = number ? interner->ends[number - 1] : 0;
    return (pace_cell){interner->texts + start, interner->ends[number] - start};
}

void pace_interner_free(pace_interner *interner) {
    free(interner->slots);
    free(interner->texts);
    free(interner->ends);
    *interner = (pace_interner){0};
}

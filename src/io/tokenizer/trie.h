/* A hash table keyed by two numbers, and a trie of tokens kept in one. Zeroed, both are empty. */
#ifndef PACE_IO_TOKENIZER_TRIE_H
#define PACE_IO_TOKENIZER_TRIE_H

#include "base/memory.h"
#include "base/random.h"
#include "io/table/cell.h"

enum { PACE_NO_TOKEN = -1 };

/* In a trie, node `from` leads `by` a byte to node `order`, where token `id` may end. Among
 * merges, tokens `from` and `by` become token `id`, the lowest `order` first. */
typedef struct pace_link {
    int32_t from, by;
    int32_t order; /* from 1; 0 in a free slot */
    int32_t id;
} pace_link;

typedef struct pace_links {
    pace_arena arena; /* for its huge pages, since look-ups land anywhere */
    pace_link *slots;
    int64_t slot_count; /* a power of two */
    int64_t count;
    uint64_t seed; /* differs from run to run, so that no file can make its keys collide */
} pace_links;

/* The link's slot, or else the free one where it belongs. */
static inline pace_link *pace_links_slot(const pace_links *links, int32_t from, int32_t by) {
    for (uint64_t at = pace_random_at(links->seed, (uint64_t)from << 32 | (uint32_t)by);; at++) {
        pace_link *slot = &links->slots[at & (uint64_t)(links->slot_count - 1)];
        if ((slot->from == from && slot->by == by) || !slot->order)
            return slot;
    }
}

/* NULL when there is none. */
static inline const pace_link *pace_links_find(const pace_links *links, int32_t from, int32_t by) {
    const pace_link *slot = links->count ? pace_links_slot(links, from, by) : NULL;
    return slot && slot->order ? slot : NULL;
}

/* Finds the link, or makes it with the next `order` and no token. Valid until the next addition. */
pace_status pace_links_add(pace_links *links, int32_t from, int32_t by, pace_link **link,
                           pace_error *error);
void pace_links_free(pace_links *links);

/* A token that is added again takes the new id. An empty one never matches. */
pace_status pace_trie_add(pace_links *trie, pace_cell token, int32_t id, pace_error *error);

/* The link that `text`, which is not empty, leads to from `node`; the root is 0. */
const pace_link *pace_trie_follow(const pace_links *trie, int32_t node, pace_cell text);

int32_t pace_trie_find(const pace_links *trie, pace_cell token);

/* The longest token that goes on from `node` with the text at `*at`, which moves past it. */
int32_t pace_trie_longest(const pace_links *trie, int32_t node, pace_cell text, int64_t *at);

#endif

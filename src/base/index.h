/* A growable list, and a multimap keyed by strings. Both live in a pool and start zeroed. When
 * memory runs out an item is left out, and the pool is marked `exhausted`. */
#ifndef PACE_BASE_INDEX_H
#define PACE_BASE_INDEX_H

#include "base/pool.h"

typedef struct pace_list {
    void **items;
    int64_t count, capacity;
} pace_list;

void pace_list_add(pace_pool *pool, pace_list *list, const void *item);

/* A list of texts as one, with `separator` between those that are not empty. */
const char *pace_list_join(pace_pool *pool, pace_list texts, const char *separator);

typedef struct pace_index_group {
    const char *key;
    pace_list members; /* in the order of their adding; never empty */
} pace_index_group;

typedef struct pace_index {
    pace_index_group *groups; /* in the order of their first members */
    int64_t count, capacity;
    int64_t *slots; /* a hash table of twice the capacity: a group's number from 1, or 0 */
} pace_index;

/* Returns the members of `key` so far, or none if memory ran out. `key` is borrowed. */
pace_list pace_index_add(pace_pool *pool, pace_index *index, const char *key, const void *item);

/* Empty if there are none. */
pace_list pace_index_find(const pace_index *index, const char *key);

#endif

#include "base/index.h"

#include "base/memory.h"

#include <string.h>

enum { FIRST_GROUPS = 8 };

/* The old block stays in the pool, so a list that was copied before stays valid. */
static void *grown(pace_pool *pool, const void *old, int64_t count, int64_t capacity, size_t size) {
    void *block = pace_pool_take(pool, capacity, size);
    return block && count > 0 ? memcpy(block, old, (size_t)count * size) : block;
}

void pace_list_add(pace_pool *pool, pace_list *list, const void *item) {
    if (list->count == list->capacity) {
        const int64_t capacity = pace_max(4, 2 * list->capacity);
        void **items = grown(pool, list->items, list->count, capacity, sizeof *items);
        if (!items)
            return;
        *list = (pace_list){items, list->count, capacity};
    }
    list->items[list->count++] = (void *)item;
}

const char *pace_list_join(pace_pool *pool, pace_list texts, const char *separator) {
    size_t length = 0;
    for (int64_t i = 0; i < texts.count; i++)
        length += strlen(texts.items[i]) + strlen(separator);
    char *joined = length > 0 ? pace_pool_take(pool, (int64_t)length + 1, 1) : NULL, *end = joined;
    for (int64_t i = 0; joined && i < texts.count; i++) {
        const char *text = texts.items[i];
        if (*text)
            end = stpcpy(stpcpy(end, end > joined ? separator : ""), text);
    }
    return joined ? joined : "";
}

/* The slot that holds `key`, or the free one where it belongs. The hash is FNV-1a. */
static int64_t *slot_of(const pace_index *index, const char *key) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = key; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    for (hash ^= hash >> 32;; hash++) {
        int64_t *slot = &index->slots[hash & (uint64_t)(2 * index->capacity - 1)];
        if (*slot == 0 || strcmp(index->groups[*slot - 1].key, key) == 0)
            return slot;
    }
}

static bool grow(pace_pool *pool, pace_index *index) {
    const int64_t capacity = pace_max(FIRST_GROUPS, 2 * index->capacity);
    pace_index_group *groups = grown(pool, index->groups, index->count, capacity, sizeof *groups);
    int64_t *slots = pace_pool_take(pool, 2 * capacity, sizeof *slots);
    if (!groups || !slots)
        return false;
    *index = (pace_index){groups, index->count, capacity, slots};
    for (int64_t i = 0; i < index->count; i++)
        *slot_of(index, groups[i].key) = i + 1;
    return true;
}

pace_list pace_index_add(pace_pool *pool, pace_index *index, const char *key, const void *item) {
    if (pool->exhausted || (index->count == index->capacity && !grow(pool, index)))
        return (pace_list){0};
    int64_t *slot = slot_of(index, key);
    pace_index_group *group = &index->groups[*slot ? *slot - 1 : index->count];
    pace_list_add(pool, &group->members, item);
    if (pool->exhausted)
        return (pace_list){0};
    if (*slot == 0) {
        group->key = key;
        *slot = ++index->count;
    }
    return group->members;
}

pace_list pace_index_find(const pace_index *index, const char *key) {
    const int64_t number = index->count > 0 ? *slot_of(index, key) : 0;
    return number > 0 ? index->groups[number - 1].members : (pace_list){0};
}

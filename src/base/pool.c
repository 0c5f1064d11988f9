#include "base/pool.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *keep(pace_pool *pool, void *block) {
    if (block && pace_reserve(&pool->blocks, &pool->capacity, pool->count + 1, sizeof(void *), "",
                              NULL) == PACE_OK)
        return pool->blocks[pool->count++] = block;
    free(block);
    pool->exhausted = true;
    return NULL;
}

void *pace_pool_take(pace_pool *pool, int64_t count, size_t element_size) {
    return keep(pool, pace_allocate(pace_max(1, count), element_size, "", NULL));
}

void *pace_pool_copy(pace_pool *pool, const void *value, size_t size) {
    void *copy = pace_pool_take(pool, 1, size);
    return copy ? memcpy(copy, value, size) : NULL;
}

const char *pace_pool_keep(pace_pool *pool, char *text) {
    const char *kept = keep(pool, text);
    return kept ? kept : "";
}

const char *pace_pool_format(pace_pool *pool, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return pace_pool_keep(pool, length < 0 ? NULL : text);
}

const char *pace_pool_printable(pace_pool *pool, const char *text) {
    char *copy = strdup(text ? text : "");
    if (copy)
        pace_text_make_printable(copy);
    return pace_pool_keep(pool, copy);
}

const char *pace_pool_join(pace_pool *pool, const char *list, const char *separator,
                           const char *item) {
    return !*item ? list : pace_pool_format(pool, "%s%s%s", list, *list ? separator : "", item);
}

void pace_pool_free(pace_pool *pool) {
    for (int64_t i = 0; i < pool->count; i++)
        free(pool->blocks[i]);
    free(pool->blocks);
    *pool = (pace_pool){0};
}

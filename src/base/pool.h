/* A pool of small allocations that are freed together, such as the rows and strings of a report.
 *
 * Strings are never NULL: when memory runs out they are empty and `exhausted` is set, so code that
 * builds a long text checks only once, at its end. */
#ifndef PACE_BASE_POOL_H
#define PACE_BASE_POOL_H

#include "base/error.h"

typedef struct pace_pool {
    void **blocks;
    int64_t count, capacity;
    bool exhausted;
} pace_pool;

/* `count` zeroed elements; NULL when memory runs out. */
void *pace_pool_take(pace_pool *pool, int64_t count, size_t element_size);

/* A copy of `size` bytes; NULL when memory runs out. */
void *pace_pool_copy(pace_pool *pool, const void *value, size_t size);

/* Takes over text from malloc, which is NULL if that failed. */
const char *pace_pool_keep(pace_pool *pool, char *text);

const char *pace_pool_format(pace_pool *pool, const char *format, ...) PACE_PRINTF(2);

/* A printable copy; empty for NULL. */
const char *pace_pool_printable(pace_pool *pool, const char *text);

/* `list` and `item` with `separator` between them, unless one is empty. */
const char *pace_pool_join(pace_pool *pool, const char *list, const char *separator,
                           const char *item);

void pace_pool_free(pace_pool *pool);

#endif

/* Arrays that may outgrow memory. A store is a plain pointer to zeroed elements, backed by
 * anonymous memory, or by an unlinked temporary file that the kernel pages in and out.
 *
 * `array` is the address of that pointer, which starts as NULL. */
#ifndef PACE_BASE_STORE_H
#define PACE_BASE_STORE_H

#include "base/memory.h"

typedef struct pace_backing {
    const char *folder; /* for the file; NULL for memory */
    const char *what;   /* the use, for a message */
} pace_backing;

/* Makes room for `count` elements, and some more if the store must grow. It may move. On failure
 * it stays as it was. */
pace_status pace_store_reserve(void *array, int64_t count, size_t element_size, pace_backing room,
                               pace_error *error);
#define PACE_STORE_RESERVE(array, count, room, error) \
    pace_store_reserve(&(array), count, sizeof *(array), room, error)

/* A store of `size` bytes of an open file, which are read when they are first touched. Writing to
 * the store leaves the file as it is. */
pace_status pace_store_map(void *array, int descriptor, int64_t offset, int64_t size,
                           pace_error *error);

/* These take the store itself, and are safe on NULL. */
int64_t pace_store_size(const void *store); /* in bytes */
void pace_store_trim(void *store, int64_t size);
void pace_store_clear(void *store);
void pace_store_free(void *store);

/* Advises the kernel that a file-backed store is read at random, which turns off read-ahead. */
void pace_store_scatter(void *store, bool is_scattered);

/* Starts reading some bytes of a store from its file, and does not wait for them. */
void pace_store_fetch(const void *address, int64_t size);

#endif

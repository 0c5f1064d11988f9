/* Local variables that are freed when they go out of scope, so that PACE_TRY may return early.
 * Initialise them where they are declared. For JSON, use jansson's json_auto_t. */
#ifndef PACE_BASE_CLEANUP_H
#define PACE_BASE_CLEANUP_H

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Calls `function` with the variable's address:
 *     PACE_CLEANUP(pace_pool_free) pace_pool pool = {0}; */
#define PACE_CLEANUP(function) __attribute__((cleanup(function)))

/* A pointer to a type that has TYPE_free, and PACE_DEFINE_AUTO(TYPE) beside that:
 *     PACE_AUTO(pace_table) table = NULL; */
#define PACE_AUTO(type) PACE_CLEANUP(type##_cleanup) struct type *
#define PACE_DEFINE_AUTO(type) \
    static inline void type##_cleanup(struct type **pointer) { \
        type##_free(*pointer); \
    }

static inline void pace_free_at(void *pointer) {
    void *memory = NULL;
    memcpy(&memory, pointer, sizeof memory); /* the variable may have any pointer type */
    free(memory);
}

/* A pointer from malloc:
 *     PACE_AUTO_FREE char *text = NULL; */
#define PACE_AUTO_FREE PACE_CLEANUP(pace_free_at)

static inline void pace_close_at(const int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}

static inline void pace_fclose_at(FILE **stream) {
    if (*stream)
        fclose(*stream);
}

/* A descriptor, or a stream, whose closing cannot fail in a way that matters:
 *     PACE_AUTO_CLOSE int file = -1;
 *     PACE_AUTO_FCLOSE FILE *in = NULL; */
#define PACE_AUTO_CLOSE PACE_CLEANUP(pace_close_at)
#define PACE_AUTO_FCLOSE PACE_CLEANUP(pace_fclose_at)

static inline void pace_closedir_at(DIR **listing) {
    if (*listing)
        closedir(*listing);
}

#define PACE_AUTO_CLOSEDIR PACE_CLEANUP(pace_closedir_at)

/* Gives the pointer and leaves NULL in its variable, to hand it on after all. */
#define PACE_STEAL(pointer) \
    __extension__({ \
        __typeof__(pointer) stolen = (pointer); \
        (pointer) = NULL; \
        stolen; \
    })

#endif

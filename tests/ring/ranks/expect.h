/* Assertions for programs that run on several ranks: a failure ends the whole job. */
#ifndef PACE_TESTS_EXPECT_H
#define PACE_TESTS_EXPECT_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define expect(condition, ...) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "FAILED at %s:%d: ", __FILE__, __LINE__); \
            fprintf(stderr, __VA_ARGS__); \
            fputc('\n', stderr); \
            _Exit(99); \
        } \
    } while (0)

/* `call` fills in a pace_error named `error`. */
#define expect_ok(call) expect((call) == PACE_OK, "%s", error.message)
#define expect_failure(call, status, part) \
    expect((call) == (status) && strstr(error.message, part), \
           "\"%s\" lacks \"%s\", or its status", error.message, part)

static inline void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    expect(memory, "out of memory");
    return memory;
}

#endif

/* Error handling, and copying a caller's options. */
#ifndef PACE_BASE_ERROR_H
#define PACE_BASE_ERROR_H

#include <paceline/status.h>

#define PACE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define PACE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless `call` gives PACE_OK. */
#define PACE_TRY(call) \
    do { \
        const pace_status tried = (call); \
        if (tried != PACE_OK) \
            return tried; \
    } while (0)

/* Fills in the message and gives `status`. A macro, so that static analysis sees the status. */
#define PACE_FAIL(error, status, ...) (pace_error_set(error, __VA_ARGS__), (status))
#define PACE_OUT_OF_MEMORY(error) PACE_FAIL(error, PACE_ERROR_MEMORY, "out of memory")

void pace_error_set(pace_error *error, const char *format, ...) PACE_PRINTF(2);

/* For a call that only tests whether something exists: turns every failure but out-of-memory into
 * PACE_OK. */
static inline pace_status pace_only_memory(pace_status status, pace_error *error) {
    return status == PACE_ERROR_MEMORY ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

/* A condition on a caller's options, and the message if it does not hold. */
typedef struct pace_rule {
    bool holds;
    const char *message;
} pace_rule;

/* Fails with a usage error for the first rule that does not hold. */
pace_status pace_check_rules(const pace_rule *rules, size_t count, pace_error *error);

/* Makes `text` one line of valid UTF-8 that is safe on a terminal: control characters and bytes
 * of no character become '?'. */
void pace_text_make_printable(char *text);

/* Copies a caller's options struct, which begins with its own size and may come from an older or
 * newer header, into ours. NULL, and fields that the caller does not know, give zeros. */
pace_status pace_options_copy(void *ours, size_t our_size, const void *theirs, pace_error *error);

#endif

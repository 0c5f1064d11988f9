/* What every call shares: its outcome, its error message and its way of reporting progress. */
#ifndef PACELINE_STATUS_H
#define PACELINE_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PACE_API extern "C" __attribute__((visibility("default")))
#else
#define PACE_API __attribute__((visibility("default")))
#endif

typedef enum pace_status {
    PACE_OK = 0,
    PACE_ERROR_USAGE = 1,    /* an option is out of range, or at odds with another */
    PACE_ERROR_INPUT = 2,    /* a file is missing, damaged or ambiguous */
    PACE_ERROR_SYSTEM = 3,   /* the system refused: a full disk, no permission to write */
    PACE_ERROR_MEMORY = 4,   /* the job needs more memory than is available */
    PACE_ERROR_DIVERGED = 5, /* the loss blew up */
    PACE_MISSED = 6,         /* the run finished short of its target */
    PACE_INTERRUPTED = 7,    /* the progress callback asked to stop */
    PACE_ERROR_COMMAND = 8,  /* a measured command failed */
    PACE_ERROR_MISMATCH = 9, /* the ranks made different calls */
    PACE_ERROR_STALLED = 10, /* another rank stalled or left, and the ring is dead */
} pace_status;

/* Filled in by a call that does not return PACE_OK: one line that says what, where and what to
 * do. Any call accepts NULL in its place. */
typedef struct pace_error {
    char message[1024];
} pace_error;

typedef struct pace_progress {
    const char *stage; /* "reading", "epoch 3", "validating" */
    const char *unit;  /* what `done` counts: "bytes", "events" */
    int64_t done;
    int64_t total; /* 0 when unknown */
    double loss;   /* NaN outside training */
} pace_progress;

/* The library never prints. Both callbacks are optional, and run on the calling thread. */
typedef struct pace_monitor {
    void (*note)(void *context, const char *line);
    bool (*progress)(void *context, const pace_progress *progress); /* false stops the call */
    void *context;
} pace_monitor;

/* The release, as "major.minor.patch". */
PACE_API const char *pace_version(void);

/* Frees text that a call returned through an out pointer. Safe on NULL. */
PACE_API void pace_text_free(char *text);

#endif

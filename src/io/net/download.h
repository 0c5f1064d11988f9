/* Bringing one file to the disk: resuming after a break, trying again, and checking it. */
#ifndef PACE_IO_NET_DOWNLOAD_H
#define PACE_IO_NET_DOWNLOAD_H

#include "io/net/http.h"

typedef struct pace_download {
    pace_http *http;
    const char *url, *token;
    const char *file, *owner, *server; /* for messages: "config.json" of "owner/model" from ... */
    int64_t size;                      /* -1 to take the server's word, */
    int64_t most;                      /* up to this many bytes */
    double patience;                   /* seconds without a byte */
    int tries;
    const pace_monitor *monitor;

    /* Looks at the whole file. */
    pace_status (*check)(const void *context, const char *path, bool *is_right, pace_error *error);

    /* Optional: fails with a better reason why a request has failed for good, if it knows one. */
    pace_status (*refuse)(const void *context, const pace_reply *reply, pace_error *error);
    const void *context;
} pace_download;

/* Completes `partial` and checks it. What a failure leaves there is worth resuming. */
pace_status pace_download_run(const pace_download *download, const char *partial,
                              pace_error *error);

/* After a request's `failures`-th failure: waits if another try may help, and else says why not. */
pace_status pace_download_retry(const pace_download *download, const pace_reply *reply,
                                int failures, pace_error *error);

/* Takes the lock file at `path`, until `*descriptor` is closed. A file system without locks does
 * without. `what` is named in a note if another process has it, unless it is NULL. */
pace_status pace_download_lock(int *descriptor, const char *path, const char *what,
                               const pace_monitor *monitor, pace_error *error);

/* Tells the monitor that nothing moves yet, which lets it stop the call. */
pace_status pace_report_waiting(const pace_monitor *monitor, pace_error *error);

#endif

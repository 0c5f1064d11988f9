/* One HTTP request at a time, through libcurl. */
#ifndef PACE_IO_NET_HTTP_H
#define PACE_IO_NET_HTTP_H

#include "base/monitor.h"

enum { PACE_TOKEN_BYTES = 4096 };

typedef struct pace_http pace_http;

/* The headers that the hub answers with. Text is empty when absent, and is not to be trusted. */
typedef struct pace_reply {
    long status;       /* 0 when no whole answer came */
    char fault[160];   /* "HTTP 404", or why none came, in words that are not the server's */
    bool is_permanent; /* a retry would not help */
    char commit[48], etag[136], linked_etag[136], error_code[32];
    int64_t length, linked_size, range_start, retry_after; /* -1 when absent */
} pace_reply;

/* Parses one line of a response's headers. */
void pace_reply_take_line(pace_reply *reply, const char *bytes, size_t size);

typedef struct pace_http_request {
    const char *url;
    const char *token; /* goes only to the URL's own scheme, host and port; "" for none */
    double timeout;    /* seconds without a byte before giving up */
    int64_t from;      /* the first byte that is wanted */

    /* `*progress` is reported every second or more often, so that the monitor can stop the call. */
    const pace_monitor *monitor;
    const pace_progress *progress;

    /* Gets the body of a successful answer. Without it only the headers are asked for, and a
     * redirect that already describes the file is not followed. */
    pace_status (*take)(void *context, const pace_reply *reply, const char *bytes, int64_t size);
    void *context;
} pace_http_request;

/* The caller closes `*out`, even after a failure. */
pace_status pace_http_open(pace_http **out, pace_error *error);
void pace_http_close(pace_http *http);

/* Follows redirects. It fails only if `take` or the monitor does; any other fault is in the reply.
 */
pace_status pace_http_send(pace_http *http, const pace_http_request *request, pace_reply *reply,
                           pace_error *error);

#endif

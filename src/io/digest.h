/* Hashes of bytes that come in pieces. */
#ifndef PACE_IO_DIGEST_H
#define PACE_IO_DIGEST_H

#include "base/error.h"

enum { PACE_DIGEST_TEXT = 65 }; /* the longest in hexadecimal, with its NUL */

/* Zeroed, it is the SHA-256 of no bytes. A failure is kept, and reported at the end. */
typedef struct pace_digest {
    struct evp_md_ctx_st *context;
    bool is_sha1, failed;
} pace_digest;

void pace_digest_add(pace_digest *digest, const void *bytes, int64_t size);

/* Both leave the digest zeroed. The second is for one that may not have been ended. */
pace_status pace_digest_end(pace_digest *digest, char text[PACE_DIGEST_TEXT], pace_error *error);
void pace_digest_free(pace_digest *digest);

/* A file's SHA-256; or with `as_git`, its Git blob hash. */
pace_status pace_digest_file(char text[PACE_DIGEST_TEXT], const char *path, bool as_git,
                             const pace_monitor *monitor, pace_error *error);

#endif

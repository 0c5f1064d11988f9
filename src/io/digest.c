#include "io/digest.h"

#include "base/monitor.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <openssl/evp.h>

enum { BLOCK_BYTES = 64 << 10 };

static pace_status check(const pace_digest *digest, bool worked, pace_error *error) {
    return worked
               ? PACE_OK
               : PACE_FAIL(error, PACE_ERROR_SYSTEM, "libcrypto cannot compute %s", digest->kind);
}

pace_status pace_digest_begin(pace_digest *digest, const char *kind, pace_error *error) {
    *digest = (pace_digest){EVP_MD_CTX_new(), kind};
    const EVP_MD *method = EVP_get_digestbyname(kind);
    return check(digest,
                 digest->context && method && EVP_DigestInit_ex(digest->context, method, NULL),
                 error);
}

pace_status pace_digest_add(pace_digest *digest, const void *bytes, int64_t size,
                            pace_error *error) {
    return check(digest, EVP_DigestUpdate(digest->context, bytes, (size_t)size), error);
}

pace_status pace_digest_end(pace_digest *digest, char text[PACE_DIGEST_TEXT], pace_error *error) {
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    PACE_TRY(check(digest, EVP_DigestFinal_ex(digest->context, bytes, &size), error));
    for (size_t i = 0; i < size && 2 * i + 2 < PACE_DIGEST_TEXT; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return PACE_OK;
}

void pace_digest_free(pace_digest *digest) {
    EVP_MD_CTX_free(digest->context);
    digest->context = NULL;
}

static pace_status add_file(pace_digest *digest, FILE *file, const char *path, bool as_git,
                            const pace_monitor *monitor, pace_error *error) {
    char block[BLOCK_BYTES];
    struct stat info = {0};
    fstat(fileno(file), &info);
    PACE_TRY(pace_digest_begin(digest, as_git ? "SHA1" : "SHA256", error));
    if (as_git) {
        const int length = snprintf(block, sizeof block, "blob %lld", (long long)info.st_size);
        PACE_TRY(pace_digest_add(digest, block, length + 1, error));
    }
    pace_progress progress = {"checking", "bytes", .total = info.st_size, .loss = NAN};
    for (int64_t count = 0; (count = (int64_t)fread(block, 1, sizeof block, file)) > 0;) {
        PACE_TRY(pace_digest_add(digest, block, count, error));
        progress.done += count;
        PACE_TRY(pace_report_progress(monitor, progress, error));
    }
    return ferror(file) ? PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot read %s", path) : PACE_OK;
}

pace_status pace_digest_file(char text[PACE_DIGEST_TEXT], const char *path, bool as_git,
                             const pace_monitor *monitor, pace_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    pace_digest digest = {0};
    pace_status status = add_file(&digest, file, path, as_git, monitor, error);
    status = status ? status : pace_digest_end(&digest, text, error);
    pace_digest_free(&digest);
    fclose(file);
    return status;
}

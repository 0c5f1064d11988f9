#include "io/digest.h"

#include "base/cleanup.h"
#include "base/monitor.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <openssl/evp.h>

enum { BLOCK_BYTES = 64 << 10 };

void pace_digest_add(pace_digest *digest, const void *bytes, int64_t size) {
    if (!digest->context && !digest->failed) {
        const EVP_MD *method = digest->is_sha1 ? EVP_sha1() : EVP_sha256();
        digest->context = EVP_MD_CTX_new();
        digest->failed = !digest->context || !EVP_DigestInit_ex(digest->context, method, NULL);
    }
    digest->failed = digest->failed || !EVP_DigestUpdate(digest->context, bytes, (size_t)size);
}

pace_status pace_digest_end(pace_digest *digest, char text[PACE_DIGEST_TEXT], pace_error *error) {
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    pace_digest_add(digest, "", 0);
    const bool worked = !digest->failed && EVP_DigestFinal_ex(digest->context, bytes, &size);
    const char *kind = digest->is_sha1 ? "SHA1" : "SHA256";
    pace_digest_free(digest);
    for (size_t i = 0; worked && i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return worked ? PACE_OK
                  : PACE_FAIL(error, PACE_ERROR_SYSTEM, "libcrypto cannot compute %s", kind);
}

void pace_digest_free(pace_digest *digest) {
    EVP_MD_CTX_free(digest->context);
    *digest = (pace_digest){0};
}

pace_status pace_digest_file(char text[PACE_DIGEST_TEXT], const char *path, bool as_git,
                             const pace_monitor *monitor, pace_error *error) {
    PACE_AUTO_FCLOSE FILE *file = fopen(path, "rbe");
    if (!file)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    char block[BLOCK_BYTES];
    struct stat info = {0};
    fstat(fileno(file), &info);
    PACE_CLEANUP(pace_digest_free) pace_digest digest = {.is_sha1 = as_git};
    if (as_git)
        pace_digest_add(&digest, block,
                        snprintf(block, sizeof block, "blob %lld", (long long)info.st_size) + 1);
    pace_progress progress = {"checking", "bytes", .total = info.st_size, .loss = NAN};
    for (int64_t count; (count = (int64_t)fread(block, 1, sizeof block, file)) > 0;) {
        pace_digest_add(&digest, block, count);
        progress.done += count;
        PACE_TRY(pace_report_progress(monitor, progress, error));
    }
    return ferror(file) ? PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot read %s", path)
                        : pace_digest_end(&digest, text, error);
}

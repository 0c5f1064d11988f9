#include "io/digest.h"

#include <stdio.h>

#include <openssl/evp.h>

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

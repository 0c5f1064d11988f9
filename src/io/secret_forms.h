/* What secrets are called, and what they look like. Private to secrets.c.
 *
 * Masking too much is a fault too: runs that differ only in a masked value count as repeats. */
#ifndef PACE_IO_SECRET_FORMS_H
#define PACE_IO_SECRET_FORMS_H

#include "io/secrets.h"

/* What a name says about its value. */
typedef enum pace_secrecy {
    PACE_SECRET_NO,
    PACE_SECRET_IF_RANDOM,    /* --key, --eos-token */
    PACE_SECRET_UNLESS_COUNT, /* --token, --pass */
    PACE_SECRET_YES,          /* --password, --api-key */
} pace_secrecy;

pace_secrecy pace_secrecy_of(pace_cell name);

/* Switches' words, paths and references to variables are no secrets under any name. */
bool pace_value_is_secret(pace_cell value, pace_secrecy secrecy);

/* The length of the token or private key of a well-known form that starts at `text`, or 0. */
int64_t pace_known_token_length(const char *text);

static inline bool pace_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

#endif

#include "base/error.h"

#include "base/url.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *pace_version(void) {
    return PACE_VERSION;
}

void pace_text_free(char *text) {
    free(text);
}

/* The character at `text`, with its length; -1 for a byte that begins none. This is not left to
 * utf8proc, so that the ring library needs nothing but MPI. */
static int32_t decode(const unsigned char *text, int *length) {
    static const int32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *length = 1;
    if (*text < 0x80)
        return *text;
    const int needed = *text >= 0xF0 ? 4 : *text >= 0xE0 ? 3 : 2;
    int32_t character = *text & (0x7F >> needed);
    for (int i = 1; i < needed; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return -1;
        character = character << 6 | (text[i] & 0x3F);
    }
    const bool surrogate = character >= 0xD800 && character < 0xE000;
    if (*text < 0xC0 || *text > 0xF4 || character < least[needed] || character > 0x10FFFF ||
        surrogate)
        return -1;
    *length = needed;
    return character;
}

void pace_text_make_printable(char *text) {
    for (int length = 0; *text; text += length) {
        const int32_t character = decode((const unsigned char *)text, &length);
        if (character < ' ' || (character >= 0x7F && character < 0xA0))
            memset(text, '?', (size_t)length);
    }
}

void pace_error_set(pace_error *error, const char *format, ...) {
    if (!error)
        return;
    pace_error next; /* the arguments may quote the present message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    pace_copy_without_credentials(error->message, sizeof error->message, next.message);
    pace_text_make_printable(error->message);
}

pace_status pace_options_copy(void *ours, size_t our_size, const void *theirs, pace_error *error) {
    memset(ours, 0, our_size);
    if (theirs) {
        size_t their_size = 0;
        memcpy(&their_size, theirs, sizeof their_size);
        if (their_size < sizeof their_size)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "set `size` in the options to their sizeof");
        for (size_t i = our_size; i < their_size; i++)
            if (((const char *)theirs)[i] != 0)
                return PACE_FAIL(error, PACE_ERROR_USAGE,
                                 "an option is set that libpaceline %s does not know; upgrade it",
                                 PACE_VERSION);
        memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    }
    memcpy(ours, &our_size, sizeof our_size);
    return PACE_OK;
}

pace_status pace_check_rules(const pace_rule *rules, size_t count, pace_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!rules[i].holds)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s", rules[i].message);
    return PACE_OK;
}

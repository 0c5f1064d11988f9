#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

const char *pace_version(void) {
    return PACE_VERSION;
}

void pace_text_free(char *text) {
    free(text);
}

void pace_text_make_printable(char *text) {
    utf8proc_uint8_t *at = (utf8proc_uint8_t *)text;
    utf8proc_ssize_t left = (utf8proc_ssize_t)strlen(text);
    while (left > 0) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = utf8proc_iterate(at, left, &character);
        if (length < 1 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC) {
            length = length < 1 ? 1 : length;
            memset(at, '?', (size_t)length);
        }
        at += length;
        left -= length;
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
    pace_text_make_printable(next.message);
    *error = next;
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

#include "terminal.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

/* In UTF-8, the C1 characters are this byte and one from 0x80 to 0x9F. */
enum { C1_LEAD = 0xC2, LONGEST_STEP = 8 };

/* A character may be split between two writes. */
typedef struct terminal {
    int descriptor;
    int awaited;     /* continuation bytes of the character at hand */
    bool holds_lead; /* C1_LEAD came last, and has not been passed on */
} terminal;

/* Puts in `out` what the terminal gets for one byte, and returns its length. */
static size_t translate(terminal *to, unsigned char byte, char out[LONGEST_STEP]) {
    const bool continues = to->awaited > 0 && (byte & 0xC0) == 0x80;
    const bool is_c1 = byte >= 0x80 && byte < 0xA0 && (to->holds_lead || !continues);
    size_t length = 0;
    if (to->holds_lead && !is_c1)
        out[length++] = (char)C1_LEAD;
    to->holds_lead = byte == C1_LEAD;
    to->awaited = continues                    ? to->awaited - 1
                  : byte < 0xC2 || byte > 0xF4 ? 0
                                               : 1 + (byte >= 0xE0) + (byte >= 0xF0);
    if (is_c1 || byte == 0x7F || (byte < ' ' && byte != '\n' && byte != '\t'))
        length += (size_t)snprintf(out + length, LONGEST_STEP - length, "\\u%04x", byte);
    else if (!to->holds_lead)
        out[length++] = (char)byte;
    return length;
}

static bool send_all(int descriptor, const char *bytes, size_t size) {
    for (size_t sent = 0; sent < size;) {
        const ssize_t count = write(descriptor, bytes + sent, size - sent);
        if (count < 0 && errno != EINTR)
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static ssize_t write_terminal(void *cookie, const char *bytes, size_t size) {
    terminal *to = cookie;
    for (size_t done = 0; done < size;) {
        char block[4096];
        size_t used = 0;
        while (done < size && used + LONGEST_STEP <= sizeof block)
            used += translate(to, (unsigned char)bytes[done++], block + used);
        if (!send_all(to->descriptor, block, used))
            return 0;
    }
    return (ssize_t)size;
}

static int close_terminal(void *cookie) {
    const int descriptor = ((terminal *)cookie)->descriptor;
    free(cookie);
    return close(descriptor);
}

FILE *pace_terminal_open(int descriptor) {
    terminal *to = malloc(sizeof *to);
    if (!to)
        return NULL;
    *to = (terminal){descriptor};
#ifdef __SANITIZE_ADDRESS__
    __lsan_ignore_object(to); /* LeakSanitizer cannot see that an open stream holds it */
#endif
    FILE *stream = fopencookie(
        to, "w", (cookie_io_functions_t){.write = write_terminal, .close = close_terminal});
    if (!stream)
        free(to);
    return stream;
}

#include "url.h"

#include <stdbool.h>
#include <string.h>

static char *append(char *out, const char *last, const char *text, size_t length) {
    return mempcpy(out, text, length < (size_t)(last - out) ? length : (size_t)(last - out));
}

/* A password may hold a slash, while an @ after a host or its port stands before a branch. */
static const char *end_of_login(const char *start, size_t length) {
    const size_t host = strcspn(start, "/ \""), colon = strcspn(start, ":");
    const bool has_password =
        colon < host && colon + 1 + strspn(start + colon + 1, "0123456789") < host;
    return memrchr(start, '@', has_password ? length : host);
}

void pace_copy_without_credentials(char *out, size_t size, const char *text) {
    const char *last = out + size - 1;
    for (const char *url; (url = strstr(text, "://"));) {
        url += strlen("://");
        const char *end = url + strcspn(url, " \"");
        end -= end > url && strchr(":,;)", end[-1]); /* punctuation that belongs to the sentence */
        const char *login = end_of_login(url, (size_t)(end - url));
        out = append(out, last, text, (size_t)(url - text));
        out = append(out, last, "***", login ? 3 : 0);
        text = login ? login : url;
        const char *query = memchr(text, '?', (size_t)(end - text));
        if (query && query + 1 < end) {
            out = append(out, last, text, (size_t)(query - text));
            out = append(out, last, "?***", 4);
            text = end;
        }
    }
    *append(out, last, text, strlen(text)) = '\0';
}

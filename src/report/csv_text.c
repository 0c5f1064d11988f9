#include "report/csv_text.h"

#include <string.h>

bool pace_is_formula(const char *text) {
    const char first = text[strspn(text, " \t\r\n")];
    return first && strchr("=+-@", first);
}

void pace_csv_print(FILE *out, const char *text, bool guarded) {
    const bool quoted = guarded || strpbrk(text, ",;\"\r\n");
    fputs(guarded ? "\"'" : quoted ? "\"" : "", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputs(quoted ? "\"" : "", out);
}

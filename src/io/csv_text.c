#include "io/csv_text.h"

#include "io/table/number.h"

#include <math.h>
#include <stdlib.h>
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

void pace_csv_print_cell(FILE *out, const char *text) {
    pace_csv_print(out, text, pace_is_formula(text) && !pace_cell_is_number(pace_cell_of(text)));
}

void pace_print_decimals(FILE *out, float number) {
    enum { DECIMALS = 7 };
    if (!(fabsf(number) < 1e11F)) {
        fprintf(out, "%.0f", number);
        return;
    }
    char digits[24], *first = digits + sizeof digits;
    const long long scaled = llround(1e7 * number);
    for (long long rest = llabs(scaled), written = 0; rest > 0 || written <= DECIMALS; rest /= 10) {
        *--first = (char)('0' + rest % 10);
        if (++written == DECIMALS)
            *--first = '.';
    }
    if (scaled < 0)
        *--first = '-';
    fwrite(first, 1, (size_t)(digits + sizeof digits - first), out);
}

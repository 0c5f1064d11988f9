/* A result table as CSV in which text stays text, also in a spreadsheet. */
#include "io/result/table.h"
#include "io/table/number.h"

#include <string.h>

static bool is_formula(const char *text) {
    const char first = text[strspn(text, " \t\r\n")];
    return first && strchr("=+-@", first);
}

/* Whether a spreadsheet would turn the text into a number or a date that reads otherwise. */
static bool would_be_converted(const char *text) {
    const size_t length = strlen(text);
    const bool plain_number = *text != '0' && length <= 11 && strspn(text, "0123456789") == length;
    return pace_is_digit(text[strspn(text, " ")]) && !plain_number &&
           strspn(text, "0123456789eE+-./:,% ") == length;
}

/* An id such as -1 is no formula, and comes out as it went in. */
static bool needs_guard(const pace_result_table *table, const char *text) {
    return table->holds_ids ? is_formula(text) && !pace_cell_is_number(pace_cell_of(text))
                            : is_formula(text) || would_be_converted(text);
}

/* A guarded cell begins with an apostrophe, which tells a spreadsheet to leave it alone. */
static void write_text(FILE *out, const pace_result_table *table, const char *text) {
    const bool guarded = needs_guard(table, text);
    if (!guarded && !strpbrk(text, ",;\"\r\n")) {
        fputs_unlocked(text, out);
        return;
    }
    fputs_unlocked(guarded ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    putc_unlocked('"', out);
}

void pace_result_write_csv(FILE *out, const pace_result_table *table) {
    pace_result_buffer buffer;
    flockfile(out);
    for (int64_t row = -1; row < table->row_count && !ferror(out); row++) {
        for (int64_t column = 0; column < table->column_count; column++) {
            bool is_text = true;
            const char *value = row < 0 ? table->names[column]
                                        : pace_result_value(table, row, column, &is_text, &buffer);
            if (column > 0)
                putc_unlocked(',', out);
            if (value && is_text)
                write_text(out, table, value);
            else
                for (; value && *value; value++) /* faster than fputs for a few digits */
                    putc_unlocked(*value, out);
        }
        putc_unlocked('\n', out);
    }
    funlockfile(out);
}

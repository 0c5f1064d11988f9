/* A result table as JSON. It is streamed, since a tree of millions of rows would take gigabytes. */
#include "io/result/table.h"

#include <utf8proc.h>

/* For a few bytes this is faster than fputs. */
static void write_plain(FILE *out, const char *text) {
    for (; *text; text++)
        putc_unlocked(*text, out);
}

/* A byte that is part of no UTF-8 character, as a file's name may have, becomes '?'. */
void pace_result_write_json_text(FILE *out, const char *text) {
    putc_unlocked('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80) {
            utf8proc_int32_t character = 0;
            const utf8proc_ssize_t length = utf8proc_iterate(at, -1, &character);
            for (int i = 1; i < length; i++)
                putc_unlocked(*at++, out);
            putc_unlocked(length > 0 ? *at : '?', out);
        } else if (*at < ' ' || *at == '"' || *at == '\\') {
            fprintf(out, *at < ' ' ? "\\u%04x" : "\\%c", *at);
        } else {
            putc_unlocked(*at, out);
        }
    }
    putc_unlocked('"', out);
}

void pace_result_write_json_row(FILE *out, const pace_result_table *table, int64_t row,
                                int64_t first_column) {
    pace_result_buffer buffer;
    putc_unlocked('{', out);
    for (int64_t column = first_column; column < table->column_count; column++) {
        bool is_text = false;
        const char *value = pace_result_value(table, row, column, &is_text, &buffer);
        write_plain(out, column > first_column ? ", " : "");
        pace_result_write_json_text(out, table->names[column]);
        write_plain(out, ": ");
        if (value && is_text)
            pace_result_write_json_text(out, value);
        else
            write_plain(out, value ? value : "null");
    }
    putc_unlocked('}', out);
}

void pace_result_write_json(FILE *out, const pace_result_table *table) {
    flockfile(out);
    fputs(PACE_RESULT_JSON_OPENING, out);
    for (int64_t row = 0; row < table->row_count && !ferror(out); row++) {
        pace_result_write_json_row(out, table, row, 0);
        fputs(row + 1 < table->row_count ? ",\n" : "\n", out);
    }
    fputs("]}\n", out);
    funlockfile(out);
}

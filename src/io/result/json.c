/* A result table as JSON. It is streamed, since a tree of millions of rows would take gigabytes. */
#include "io/result/table.h"

#include <utf8proc.h>

/* A byte that is part of no UTF-8 character, as a file's name may have, becomes '?'. */
void pace_result_write_json_text(FILE *out, const char *text) {
    flockfile(out);
    putc_unlocked('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = *at < 0x80 ? 1 : utf8proc_iterate(at, -1, &character);
        if (*at == '"' || *at == '\\')
            putc_unlocked('\\', out);
        if (*at < ' ')
            fprintf(out, "\\u%04x", *at);
        else
            putc_unlocked(length > 0 ? *at : '?', out);
        for (at++; length > 1; length--)
            putc_unlocked(*at++, out);
    }
    putc_unlocked('"', out);
    funlockfile(out);
}

void pace_result_write_json_row(FILE *out, const pace_result_table *table, int64_t row,
                                int64_t first_column) {
    pace_result_buffer buffer;
    fputc('{', out);
    for (int64_t column = first_column; column < table->column_count; column++) {
        const pace_result_cell cell = pace_result_value(table, row, column, &buffer);
        if (column > first_column)
            fputs(", ", out);
        pace_result_write_json_text(out, table->names[column]);
        fputs(": ", out);
        if (cell.text && cell.kind == PACE_RESULT_TEXT)
            pace_result_write_json_text(out, cell.text);
        else
            fputs(cell.text ? cell.text : "null", out);
    }
    fputc('}', out);
}

void pace_result_write_json(FILE *out, const pace_result_table *table) {
    fputs(PACE_RESULT_JSON_OPENING, out);
    for (int64_t row = 0; row < table->row_count && !ferror(out); row++) {
        pace_result_write_json_row(out, table, row, 0);
        fputs(row + 1 < table->row_count ? ",\n" : "\n", out);
    }
    fputs("]}\n", out);
}

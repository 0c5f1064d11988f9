/* A result table as aligned columns of plain text. */
#include "base/memory.h"
#include "io/result/table.h"

#include <string.h>

#include <utf8proc.h>

enum { PROSE_WIDTH = 100 };

static int width_of(const char *text, size_t length) {
    int width = 0;
    for (utf8proc_ssize_t step = 0; length > 0; text += step, length -= (size_t)step) {
        utf8proc_int32_t character = 0;
        step =
            utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &character);
        width += step > 0 ? utf8proc_charwidth(character) : 1;
        step = step > 0 ? step : 1;
    }
    return width;
}

static int text_width(const char *text) {
    return width_of(text, strlen(text));
}

void pace_write_paragraph(FILE *out, const char *prefix, const char *text) {
    const int indent = (int)strlen(prefix);
    fputs(prefix, out);
    for (int column = indent; *text;) {
        const size_t length = strcspn(text, " ");
        const int width = width_of(text, length);
        if (column > indent && column + 1 + width > PROSE_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += (column > indent ? fprintf(out, " ") : 0) + width;
        fwrite(text, 1, length, out);
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

/* Spaces are held back until text follows them, so that no line ends in any. */
static void write_row(FILE *out, const pace_result_table *table, int64_t row, const int *widths,
                      const pace_terminal_layout *layout) {
    pace_result_buffer buffer;
    int spaces = layout->indent;
    for (int64_t column = 0; column < table->column_count; column++) {
        const pace_result_cell cell = pace_result_shown(table, row, column, &buffer);
        const int padding = widths[column] - text_width(cell.text);
        const bool right = cell.kind == PACE_RESULT_NUMBER;
        spaces += right ? padding : 0;
        if (*cell.text) {
            fprintf(out, "%*s%s", spaces, "", cell.text);
            spaces = 0;
        }
        spaces += (right ? 0 : padding) + layout->gap;
    }
    fputc('\n', out);
}

static int column_width(const pace_result_table *table, int64_t column, int64_t width) {
    pace_result_buffer buffer;
    for (int64_t row = -1; row < table->row_count; row++)
        width = pace_max(width, text_width(pace_result_shown(table, row, column, &buffer).text));
    return (int)width;
}

void pace_result_write_terminal(FILE *out, pace_pool *pool, const pace_result_table *table,
                                const pace_terminal_layout *layout) {
    static const pace_terminal_layout usual = {.indent = 2, .gap = 2};
    layout = layout ? layout : &usual;
    int *widths = pace_pool_take(pool, table->column_count, sizeof *widths);
    if (!widths)
        return;
    bool has_header = false;
    for (int64_t column = 0; column < table->column_count; column++) {
        widths[column] =
            column_width(table, column, column == 0 ? layout->first_width : layout->other_width);
        has_header |= *table->names[column] != '\0';
    }
    const char *subtitle = table->subtitle ? table->subtitle : "";
    if (table->title)
        fprintf(out, "%s%s%s\n", table->title, *subtitle ? ": " : "", subtitle);
    for (int64_t row = has_header ? -1 : 0; row < table->row_count; row++)
        write_row(out, table, row, widths, layout);
    if (table->verdict && *table->verdict) {
        fputc('\n', out);
        pace_write_paragraph(out, "  ", table->verdict);
    }
}

/* A report as plain text. */
#include "base/memory.h"
#include "report/sheet.h"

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

static void print_prose(FILE *out, const char *first_indent, const char *text) {
    const int indent = (int)strlen(first_indent);
    fputs(first_indent, out);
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

/* `line` is NULL for the titles. Spaces are owed until text follows, so no line ends in any. */
static void print_line(FILE *out, const pace_sheet *sheet, const pace_sheet_line *line,
                       const int *widths) {
    for (int column = 0, owed = 0; column < sheet->column_count; column++) {
        const char *text = line ? line->cells[column].text : sheet->columns[column].title;
        const int padding = widths[column] - text_width(text);
        const bool right = sheet->columns[column].figures;
        owed += 2 + (right ? padding : 0);
        if (*text) {
            fprintf(out, "%*s%s", owed, "", text);
            owed = 0;
        }
        owed += right ? 0 : padding;
    }
    fputc('\n', out);
}

static void print_sheet(FILE *out, const pace_sheet *sheet) {
    int widths[PACE_MOST_SHEET_COLUMNS] = {0};
    for (int column = 0; column < sheet->column_count; column++) {
        widths[column] = text_width(sheet->columns[column].title);
        for (int64_t i = 0; i < sheet->line_count; i++)
            widths[column] =
                (int)pace_max(widths[column], text_width(sheet->lines[i].cells[column].text));
    }
    fprintf(out, "%s%s%s\n", sheet->title, *sheet->subtitle ? ": " : "", sheet->subtitle);
    print_line(out, sheet, NULL, widths);
    for (int64_t i = 0; i < sheet->line_count; i++)
        print_line(out, sheet, &sheet->lines[i], widths);
    if (*sheet->verdict) {
        fputc('\n', out);
        print_prose(out, "  ", sheet->verdict);
    }
    fputc('\n', out);
}

void pace_report_terminal(FILE *out, const pace_report *report) {
    for (int64_t i = 0; i < report->sheet_count; i++)
        print_sheet(out, &report->sheets[i]);
    fputs("Assumptions\n", out);
    for (const char *const *text = pace_report_assumptions(report); *text; text++)
        print_prose(out, "  - ", *text);
    for (const char *const *text = pace_report_closing(report); *text; text++) {
        fputs(text == pace_report_closing(report) ? "\nRecommendation\n" : "\n", out);
        print_prose(out, "  ", *text);
    }
}

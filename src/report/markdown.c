/* A report as GitHub's Markdown. */
#include "report/sheet.h"

#include <strings.h>

static bool is_in_word(char c) {
    return pace_is_letter(c) || pace_is_digit(c);
}

/* Whether the character at `at` could begin markup, a list, or a link that makes itself. */
static bool is_special(const char *text, const char *at) {
    if (*at == '_')
        return at == text || !is_in_word(at[-1]) || !is_in_word(at[1]);
    if (*at == '.' || *at == ')')
        return at > text && ((at[1] == ' ' && text + strspn(text, "0123456789") == at) ||
                             (*at == '.' && at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0));
    return strchr("\\`*[]<>|#~&!$@", *at) || (*at == ':' && at[1] == '/') ||
           (at == text && strchr("-+=", *at));
}

static void print_text(FILE *out, const char *before, const char *text, const char *after) {
    text += strspn(text, " ");
    fputs(before, out);
    for (const char *at = text; *at; at++) {
        if (is_special(text, at))
            fputc('\\', out);
        fputc(*at, out);
    }
    fputs(after, out);
}

static void print_sheet(FILE *out, const pace_sheet *sheet) {
    print_text(out, "## ", sheet->title, "\n\n");
    if (*sheet->subtitle)
        print_text(out, "", sheet->subtitle, "\n\n");
    for (int column = 0; column < sheet->column_count; column++)
        print_text(out, "| ", sheet->columns[column].title, " ");
    fputs("|\n", out);
    for (int column = 0; column < sheet->column_count; column++)
        fputs(sheet->columns[column].figures ? "|--:" : "|---", out);
    fputs("|\n", out);
    for (int64_t i = 0; i < sheet->line_count; i++) {
        for (int column = 0; column < sheet->column_count; column++)
            print_text(out, "| ", sheet->lines[i].cells[column].text, " ");
        fputs("|\n", out);
    }
    if (*sheet->verdict)
        print_text(out, "\n", sheet->verdict, "\n");
    fputc('\n', out);
}

void pace_report_markdown(FILE *out, const pace_report *report) {
    for (int64_t i = 0; i < report->sheet_count; i++)
        print_sheet(out, &report->sheets[i]);
    fputs("## Assumptions\n\n", out);
    for (const char *const *text = pace_report_assumptions(report); *text; text++)
        print_text(out, "- ", *text, "\n");
    const json_t *skipped = report->comparison->collection.skipped;
    for (size_t i = 0; i < json_array_size(skipped); i++)
        print_text(out, i ? "- " : "\n## Left out\n\n- ",
                   pace_json_text_at(json_array_get(skipped, i), "reason"), "\n");
    for (const char *const *text = pace_report_closing(report); *text; text++)
        print_text(out, text == pace_report_closing(report) ? "\n## Recommendation\n\n" : "\n",
                   *text, "\n");
}

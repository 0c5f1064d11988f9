/* A result table as GitHub's Markdown. */
#include "io/result/table.h"
#include "io/table/cell.h"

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

void pace_write_markdown_text(FILE *out, const char *before, const char *text, const char *after) {
    text += strspn(text, " ");
    fputs(before, out);
    for (const char *at = text; *at; at++) {
        if (is_special(text, at))
            fputc('\\', out);
        fputc(*at, out);
    }
    fputs(after, out);
}

static void write_row(FILE *out, const pace_result_table *table, int64_t row) {
    pace_result_buffer buffer;
    for (int64_t column = 0; column < table->column_count; column++)
        pace_write_markdown_text(out, "| ", pace_result_shown(table, row, column, &buffer).text,
                                 " ");
    fputs("|\n", out);
}

void pace_result_write_markdown(FILE *out, const pace_result_table *table) {
    pace_result_buffer buffer;
    if (table->title)
        pace_write_markdown_text(out, "## ", table->title, "\n\n");
    if (table->subtitle && *table->subtitle)
        pace_write_markdown_text(out, "", table->subtitle, "\n\n");
    write_row(out, table, -1);
    for (int64_t column = 0; column < table->column_count; column++) {
        const pace_result_kind kind = pace_result_shown(table, -1, column, &buffer).kind;
        fputs(kind == PACE_RESULT_NUMBER ? "|--:" : "|---", out);
    }
    fputs("|\n", out);
    for (int64_t row = 0; row < table->row_count; row++)
        write_row(out, table, row);
    if (table->verdict && *table->verdict)
        pace_write_markdown_text(out, "\n", table->verdict, "\n");
}

/* A report as one HTML page that needs nothing else. */
#include "report/page/plot.h"

#include <math.h>
#include <string.h>

enum { MIN_FOR_CONTENTS = 3 }; /* workloads */

static const char style[] = {
#include "page.css.inc"
    0};
static const char script[] = {
#include "page.js.inc"
    0};

static void print_row(const pace_page *page, const pace_section *section, int64_t row) {
    pace_result_buffer buffer;
    const char *name = pace_result_shown(&section->table, row, 0, &buffer).text;
    fprintf(page->out, "<tr><th scope=\"row\"%s%s>%s</th>", section->draw ? " class=\"keyed\"" : "",
            section->draw ? pace_colour_of(page, name) : "", pace_escape(page, name));
    for (int64_t column = 1; column < section->table.column_count; column++) {
        const pace_result_cell cell = pace_result_shown(&section->table, row, column, &buffer);
        fputs(cell.kind == PACE_RESULT_NUMBER ? "<td class=\"figure\"" : "<td", page->out);
        if (cell.kind == PACE_RESULT_NUMBER && *cell.text) /* "unknown" sorts as the highest */
            fprintf(page->out, " data-order=\"%.12g\"", fmin(cell.number, 1e300));
        fprintf(page->out, ">%s</td>", pace_escape(page, cell.text));
    }
    fputs("</tr>\n", page->out);
}

static void print_table(const pace_page *page, const pace_section *section) {
    pace_result_buffer buffer;
    fputs("<div class=\"scroll\"><table><thead><tr>", page->out);
    for (int64_t column = 0; column < section->table.column_count; column++) {
        const pace_result_cell header = pace_result_shown(&section->table, -1, column, &buffer);
        fprintf(page->out, "<th scope=\"col\"%s><button>%s</button></th>",
                header.kind == PACE_RESULT_NUMBER ? " class=\"figure\"" : "",
                *header.text ? pace_escape(page, header.text) : "notes");
    }
    fputs("</tr></thead>\n<tbody>\n", page->out);
    for (int64_t row = 0; row < section->table.row_count; row++)
        print_row(page, section, row);
    fputs("</tbody></table></div>\n", page->out);
}

static void print_paragraph(const pace_page *page, const char *class_name, const char *text) {
    if (text && *text)
        fprintf(page->out, "<p class=\"%s\">%s</p>\n", class_name, pace_escape(page, text));
}

static void print_section(const pace_page *page, const pace_section *section) {
    fprintf(page->out, "<section id=\"s%lld\"%s><header><h2>%s</h2>\n", (long long)section->number,
            section->kind == PACE_SECTION_DETAIL ? " class=\"minor\"" : "",
            pace_escape(page, section->table.title));
    print_paragraph(page, "subtitle", section->table.subtitle);
    print_paragraph(page, "verdict", section->table.verdict);
    fputs("</header>", page->out);
    print_table(page, section);
    if (section->draw)
        section->draw(page, section->subject);
    fputs("</section>\n", page->out);
    for (int64_t i = 0; i < section->details.count; i++)
        print_section(page, section->details.items[i]);
}

static pace_list sections_of(const pace_report *report, pace_section_kind kind) {
    pace_list found = {0};
    for (int64_t i = 0; i < report->sections.count; i++)
        if (((const pace_section *)report->sections.items[i])->kind == kind)
            pace_list_add(report->pool, &found, report->sections.items[i]);
    return found;
}

static void print_sections(const pace_page *page, pace_list sections) {
    for (int64_t i = 0; i < sections.count; i++)
        print_section(page, sections.items[i]);
}

static void print_head(const pace_page *page, const pace_report *report) {
    fprintf(page->out,
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>%s</title>\n<style>\n%s</style></head>\n<body><main>\n"
            "<h1>%s</h1>\n<p class=\"subtitle\">%s. "
            "Read with the <a href=\"#assumptions\">assumptions</a>.</p>\n",
            report->title, style, report->title, report->scope);
}

static void print_contents(const pace_page *page, pace_list sections) {
    if (sections.count < MIN_FOR_CONTENTS)
        return;
    fputs("<nav>", page->out);
    for (int64_t i = 0; i < sections.count; i++) {
        const pace_section *section = sections.items[i];
        fprintf(page->out, "<a href=\"#s%lld\">%s</a> ", (long long)section->number,
                pace_escape(page, section->table.title));
    }
    fputs("</nav>\n", page->out);
}

static void print_plan(const pace_page *page, const pace_report *report) {
    fputs("<section><header><h2>Recommendation</h2></header>\n", page->out);
    for (int64_t i = 0; i < report->recommendation.count; i++)
        print_paragraph(page, "verdict", report->recommendation.items[i]);
    fputs("</section>\n", page->out);
    print_sections(page, sections_of(report, PACE_SECTION_DECISION));
    print_sections(page, sections_of(report, PACE_SECTION_PLAN));
    fputs("<section><h1>The measurements</h1></section>\n", page->out);
}

static void print_items(const pace_page *page, pace_list texts) {
    for (int64_t i = 0; i < texts.count; i++)
        fprintf(page->out, "<li>%s</li>\n", pace_escape(page, texts.items[i]));
}

static void print_foot(const pace_page *page, const pace_report *report) {
    fputs("<section id=\"assumptions\"><header><h2>Assumptions</h2></header><ul>\n", page->out);
    print_items(page, report->assumptions);
    print_items(page, report->footnotes);
    fprintf(page->out,
            "</ul></section>\n<footer>Made with Paceline %s.</footer></main>\n"
            "<script>\n%s</script></body></html>\n",
            pace_version(), script);
}

void pace_report_write_page(FILE *out, const pace_report *report) {
    const pace_page page = {out, report->pool, report->plan, &(pace_index){0}};
    const pace_list workloads = sections_of(report, PACE_SECTION_WORKLOAD);
    print_head(&page, report);
    if (report->plan)
        print_plan(&page, report);
    print_contents(&page, workloads);
    print_sections(&page, sections_of(report, PACE_SECTION_SUMMARY));
    print_sections(&page, workloads);
    print_foot(&page, report);
}

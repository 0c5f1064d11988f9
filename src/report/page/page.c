/* A report as one HTML page that needs nothing else. */
#include "report/page/plot.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_FOR_CONTENTS = 3 }; /* workloads */

static const char style[] = {
#include "page.css.inc"
    0};
static const char script[] = {
#include "page.js.inc"
    0};

const char *pace_escape(const pace_page *page, const char *text) {
    static const char special[] = "&<>\"'";
    if (!strpbrk(text, special))
        return text;
    char *escaped = pace_pool_take(page->pool, 5 * (int64_t)strlen(text) + 1, 1), *at = escaped;
    for (; escaped && *text; text++) {
        if (strchr(special, *text))
            at += sprintf(at, "&#%d;", *text);
        else
            *at++ = *text;
    }
    return escaped ? escaped : "";
}

/* Turns by the golden angle never repeat a hue, and keep neighbours far apart. */
const char *pace_colour_of(const pace_page *page, const pace_row *row) {
    const json_t *known = json_object_get(page->colours, row->label);
    const json_int_t index =
        known ? json_integer_value(known) : (json_int_t)json_object_size(page->colours);
    if (!known && json_object_set_new(page->colours, row->label, json_integer(index)))
        page->pool->exhausted = true;
    return pace_pool_format(page->pool, " style=\"--hue:%.1f\"",
                            fmod(212 + 137.508 * (double)index, 360));
}

void pace_figure_open(const pace_page *page, const char *title, double height) {
    fprintf(page->out,
            "<figure><h3>%s</h3>\n<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\">\n",
            title, PACE_CHART_WIDTH, height, title);
}

void pace_figure_close(const pace_page *page, const char *caption) {
    fprintf(page->out, "</svg><figcaption>%s</figcaption></figure>\n", pace_escape(page, caption));
}

static void print_line(const pace_page *page, const pace_sheet *sheet,
                       const pace_sheet_line *line) {
    const bool coloured = sheet->workload || sheet->scaling || sheet->decision;
    fprintf(page->out, "<tr><th scope=\"row\"%s%s>%s</th>", coloured ? " class=\"keyed\"" : "",
            coloured ? pace_colour_of(page, line->row) : "",
            pace_escape(page, line->cells[0].text));
    for (int column = 1; column < sheet->column_count; column++) {
        const pace_sheet_cell *cell = &line->cells[column];
        fputs(sheet->columns[column].figures ? "<td class=\"figure\"" : "<td", page->out);
        if (isfinite(cell->order))
            fprintf(page->out, " data-order=\"%.12g\"", cell->order);
        fprintf(page->out, ">%s</td>", pace_escape(page, cell->text));
    }
    fputs("</tr>\n", page->out);
}

static void print_table(const pace_page *page, const pace_sheet *sheet) {
    fputs("<div class=\"scroll\"><table><thead><tr>", page->out);
    for (int column = 0; column < sheet->column_count; column++) {
        const pace_sheet_column *form = &sheet->columns[column];
        fprintf(page->out, "<th scope=\"col\"%s><button>%s</button></th>",
                form->figures ? " class=\"figure\"" : "",
                *form->title ? pace_escape(page, form->title) : "notes");
    }
    fputs("</tr></thead>\n<tbody>\n", page->out);
    for (int64_t i = 0; i < sheet->line_count; i++)
        print_line(page, sheet, &sheet->lines[i]);
    fputs("</tbody></table></div>\n", page->out);
}

static void print_section(const pace_page *page, const pace_report *report, int64_t index) {
    const pace_sheet *sheet = &report->sheets[index];
    fprintf(page->out, "<section id=\"s%lld\"%s><header><h2>%s</h2>\n", (long long)index,
            sheet->scaling ? " class=\"minor\"" : "", pace_escape(page, sheet->title));
    if (*sheet->subtitle)
        fprintf(page->out, "<p class=\"subtitle\">%s</p>\n", pace_escape(page, sheet->subtitle));
    if (*sheet->verdict)
        fprintf(page->out, "<p class=\"verdict\">%s</p>\n", pace_escape(page, sheet->verdict));
    fputs("</header>", page->out);
    print_table(page, sheet);
    if (sheet->decision)
        pace_plan_charts_draw(page, sheet->decision);
    else
        pace_charts_draw(page, sheet);
    fputs("</section>\n", page->out);
}

static const char *counted(pace_pool *pool, int64_t count, const char *noun) {
    return pace_pool_format(pool, "%lld %s%s", (long long)count, noun, count == 1 ? "" : "s");
}

static void print_head(const pace_page *page, const pace_report *report) {
    const pace_comparison *comparison = report->comparison;
    const char *title = report->plan ? "What to rent or buy" : "Training time, energy and cost";
    fprintf(page->out,
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>%s</title>\n<style>\n%s</style></head>\n<body><main>\n"
            "<h1>%s</h1>\n<p class=\"subtitle\">%s on %s, from %s. "
            "Read with the <a href=\"#assumptions\">assumptions</a>.</p>\n",
            title, style, title, counted(page->pool, comparison->entrant_count, "system"),
            counted(page->pool, comparison->workload_count, "workload"),
            counted(page->pool, comparison->collection.records.count, "run"));
}

static void print_contents(const pace_page *page, const pace_report *report) {
    const pace_comparison *comparison = report->comparison;
    if (comparison->workload_count < LEAST_FOR_CONTENTS)
        return;
    fputs("<nav>", page->out);
    for (int64_t i = 0; i < comparison->workload_count; i++)
        fprintf(page->out, "<a href=\"#s%lld\">%s</a> ", (long long)i,
                pace_escape(page, report->sheets[i].title));
    fputs("</nav>\n", page->out);
}

/* The recommendation leads, with the job that it is for. */
static void print_plan(const pace_page *page, const pace_report *report) {
    const pace_decision *main_decision = report->plan->main_decision;
    fputs("<section><header><h2>Recommendation</h2></header>\n", page->out);
    for (const char *const *text = pace_report_closing(report); *text; text++)
        fprintf(page->out, "<p class=\"verdict\">%s</p>\n", pace_escape(page, *text));
    fputs("</section>\n", page->out);
    for (int leading = 1; leading >= 0; leading--)
        for (int64_t i = report->first_of_plan; i < report->sheet_count; i++)
            if ((main_decision && report->sheets[i].decision == main_decision) == leading)
                print_section(page, report, i);
    fputs("<section><h1>The measurements</h1></section>\n", page->out);
}

static bool is_among(const char *text, const char *const *list) {
    while (*list && strcmp(*list, text) != 0)
        list++;
    return *list != NULL;
}

static void print_foot(const pace_page *page, const pace_report *report) {
    const json_t *skipped = page->comparison->collection.skipped;
    fputs("<section id=\"assumptions\"><header><h2>Assumptions</h2></header><ul>\n", page->out);
    for (const char *const *text = pace_report_assumptions(report); *text; text++)
        fprintf(page->out, "<li>%s</li>\n", pace_escape(page, *text));
    for (const char **text = page->comparison->assumptions; *text; text++)
        if (!is_among(*text, pace_report_assumptions(report)))
            fprintf(page->out, "<li>In the measurements: %s</li>\n", pace_escape(page, *text));
    for (size_t i = 0; i < json_array_size(skipped); i++)
        if (json_is_true(json_object_get(json_array_get(skipped, i), "is_result")))
            fprintf(page->out, "<li>Left out: %s</li>\n",
                    pace_escape(page, pace_json_text_at(json_array_get(skipped, i), "reason")));
    fprintf(page->out,
            "</ul></section>\n<footer>Made with Paceline %s.</footer></main>\n"
            "<script>\n%s</script></body></html>\n",
            pace_version(), script);
}

/* The summary leads, and each workload is followed by its scaling. */
void pace_report_page(FILE *out, const pace_report *report) {
    const pace_page page = {out, report->pool, report->comparison, report->plan, json_object()};
    const int64_t workloads = report->comparison->workload_count;
    const int64_t summary = workloads + report->comparison->scaling_count;
    print_head(&page, report);
    if (report->plan)
        print_plan(&page, report);
    print_contents(&page, report);
    if (summary < report->first_of_plan)
        print_section(&page, report, summary);
    for (int64_t i = 0; i < workloads; i++) {
        print_section(&page, report, i);
        const pace_list scalings = report->sheets[i].workload->scalings;
        for (int64_t j = 0; j < scalings.count; j++)
            print_section(&page, report,
                          workloads +
                              ((pace_scaling *)scalings.items[j] - page.comparison->scalings));
    }
    print_foot(&page, report);
    json_decref(page.colours);
}

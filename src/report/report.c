#include "report/report.h"

pace_section *pace_report_add(pace_report *report, pace_section section) {
    section.number = report->sections.count;
    pace_result_drop_empty_columns(&section.table);
    pace_section *added = pace_pool_copy(report->pool, &section, sizeof section);
    pace_list_add(report->pool, &report->sections, added);
    return added;
}

void pace_report_write_terminal(FILE *out, const pace_report *report) {
    for (int64_t i = 0; i < report->sections.count; i++) {
        const pace_section *section = report->sections.items[i];
        pace_result_write_terminal(out, report->pool, &section->table, NULL);
        fputc('\n', out);
    }
    fputs("Assumptions\n", out);
    for (int64_t i = 0; i < report->assumptions.count; i++)
        pace_write_paragraph(out, "  - ", report->assumptions.items[i]);
    for (int64_t i = 0; i < report->recommendation.count; i++) {
        fputs(i == 0 ? "\nRecommendation\n" : "\n", out);
        pace_write_paragraph(out, "  ", report->recommendation.items[i]);
    }
}

void pace_report_write_markdown(FILE *out, const pace_report *report) {
    for (int64_t i = 0; i < report->sections.count; i++) {
        const pace_section *section = report->sections.items[i];
        pace_result_write_markdown(out, &section->table);
        fputc('\n', out);
    }
    fputs("## Assumptions\n\n", out);
    for (int64_t i = 0; i < report->assumptions.count; i++)
        pace_write_markdown_text(out, "- ", report->assumptions.items[i], "\n");
    for (int64_t i = 0; i < report->left_out.count; i++)
        pace_write_markdown_text(out, i == 0 ? "\n## Left out\n\n- " : "- ",
                                 report->left_out.items[i], "\n");
    for (int64_t i = 0; i < report->recommendation.count; i++)
        pace_write_markdown_text(out, i == 0 ? "\n## Recommendation\n\n" : "\n",
                                 report->recommendation.items[i], "\n");
}

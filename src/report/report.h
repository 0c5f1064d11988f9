/* A report for a person: sections with result tables, and the prose around them. The terminal,
 * Markdown and the page show the same finished text, and know nothing of how it was worked out. */
#ifndef PACE_REPORT_REPORT_H
#define PACE_REPORT_REPORT_H

#include "base/index.h"
#include "io/result/table.h"

#include <paceline/plan.h>

/* The page shows them in this order, and other formats in the order in which they were added. */
typedef enum pace_section_kind {
    PACE_SECTION_DECISION, /* the one that a plan's recommendation is about */
    PACE_SECTION_PLAN,
    PACE_SECTION_SUMMARY,
    PACE_SECTION_WORKLOAD,
    PACE_SECTION_DETAIL, /* follows the section whose `details` list it */
} pace_section_kind;

struct pace_page;

typedef struct pace_section {
    pace_section_kind kind;
    pace_result_table table;

    /* Draws the page's charts of `subject`, or is NULL. If there are charts, each row
     * gets the colour of the marks that have the name in its first cell. */
    void (*draw)(const struct pace_page *page, const void *subject);
    const void *subject;

    int64_t number; /* its place among the sections */
    pace_list details;
} pace_section;

/* Every list but `sections` holds texts. */
typedef struct pace_report {
    pace_pool *pool;
    const pace_plan *plan; /* for the charts; NULL in a comparison's report */
    pace_list sections;
    pace_list assumptions, recommendation;
    pace_list left_out; /* why input files were skipped; only Markdown lists these all */

    const char *title,
        *scope;          /* of the page: its scope is "3 systems on 1 workload, from 9 runs" */
    pace_list footnotes; /* which follow the page's assumptions */
} pace_report;

/* Adds a copy without the columns that are empty throughout. It is NULL if memory ran out, and
 * then the report must not be written. */
pace_section *pace_report_add(pace_report *report, pace_section section);

void pace_report_write_terminal(FILE *out, const pace_report *report);
void pace_report_write_markdown(FILE *out, const pace_report *report);
void pace_report_write_page(FILE *out, const pace_report *report);

#endif

/* A comparison laid out as sections with tables of finished text, which the terminal, Markdown
 * and the page all show alike. */
#ifndef PACE_REPORT_SHEET_H
#define PACE_REPORT_SHEET_H

#include "runs/compare/comparison.h"

enum { PACE_MOST_SHEET_COLUMNS = 16 };

typedef struct pace_sheet_cell {
    const char *text; /* empty where the figure is unknown */
    double order;     /* what a column of figures sorts by */
} pace_sheet_cell;

typedef struct pace_sheet_line {
    const pace_row *row;
    pace_sheet_cell cells[PACE_MOST_SHEET_COLUMNS];
} pace_sheet_line;

typedef struct pace_sheet_column {
    const char *title;
    bool figures; /* set flush right */
} pace_sheet_column;

/* It has no column that is empty throughout. */
typedef struct pace_sheet {
    const char *title, *subtitle, *verdict;
    const pace_workload *workload; /* what it shows; neither for the summary */
    const pace_scaling *scaling;
    pace_sheet_column columns[PACE_MOST_SHEET_COLUMNS];
    int column_count;
    pace_sheet_line *lines;
    int64_t line_count;
} pace_sheet;

/* What a format is written from. */
typedef struct pace_report {
    const pace_comparison *comparison;
    pace_pool *pool;
    pace_sheet *sheets; /* workloads, then scalings, then the summary if it says anything */
    int64_t sheet_count;
} pace_report;

/* Sets `exhausted` in the pool if memory runs out. */
void pace_report_lay_out(pace_report *report);

/* A row's time, with ~ before an estimate. */
const char *pace_row_time_text(pace_pool *pool, const pace_row *row);

void pace_report_terminal(FILE *out, const pace_report *report);
void pace_report_markdown(FILE *out, const pace_report *report);
void pace_report_page(FILE *out, const pace_report *report);
void pace_report_json(FILE *out, const pace_report *report);
void pace_report_csv(FILE *out, const pace_report *report);

/* A row as in the JSON report, which the CSV follows; NULL when memory runs out. */
json_t *pace_row_json(const pace_row *row);

#endif

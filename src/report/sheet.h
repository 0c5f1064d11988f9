/* A comparison or a plan laid out as sections with tables of finished text, which the terminal,
 * Markdown and the page all show alike. */
#ifndef PACE_REPORT_SHEET_H
#define PACE_REPORT_SHEET_H

#include "cost/plan/plan.h"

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
    const pace_workload *workload; /* what it shows, if it is one of these */
    const pace_scaling *scaling;
    const pace_decision *decision;
    pace_sheet_column columns[PACE_MOST_SHEET_COLUMNS];
    int column_count;
    pace_sheet_line *lines;
    int64_t line_count;
} pace_sheet;

/* What a format is written from. */
typedef struct pace_report {
    const pace_comparison *comparison;
    const pace_plan *plan; /* or NULL */
    pace_pool *pool;
    pace_sheet *sheets; /* workloads, then scalings, then the summary if it says anything */
    int64_t sheet_count;
    int64_t first_of_plan; /* a plan's sheets follow those; only its page has both */
} pace_report;

/* Both lists end with NULL. Only a plan has closing paragraphs. */
static inline const char *const *pace_report_assumptions(const pace_report *report) {
    return report->plan ? report->plan->assumptions : report->comparison->assumptions;
}

static inline const char *const *pace_report_closing(const pace_report *report) {
    static const char *const nothing[] = {NULL};
    return report->plan ? report->plan->closing : nothing;
}

/* What the public calls of both do. `plan` is NULL, or the one that holds `comparison`. */
pace_status pace_report_text(char **text, const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, pace_error *error);
pace_status pace_report_save(const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, const char *path, bool overwrite,
                             pace_error *error);

/* pace_compare with prices that have been read, from `files`, in place of those of the options. */
pace_status pace_compare_priced(pace_comparison **out, const char *const *paths,
                                const pace_compare_options *options, pace_prices *prices,
                                const char *const *files, pace_error *error);

/* A row's time, with ~ before an estimate. */
const char *pace_row_time_text(pace_pool *pool, const pace_row *row);

void pace_report_terminal(FILE *out, const pace_report *report);
void pace_report_markdown(FILE *out, const pace_report *report);
void pace_report_page(FILE *out, const pace_report *report);
void pace_report_json(FILE *out, const pace_report *report);
void pace_report_csv(FILE *out, const pace_report *report);

#endif

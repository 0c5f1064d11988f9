/* Filling a report's sheets, a line at a time. */
#ifndef PACE_REPORT_LINES_H
#define PACE_REPORT_LINES_H

#include "base/label.h"
#include "report/sheet.h"

/* Adds `sheet` to the report with room for `lines`; NULL when memory runs out. */
pace_sheet *pace_sheet_start(pace_report *report, pace_sheet sheet, int64_t lines);
void pace_sheet_drop_empty_columns(pace_sheet *sheet);

/* Cells are added from left to right, each with its column's title. */
typedef struct pace_sheet_writer {
    pace_pool *pool;
    pace_sheet *sheet;
    pace_sheet_line *line;
    int column;
} pace_sheet_writer;

pace_sheet_writer pace_sheet_add_line(pace_pool *pool, pace_sheet *sheet, const pace_row *row);
void pace_sheet_text(pace_sheet_writer *writer, const char *title, const char *text);

/* These leave the cell empty for NaN. */
void pace_sheet_figure(pace_sheet_writer *writer, const char *title, double value,
                       const char *text);
void pace_sheet_plain(pace_sheet_writer *writer, const char *title, double value,
                      pace_label (*label)(double));
void pace_sheet_marked(pace_sheet_writer *writer, const char *title, double value,
                       pace_label (*label)(double), const char *before, const char *after);

/* Each adds its sheets. They set `exhausted` in the pool if memory runs out. */
void pace_comparison_lay_out(pace_report *report);
void pace_plan_lay_out(pace_report *report);

#endif

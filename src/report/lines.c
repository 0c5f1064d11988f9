#include "report/lines.h"

#include <math.h>

pace_sheet_writer pace_sheet_add_line(pace_pool *pool, pace_sheet *sheet, const pace_row *row) {
    pace_sheet_line *line = &sheet->lines[sheet->line_count++];
    line->row = row;
    return (pace_sheet_writer){pool, sheet, line, 0};
}

static void add_cell(pace_sheet_writer *writer, pace_sheet_column column, pace_sheet_cell cell) {
    writer->sheet->columns[writer->column] = column;
    writer->line->cells[writer->column++] = cell;
    writer->sheet->column_count = writer->column;
}

void pace_sheet_text(pace_sheet_writer *writer, const char *title, const char *text) {
    add_cell(writer, (pace_sheet_column){title, false}, (pace_sheet_cell){text, NAN});
}

void pace_sheet_figure(pace_sheet_writer *writer, const char *title, double value,
                       const char *text) {
    add_cell(writer, (pace_sheet_column){title, true},
             (pace_sheet_cell){isnan(value) ? "" : text, value});
}

void pace_sheet_marked(pace_sheet_writer *writer, const char *title, double value,
                       pace_label (*label)(double), const char *before, const char *after) {
    pace_sheet_figure(
        writer, title, value,
        isnan(value) ? ""
                     : pace_pool_format(writer->pool, "%s%s%s", before, label(value).text, after));
}

void pace_sheet_plain(pace_sheet_writer *writer, const char *title, double value,
                      pace_label (*label)(double)) {
    pace_sheet_marked(writer, title, value, label, "", "");
}

pace_sheet *pace_sheet_start(pace_report *report, pace_sheet sheet, int64_t lines) {
    sheet.lines = pace_pool_take(report->pool, lines, sizeof(pace_sheet_line));
    report->sheets[report->sheet_count] = sheet;
    return sheet.lines ? &report->sheets[report->sheet_count++] : NULL;
}

void pace_sheet_drop_empty_columns(pace_sheet *sheet) {
    int kept = 0;
    for (int column = 0; column < sheet->column_count; column++) {
        bool filled = false;
        for (int64_t i = 0; i < sheet->line_count; i++) {
            filled |= *sheet->lines[i].cells[column].text != '\0';
            sheet->lines[i].cells[kept] = sheet->lines[i].cells[column];
        }
        sheet->columns[kept] = sheet->columns[column];
        kept += filled;
    }
    sheet->column_count = kept;
}

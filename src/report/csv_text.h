/* Text as a CSV cell that stays text. */
#ifndef PACE_REPORT_CSV_TEXT_H
#define PACE_REPORT_CSV_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Whether a spreadsheet would run it. */
bool pace_is_formula(const char *text);

/* A `guarded` cell begins with an apostrophe, which tells a spreadsheet to leave it alone. */
void pace_csv_print(FILE *out, const char *text, bool guarded);

#endif

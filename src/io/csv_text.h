/* Text as a CSV cell that stays text. */
#ifndef PACE_IO_CSV_TEXT_H
#define PACE_IO_CSV_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Whether a spreadsheet would run it. */
bool pace_is_formula(const char *text);

/* A `guarded` cell begins with an apostrophe, which tells a spreadsheet to leave it alone. */
void pace_csv_print(FILE *out, const char *text, bool guarded);

/* Guards what needs it. A number such as -1 does not, and comes out as it went in. */
void pace_csv_print_cell(FILE *out, const char *text);

/* A finite number to seven decimals, with a point in every locale. */
void pace_print_decimals(FILE *out, float number);

#endif

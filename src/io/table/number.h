/* Numbers as people write them, read alike in every locale and rounded correctly. */
#ifndef PACE_IO_TABLE_NUMBER_H
#define PACE_IO_TABLE_NUMBER_H

#include "io/table/cell.h"

enum { PACE_LONGEST_NUMBER = 400 }; /* characters: room for the largest double in full */

/* digits × 10^exponent, exact for up to 19 significant digits. */
typedef struct pace_decimal {
    uint64_t digits;
    int32_t exponent;
    int16_t dropped; /* how many digits came after the 19th */
    bool negative;
} pace_decimal;

/* `mark` is the decimal mark, '.' or ','; the other one, a space or an apostrophe may stand
 * between thousands. With a `mark` of 0, only what holds neither is a number. A currency sign is
 * passed over, and "−5", "5-" and "(5)" are negative. "NaN" and "inf" are no numbers. */
bool pace_decimal_parse(pace_cell cell, char mark, pace_decimal *out);

/* The same under either mark. A cell that is a number under both is read by `likelier`, which is
 * the point if it is 0. */
static inline bool pace_decimal_parse_either(pace_cell cell, char likelier, pace_decimal *out) {
    return pace_decimal_parse(cell, likelier == ',' ? ',' : '.', out) ||
           pace_decimal_parse(cell, likelier == ',' ? '.' : ',', out);
}

/* The nearest double, or an infinity. `cell` is what `number` was parsed from. */
double pace_decimal_value(const pace_decimal *number, pace_cell cell);

/* Both steps in one, for speed. */
bool pace_number_parse(pace_cell cell, char mark, double *out);

/* Whether the cell is a number under either decimal mark. */
bool pace_cell_is_number(pace_cell cell);

/* The one mark under which the cell is a number; 0 if it is none, or one under both ("1,234"). */
char pace_cell_decimal_mark(pace_cell cell);

#endif

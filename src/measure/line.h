/* A command's output as a person sees it: line by line, without colours, and with each redrawing of
 * a progress bar as a line of its own. */
#ifndef PACE_MEASURE_LINE_H
#define PACE_MEASURE_LINE_H

#include "io/table/cell.h"

enum { PACE_LONGEST_LINE = 1 << 15 };

/* Starts as zeros. */
typedef struct pace_line {
    char text[PACE_LONGEST_LINE];
    int64_t length;
    bool whole;     /* else more of it may come */
    bool beheaded;  /* it was too long, and its start is gone */
    double seconds; /* when the latest of its text came */
    int escape;     /* how far into an escape code the bytes are */
} pace_line;

/* Takes bytes until they run out, or the line is whole or full. */
void pace_line_fill(pace_line *line, pace_cell *bytes, double seconds);

/* Drops a whole line, or the first half of a full one, and returns how many bytes that were. */
int64_t pace_line_make_room(pace_line *line);

#endif

/* Lengths of time as people and programs write them. */
#ifndef PACE_IO_DURATION_H
#define PACE_IO_DURATION_H

#include "io/table/cell.h"

/* The seconds in a unit such as "ms", "min" or "Hours"; 0 for any other word. */
double pace_duration_unit(pace_cell word);

/* Reads "1h 5m", "19m32.5s", "1.5 hours", "PT1H5M", "19:32", "1:05:00", Slurm's "2-01:05:00" and
 * Python's "2 days, 1:05:00". `unit` is the seconds in a plain number; if it is an hour, "19:32"
 * is hours and minutes, else minutes and seconds. `mark` is the decimal mark. */
bool pace_duration_parse(pace_cell text, char mark, double unit, double *seconds);

#endif

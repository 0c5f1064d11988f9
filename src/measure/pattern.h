/* Finding numbers in a command's output by the user's regular expression. */
#ifndef PACE_MEASURE_PATTERN_H
#define PACE_MEASURE_PATTERN_H

#include "measure/line_buffer.h"
#include "runs/metric.h"

typedef struct pace_pattern pace_pattern;

/* `text` must have one capture group, around the number. `flag` names it in messages. */
pace_status pace_pattern_compile(pace_pattern **out, const char *text, const char *flag,
                                 pace_error *error);
void pace_pattern_free(pace_pattern *pattern);

/* Infers the direction from the pattern's name for the captured number, ignoring other names. */
pace_direction pace_pattern_direction(const char *text);

/* Finds the next reading at or after `*from`, and advances `*from`. In a line that is not whole,
 * only a reading that no further bytes can change is found. `*value` is NaN if it is no finite
 * number.
 */
bool pace_pattern_next(pace_pattern *pattern, const pace_line_buffer *line, int64_t *from,
                       double *value);

/* The 100 in "50/100" or "50 of 100", where 50 is the reading just found; NaN if there is none. */
double pace_pattern_out_of(const pace_pattern *pattern, const pace_line_buffer *line);

#endif

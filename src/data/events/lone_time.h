/* A time that comes by itself, in a line of JSON or beside an id, and not in a log's column. */
#ifndef PACE_DATA_EVENTS_LONE_TIME_H
#define PACE_DATA_EVENTS_LONE_TIME_H

#include "data/events/clock.h"

#include <paceline/data.h>

#define PACE_LACKS_ZONE \
    "has no zone, and the run's times had offsets from UTC; add its offset, or Z for UTC"

/* What flags and headers say about how a time is written. What is zero is as in the run. */
typedef struct pace_time_spelling {
    const pace_time_unit *unit;
    pace_date_order order;
    char mark;
} pace_time_spelling;

pace_status pace_time_spelling_of(pace_time_spelling *out, const pace_events_options *options,
                                  pace_error *error);

/* Rewrites `*text` as pace_time_parse expects it for the run of `schema`; `spare` may come to hold
 * it. Gives NULL, or what is wrong in words that follow the value. */
const char *pace_time_respell(pace_cell *text, pace_time_spelling spelling, const json_t *schema,
                              pace_time_text *spare);

#endif

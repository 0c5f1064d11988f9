/* How a run's log wrote its times. Single times, such as those of JSON events and flags, are read
 * and written in the same form. */
#ifndef PACE_DATA_EVENTS_CLOCK_H
#define PACE_DATA_EVENTS_CLOCK_H

#include "io/table/date.h"

#include <paceline/data.h>

#include <jansson.h>

typedef struct pace_clock_form {
    const pace_time_unit *unit; /* NULL for dates */
    pace_date_order order;
    pace_instant nanoseconds_per_tick;
    bool needs_zone; /* since the log had offsets from UTC */
    char mark;       /* its decimal mark; 0 if it showed none */
} pace_clock_form;

pace_status pace_clock_form_of(pace_clock_form *form, const json_t *schema, pace_error *error);

/* Whether a log that holds this time counts from 1970: in dates, or in Unix times. */
bool pace_clock_is_unix(pace_clock_form form, int64_t ticks);

/* What flags and headers say about how a time is written. What is zero is as in the run. */
typedef struct pace_time_spelling {
    const pace_time_unit *unit;
    pace_date_order order;
    char mark;
} pace_time_spelling;

pace_status pace_time_spelling_of(pace_time_spelling *out, const pace_events_options *options,
                                  pace_error *error);

/* Gives NULL, or what is wrong in words that follow the value. With `is_unix`, a number's size
 * tells its unit, unless the spelling does. */
const char *pace_time_parse(int64_t *ticks, pace_cell text, pace_time_spelling spelling,
                            pace_clock_form form, bool is_unix);

typedef struct pace_time_text {
    char text[64];
} pace_time_text;

/* A number in the log's unit, or a date in ISO 8601 and UTC. */
pace_time_text pace_time_format(int64_t ticks, pace_clock_form form);

/* Rounds down, so that dividing in two steps gives what dividing in one does. */
static inline pace_instant pace_instant_divide(pace_instant value, pace_instant divisor) {
    return (value < 0 ? value - (divisor - 1) : value) / divisor;
}

/* False if the instant lies beyond what ticks of this length can count. */
bool pace_ticks_of(int64_t *ticks, pace_instant instant, pace_instant nanoseconds_per_tick);

#define PACE_LACKS_ZONE \
    "has no zone, and the run's times had offsets from UTC; add its offset, or Z for UTC"

#endif

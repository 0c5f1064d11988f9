/* Formats numbers, sizes, times and prices for people to read. */
#ifndef PACE_BASE_FORMAT_H
#define PACE_BASE_FORMAT_H

#include <stdint.h>

/* Returned by value, for use within one expression: f(pace_format_count(n).text). */
typedef struct pace_short_text {
    char text[32];
} pace_short_text;

pace_short_text pace_format_integer(int64_t number); /* "1,234,567" */
pace_short_text pace_format_figure(double number);   /* "0.0206", "1.43", "1,313" */
pace_short_text pace_format_count(double count);     /* "1,024", or "0.5" */
pace_short_text pace_format_ratio(double ratio);     /* "1.433", "12.7" */
pace_short_text pace_format_bytes(double bytes);     /* "1.5 GiB" */
pace_short_text pace_format_seconds(double seconds); /* "8.27 s", "19 min 32 s", "1 h 5 min" */
pace_short_text pace_format_joules(double joules);   /* "12.1 MJ" */
pace_short_text pace_format_dollars(double dollars); /* "$0.063", "$118.07", "$1,204" */

#endif

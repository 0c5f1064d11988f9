/* Quantities as a person reads them. */
#ifndef PACE_BASE_LABEL_H
#define PACE_BASE_LABEL_H

#include <stdint.h>

/* Short text that is returned by value, for use within one expression: f(pace_grouped(n).text). */
typedef struct pace_label {
    char text[32];
} pace_label;

pace_label pace_grouped(int64_t number);       /* "1,234,567" */
pace_label pace_figure_label(double number);   /* three digits or more: "0.0206", "1.43", "1,313" */
pace_label pace_count_label(double count);     /* "1,024", or "0.5" */
pace_label pace_ratio_label(double ratio);     /* "1.433", "12.7" */
pace_label pace_bytes_label(double bytes);     /* "1.5 GiB" */
pace_label pace_seconds_label(double seconds); /* "8.27 s", "19 min 32 s", "1 h 5 min" */
pace_label pace_joules_label(double joules);   /* "12.1 MJ" */
pace_label pace_dollars_label(double dollars); /* "$0.063", "$118.07", "$1,204" */

#endif

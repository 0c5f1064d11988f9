/* Telling the caller how the work goes. A NULL monitor is silent. */
#ifndef PACE_BASE_MONITOR_H
#define PACE_BASE_MONITOR_H

#include "base/error.h"

/* Sends one line, made printable. */
void pace_note(const pace_monitor *monitor, const char *format, ...) PACE_PRINTF(2);

/* Gives PACE_INTERRUPTED when the caller wants to stop. */
pace_status pace_report_progress(const pace_monitor *monitor, pace_progress progress,
                                 pace_error *error);

/* Seconds on a clock that never goes back. */
double pace_clock(void);

/* Short text that is returned by value, for use within one expression: f(pace_grouped(n).text). */
typedef struct pace_label {
    char text[32];
} pace_label;

pace_label pace_grouped(int64_t number);   /* "1,234,567" */
pace_label pace_bytes_label(double bytes); /* "1.5 GiB" */

#endif

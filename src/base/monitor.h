/* Notes and progress for the caller, and clocks. A NULL monitor is silent. */
#ifndef PACE_BASE_MONITOR_H
#define PACE_BASE_MONITOR_H

#include "base/error.h"
#include "base/format.h"

/* Sends one line, made printable. */
void pace_note(const pace_monitor *monitor, const char *format, ...) PACE_PRINTF(2);

/* Returns PACE_INTERRUPTED when the caller wants to stop. */
pace_status pace_report_progress(const pace_monitor *monitor, pace_progress progress,
                                 pace_error *error);

/* Seconds on a clock that never goes back. */
double pace_clock(void);

double pace_unix_time(void);

/* The processor time of the calling thread. */
double pace_thread_seconds(void);

#endif

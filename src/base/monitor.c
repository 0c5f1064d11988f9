#include "base/monitor.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void pace_note(const pace_monitor *monitor, const char *format, ...) {
    if (!monitor || !monitor->note)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pace_text_make_printable(line);
    monitor->note(monitor->context, line);
}

pace_status pace_report_progress(const pace_monitor *monitor, pace_progress progress,
                                 pace_error *error) {
    if (!monitor || !monitor->progress || monitor->progress(monitor->context, &progress))
        return PACE_OK;
    return PACE_FAIL(error, PACE_INTERRUPTED, "interrupted (%s)", progress.stage);
}

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double pace_clock(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

double pace_unix_time(void) {
    return seconds_on(CLOCK_REALTIME);
}

double pace_thread_seconds(void) {
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

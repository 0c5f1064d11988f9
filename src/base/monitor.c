#include "base/monitor.h"

#include <inttypes.h>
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

double pace_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

pace_label pace_grouped(int64_t number) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, number);
    pace_label label = {{0}};
    for (int i = 0, at = 0; i < length; i++) {
        if (i > (number < 0) && (length - i) % 3 == 0)
            label.text[at++] = ',';
        label.text[at++] = digits[i];
    }
    return label;
}

pace_label pace_bytes_label(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < PACE_COUNT(units); unit++)
        bytes /= 1024;
    pace_label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit > 0 && bytes < 100, bytes, units[unit]);
    return label;
}

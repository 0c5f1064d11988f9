#include "base/label.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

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

pace_label pace_figure_label(double number) {
    const double size = fabs(number);
    if (size >= 99.95 && size < 1e15)
        return pace_grouped(llround(number));
    pace_label label;
    if (size >= 1e-6 && size < 99.95)
        snprintf(label.text, sizeof label.text, "%.*f", 2 - (int)floor(log10(size * 1.0005)),
                 number);
    else
        snprintf(label.text, sizeof label.text, "%.3g", number);
    return label;
}

pace_label pace_count_label(double count) {
    return count == floor(count) && fabs(count) < 1e15 ? pace_grouped(llround(count))
                                                       : pace_figure_label(count);
}

pace_label pace_ratio_label(double ratio) {
    if (!(ratio >= 0.1 && ratio < 9.9995))
        return pace_figure_label(ratio);
    pace_label label;
    snprintf(label.text, sizeof label.text, "%.3f", ratio);
    return label;
}

pace_label pace_seconds_label(double seconds) {
    pace_label label;
    if (!(seconds >= 99.95 && seconds < 1e15)) {
        snprintf(label.text, sizeof label.text, "%.20s s", pace_figure_label(seconds).text);
        return label;
    }
    const long long whole = llround(seconds), minutes = llround(seconds / 60);
    if (whole < 3600)
        snprintf(label.text, sizeof label.text, "%d min %d s", (int)whole / 60, (int)whole % 60);
    else
        snprintf(label.text, sizeof label.text, "%.16s h %d min", pace_grouped(minutes / 60).text,
                 (int)(minutes % 60));
    return label;
}

pace_label pace_joules_label(double joules) {
    static const char *const units[] = {"J", "kJ", "MJ", "GJ", "TJ"};
    size_t unit = 0;
    for (; joules >= 999.5 && unit + 1 < PACE_COUNT(units); unit++)
        joules /= 1000;
    pace_label label;
    snprintf(label.text, sizeof label.text, "%.24s %s", pace_figure_label(joules).text,
             units[unit]);
    return label;
}

pace_label pace_dollars_label(double dollars) {
    pace_label label;
    if (dollars >= 999.995)
        snprintf(label.text, sizeof label.text, "$%.24s", pace_figure_label(dollars).text);
    else
        snprintf(label.text, sizeof label.text, "$%.*f",
                 dollars > 0 ? (int)fmin(12, fmax(2, 1 - floor(log10(dollars)))) : 2, dollars);
    return label;
}

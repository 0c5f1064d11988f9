#include "base/format.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

pace_short_text pace_format_integer(int64_t number) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, number);
    pace_short_text out = {{0}};
    for (int i = 0, at = 0; i < length; i++) {
        if (i > (number < 0) && (length - i) % 3 == 0)
            out.text[at++] = ',';
        out.text[at++] = digits[i];
    }
    return out;
}

pace_short_text pace_format_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < PACE_COUNT(units); unit++)
        bytes /= 1024;
    pace_short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0 && bytes < 100, bytes, units[unit]);
    return out;
}

pace_short_text pace_format_figure(double number) {
    const double size = fabs(number);
    if (size >= 99.95 && size < 1e15)
        return pace_format_integer(llround(number));
    pace_short_text out;
    if (size >= 1e-6 && size < 99.95)
        snprintf(out.text, sizeof out.text, "%.*f", 2 - (int)floor(log10(size * 1.0005)), number);
    else
        snprintf(out.text, sizeof out.text, "%.3g", number);
    return out;
}

pace_short_text pace_format_count(double count) {
    return count == floor(count) && fabs(count) < 1e15 ? pace_format_integer(llround(count))
                                                       : pace_format_figure(count);
}

pace_short_text pace_format_ratio(double ratio) {
    if (!(ratio >= 0.1 && ratio < 9.9995))
        return pace_format_figure(ratio);
    pace_short_text out;
    snprintf(out.text, sizeof out.text, "%.3f", ratio);
    return out;
}

pace_short_text pace_format_seconds(double seconds) {
    pace_short_text out;
    if (!(seconds >= 99.95 && seconds < 1e15)) {
        snprintf(out.text, sizeof out.text, "%.20s s", pace_format_figure(seconds).text);
        return out;
    }
    const long long whole = llround(seconds), minutes = llround(seconds / 60);
    if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%d min %d s", (int)whole / 60, (int)whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%.16s h %d min",
                 pace_format_integer(minutes / 60).text, (int)(minutes % 60));
    return out;
}

pace_short_text pace_format_joules(double joules) {
    static const char *const units[] = {"J", "kJ", "MJ", "GJ", "TJ"};
    size_t unit = 0;
    for (; joules >= 999.5 && unit + 1 < PACE_COUNT(units); unit++)
        joules /= 1000;
    pace_short_text out;
    snprintf(out.text, sizeof out.text, "%.24s %s", pace_format_figure(joules).text, units[unit]);
    return out;
}

pace_short_text pace_format_dollars(double dollars) {
    pace_short_text out;
    if (dollars >= 999.995)
        snprintf(out.text, sizeof out.text, "$%.24s", pace_format_figure(dollars).text);
    else
        snprintf(out.text, sizeof out.text, "$%.*f",
                 dollars > 0 ? (int)fmin(12, fmax(2, 1 - floor(log10(dollars)))) : 2, dollars);
    return out;
}

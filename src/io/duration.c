#include "io/duration.h"

#include "io/table/number.h"

#include <math.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

double pace_duration_unit(pace_cell word) {
    static const struct {
        const char *words;
        double seconds;
    } units[] = {
        {"ns nanosecond nanoseconds", 1e-9},
        {"us microsecond microseconds", 1e-6},
        {"ms msec millis millisecond milliseconds", 1e-3},
        {"s sec secs second seconds", 1},
        {"m min mins minute minutes", MINUTE},
        {"h hr hrs hour hours", HOUR},
        {"d day days", DAY},
        {"w week weeks", 7 * DAY},
    };
    for (size_t i = 0; i < PACE_COUNT(units); i++)
        if (word.length > 0 && pace_cell_is_one_of(word, units[i].words))
            return units[i].seconds;
    return 0;
}

static pace_cell take(pace_cell *rest, int64_t length) {
    const pace_cell taken = {rest->text, length};
    *rest = (pace_cell){rest->text + length, rest->length - length};
    return taken;
}

static bool take_sign(pace_cell *rest, char sign) {
    return rest->length > 0 && pace_lower(*rest->text) == sign && take(rest, 1).length;
}

static bool take_number(pace_cell *rest, char mark, double *number) {
    int64_t length = 0;
    while (length < rest->length && (pace_is_digit(rest->text[length]) ||
                                     rest->text[length] == '.' || rest->text[length] == ','))
        length++;
    return length > 0 && pace_number_parse(take(rest, length), mark, number);
}

/* `rest` starts at the colon after the `first` number. */
static bool read_clock(pace_cell rest, char mark, double first, bool hours_first, double *seconds) {
    double second = 0, third = 0;
    if (first != floor(first) || !take_sign(&rest, ':') || !take_number(&rest, mark, &second) ||
        second >= 60)
        return false;
    const bool three = take_sign(&rest, ':');
    if (three && (second != floor(second) || !take_number(&rest, mark, &third) || third >= 60))
        return false;
    *seconds +=
        three || hours_first ? first * HOUR + second * MINUTE + third : first * MINUTE + second;
    return rest.length == 0;
}

static double take_unit(pace_cell *rest, bool iso) {
    *rest = pace_cell_trim(*rest);
    int64_t length = 0;
    while (length < rest->length && pace_is_letter(rest->text[length]) && !(iso && length == 1))
        length++;
    const double unit = pace_duration_unit(take(rest, length));
    if (!take_sign(rest, ',') && rest->length == 1)
        take_sign(rest, '.');
    *rest = pace_cell_trim(*rest);
    return unit;
}

/* Numbers with falling units, and perhaps a clock after the days. */
static bool read_parts(pace_cell rest, char mark, double plain_unit, double *seconds) {
    const bool iso = take_sign(&rest, 'p');
    bool clock_part = !iso; /* in ISO 8601, an M before the T is a month */
    double last_unit = INFINITY;
    do {
        double number = 0;
        clock_part |= iso && take_sign(&rest, 't');
        if (!take_number(&rest, mark, &number))
            return false;
        if (rest.length > 0 && *rest.text == ':')
            return last_unit >= DAY &&
                   read_clock(rest, mark, number, last_unit == DAY || plain_unit == HOUR, seconds);
        const bool slurm = take_sign(&rest, '-');
        const double unit = slurm ? DAY : take_unit(&rest, iso);
        if (unit == 0 || unit >= last_unit || (unit < DAY && !clock_part) ||
            (slurm && !memchr(rest.text, ':', rest.length)))
            return false;
        *seconds += number * unit;
        last_unit = unit;
    } while (rest.length > 0);
    return true;
}

bool pace_duration_parse(pace_cell text, char mark, double unit, double *seconds) {
    text = pace_cell_trim(text);
    if (pace_number_parse(text, mark, seconds)) {
        *seconds *= unit;
    } else {
        *seconds = 0;
        if (!read_parts(text, mark, unit, seconds))
            return false;
    }
    return *seconds >= 0 && isfinite(*seconds);
}

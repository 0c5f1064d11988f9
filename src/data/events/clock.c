#include "data/events/clock.h"

#include "data/events/schema.h"
#include "io/json.h"

#include <math.h>
#include <time.h>

pace_status pace_clock_form_of(pace_clock_form *form, const json_t *schema, pace_error *error) {
    const char *unit = pace_json_text_at(schema, "time_unit");
    const char *order = pace_json_text_at(schema, "date_order");
    const double digits = round(log10(pace_json_number_at(schema, "seconds_per_tick"))) + 9;
    *form = (pace_clock_form){
        .unit = unit ? pace_time_unit_named(pace_cell_of(unit)) : NULL,
        .order = !order          ? PACE_ORDER_UNKNOWN
                 : *order == 'd' ? PACE_DAY_FIRST
                                 : PACE_MONTH_FIRST,
        .nanoseconds_per_tick = 1,
        .needs_zone = json_is_true(json_object_get(schema, "has_offsets")),
        .mark = pace_schema_mark(schema, pace_schema_find_role(schema, PACE_ROLE_TIME))};
    if (!(digits >= 0 && digits <= 19) || (unit && !form->unit))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the run's config.json is damaged: it does not say how to read times");
    for (int digit = 0; digit < (int)digits; digit++)
        form->nanoseconds_per_tick *= 10;
    return PACE_OK;
}

bool pace_clock_is_unix(pace_clock_form form, int64_t ticks) {
    const double nanoseconds = (double)ticks * (double)form.nanoseconds_per_tick;
    return !form.unit ||
           pace_time_unit_of_unix(nanoseconds / (double)form.unit->nanoseconds) == form.unit;
}

bool pace_ticks_of(int64_t *ticks, pace_instant instant, pace_instant nanoseconds_per_tick) {
    if (nanoseconds_per_tick > 1)
        instant = pace_instant_divide(instant, nanoseconds_per_tick);
    *ticks = (int64_t)instant;
    return instant >= -INT64_MAX && instant <= INT64_MAX;
}

const char *pace_time_parse(int64_t *ticks, pace_cell text, pace_time_spelling spelling,
                            pace_clock_form form, bool is_unix) {
    pace_decimal number;
    pace_date date = {0};
    const pace_time_unit *unit = spelling.unit;
    const pace_date_order order = spelling.order ? spelling.order : form.order;
    const bool is_number = spelling.mark ? pace_decimal_parse(text, spelling.mark, &number)
                                         : pace_decimal_parse_either(text, form.mark, &number);
    const char *fault = is_number && (unit || form.unit) ? "" : pace_date_parse(text, order, &date);
    if (fault && is_number) {
        if (!unit)
            unit = is_unix ? pace_time_unit_of_unix(fabs(pace_decimal_value(&number, text)))
                           : form.unit;
        if (!unit)
            return "is neither a date nor a Unix time, as the run's times are";
        if (!pace_instant_of(&number, unit, &date.instant))
            return "is too large for a time";
    } else if (fault) {
        return fault;
    } else if (form.needs_zone && date.zone == PACE_NO_ZONE) {
        return PACE_LACKS_ZONE;
    } else if (form.unit && !is_unix) {
        return "is a date, and the run's times were plain numbers";
    } else if (date.swap_days) {
        return "could have the day or the month first; write it as year-month-day";
    }
    return pace_ticks_of(ticks, date.instant, form.nanoseconds_per_tick)
               ? NULL
               : "is too far from the run's times";
}

/* Writes part / whole, which is below 1, after a point, if it is not 0. */
static char *put_fraction(char *at, int64_t part, int64_t whole) {
    enum { MAX_DIGITS = 15 }; /* which tell a day's nanoseconds apart */
    if (part > 0)
        *at++ = '.';
    for (int digit = 0; part > 0 && digit < MAX_DIGITS; digit++, part = part * 10 % whole)
        *at++ = (char)('0' + part * 10 / whole);
    *at = '\0';
    return at;
}

static pace_time_text format_number(pace_instant instant, int64_t unit) {
    pace_time_text result;
    char digits[40], *first = digits + sizeof digits, *at = result.text;
    const pace_instant size = instant < 0 ? -instant : instant;
    pace_instant whole = size / unit;
    do
        *--first = (char)('0' + (int)(whole % 10));
    while (whole /= 10);
    if (instant < 0)
        *at++ = '-';
    at = mempcpy(at, first, (size_t)(digits + sizeof digits - first));
    put_fraction(at, (int64_t)(size % unit), unit);
    return result;
}

pace_time_text pace_time_format(int64_t ticks, pace_clock_form form) {
    const pace_instant instant = ticks * form.nanoseconds_per_tick;
    const time_t seconds = (time_t)pace_instant_divide(instant, PACE_SECOND);
    struct tm parts;
    if (form.unit || !gmtime_r(&seconds, &parts))
        return format_number(instant, form.unit ? form.unit->nanoseconds : PACE_SECOND);
    pace_time_text result;
    char *at = result.text + strftime(result.text, sizeof result.text / 2, "%FT%T", &parts);
    at = put_fraction(at, (int64_t)(instant - (pace_instant)seconds * PACE_SECOND), PACE_SECOND);
    memcpy(at, "Z", 2);
    return result;
}

pace_status pace_time_spelling_of(pace_time_spelling *out, const pace_events_options *options,
                                  pace_error *error) {
    const char *unit = options->time_unit, *order = options->date_order;
    *out = (pace_time_spelling){unit ? pace_time_unit_named(pace_cell_of(unit)) : NULL};
    if (unit && !out->unit)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--time-unit is ns, us, ms, s, min, h or days, not \"%s\"", unit);
    if (order && !pace_cell_is_one_of(pace_cell_of(order), "dmy mdy"))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--date-order is dmy or mdy, not \"%s\"", order);
    if (order)
        out->order = pace_lower(order[0]) == 'd' ? PACE_DAY_FIRST : PACE_MONTH_FIRST;
    return pace_decimal_mark_named(&out->mark, options->decimal, error);
}

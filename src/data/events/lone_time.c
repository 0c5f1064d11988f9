#include "data/events/lone_time.h"

#include "data/events/schema.h"
#include "io/table/table.h"

#include <inttypes.h>
#include <stdio.h>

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

static const char *write_instant(pace_cell *text, pace_instant instant, bool as_date,
                                 const json_t *schema, pace_time_text *spare) {
    pace_clock_form form;
    int64_t ticks = 0;
    if (pace_clock_form_of(&form, schema, NULL) != PACE_OK ||
        !pace_ticks_of(&ticks, instant, form.nanoseconds_per_tick))
        return "is too far from the run's times";
    form.unit = as_date ? NULL : form.unit;
    *spare = pace_time_format(ticks, form);
    *text = pace_cell_of(spare->text);
    return NULL;
}

static const char *respell_date(pace_cell *text, pace_date_order order, const json_t *schema,
                                pace_time_text *spare) {
    const bool needs_zone = json_is_true(json_object_get(schema, "has_offsets"));
    if (!order && !needs_zone)
        return NULL;
    pace_date date;
    const char *fault = pace_date_parse(*text, order, &date);
    if (fault)
        return fault;
    if (needs_zone && date.zone == PACE_NO_ZONE)
        return PACE_LACKS_ZONE;
    return order ? write_instant(text, date.instant, true, schema, spare) : NULL;
}

const char *pace_time_respell(pace_cell *text, pace_time_spelling spelling, const json_t *schema,
                              pace_time_text *spare) {
    char mark = (char)(spelling.mark ? spelling.mark : pace_cell_decimal_mark(*text));
    pace_decimal number;
    if (!mark && !pace_decimal_parse(*text, 0, &number))
        mark = pace_schema_mark(schema, pace_schema_find_role(schema, PACE_ROLE_TIME));
    if (!pace_decimal_parse(*text, (char)(mark ? mark : '.'), &number))
        return respell_date(text, spelling.order, schema, spare);
    pace_instant instant = 0;
    if (spelling.unit)
        return pace_instant_of(&number, spelling.unit, &instant)
                   ? write_instant(text, instant, false, schema, spare)
                   : "is too large for a time";
    if (mark == ',') {
        snprintf(spare->text, sizeof spare->text, "%s%" PRIu64 "e%d", number.negative ? "-" : "",
                 number.digits, (int)number.exponent);
        *text = pace_cell_of(spare->text);
    }
    return NULL;
}

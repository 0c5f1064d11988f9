#include "units.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    double kilo; /* the value of the prefix k; 0 if the units take no prefix */
    struct {
        const char *name;
        double value;
    } units[6];
} kinds[] = {
    [PACE_UNIT_BANDWIDTH] =
        {1000, {{"bit/s", 0.125}, {"bit", 0.125}, {"bps", 0.125}, {"b/s", 0.125}, {"B/s", 1}}},
    [PACE_UNIT_LATENCY] = {0, {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}}},
    [PACE_UNIT_DATA] = {1000, {{"B", 1}}},
    [PACE_UNIT_MEMORY] = {1024, {{"B", 1}, {"b", 1}}},
    [PACE_UNIT_BUFFER] = {1024, {{"B", 1}, {"", 1}}},
};

double pace_unit_value(pace_unit_kind kind, const char *unit, size_t length) {
    static const char prefixes[] = "kKmMgGtT";
    const char *end = unit + length;
    const char *prefix = length > 0 ? memchr(prefixes, *unit, sizeof prefixes - 1) : NULL;
    double factor = 1;
    if (prefix && kinds[kind].kilo > 0) {
        const bool binary = length > 1 && (unit[1] == 'i' || unit[1] == 'I');
        const int64_t power = (prefix - prefixes) / 2 + 1;
        factor = pow(binary ? 1024 : kinds[kind].kilo, (double)power);
        unit += 1 + binary;
    }
    for (size_t i = 0; kinds[kind].units[i].name; i++) {
        const char *name = kinds[kind].units[i].name;
        if (strlen(name) == (size_t)(end - unit) && memcmp(unit, name, strlen(name)) == 0)
            return factor * kinds[kind].units[i].value;
    }
    return NAN;
}

double pace_quantity_parse(pace_unit_kind kind, const char *text) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        return -1;
    char *unit = NULL;
    double value = strtod_l(text, &unit, plain);
    freelocale(plain);
    unit += strspn(unit, " ");
    value *= pace_unit_value(kind, unit, strlen(unit));
    return value > 0 && isfinite(value) ? value : NAN;
}

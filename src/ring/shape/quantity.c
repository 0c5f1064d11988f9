#include "ring/shape/quantity.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *examples;
    struct {
        const char *name;
        double size;
    } units[6];
} kinds[] = {
    [PACE_QUANTITY_RATE] =
        {"25Gbit/s or 3.1GB/s",
         {{"bit/s", 0.125}, {"bit", 0.125}, {"bps", 0.125}, {"b/s", 0.125}, {"B/s", 1}}},
    [PACE_QUANTITY_TIME] = {"20us or 1.5ms",
                            {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}}},
    [PACE_QUANTITY_BYTES] = {"102MB or 1.5GiB", {{"B", 1}}},
};

/* Moves past a prefix such as "G" or "Gi", and gives its factor. */
static double take_prefix(char **at) {
    const char *const prefixes = "kKmMgGtT", *prefix = **at ? strchr(prefixes, **at) : NULL;
    if (!prefix)
        return 1;
    const bool binary = (*at)[1] == 'i';
    const int64_t power = (prefix - prefixes) / 2 + 1;
    *at += 1 + binary;
    return pow(binary ? 1024 : 1000, (double)power);
}

pace_status pace_quantity_read(double *value, pace_quantity kind, const char *text,
                               const char *name, pace_error *error) {
    *value = 0;
    if (!text)
        return PACE_OK;
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        return PACE_OUT_OF_MEMORY(error);
    char *end = NULL;
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    end += strspn(end, " ");
    if (kind != PACE_QUANTITY_TIME)
        number *= take_prefix(&end);
    for (size_t i = 0; kinds[kind].units[i].name; i++)
        if (strcmp(end, kinds[kind].units[i].name) == 0)
            *value = number * kinds[kind].units[i].size;
    if (*value > 0 && isfinite(*value))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is \"%.60s\"; write it as %s", name, text,
                     kinds[kind].examples);
}

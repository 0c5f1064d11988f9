/* The one parser of quantities with units: sizes, bandwidths and latencies.
 *
 * libpaceline and the command both compile units.c, so it calls nothing else of base/. */
#ifndef PACE_BASE_UNITS_H
#define PACE_BASE_UNITS_H

#include "error.h"

#include <math.h>

#define PACE_GIB 1073741824.0

/* The prefixes are k, M, G and T in either case. With an i, as in MiB, they are powers of 1024. */
typedef enum pace_unit_kind {
    PACE_UNIT_BANDWIDTH, /* "25Gbit/s" or "3.1GB/s", as bytes per second; G is 10^9 */
    PACE_UNIT_LATENCY,   /* "20us", as seconds */
    PACE_UNIT_DATA,      /* "102MB", as bytes; M is 10^6 */
    PACE_UNIT_MEMORY,    /* "80GB" or "80 gb", as bytes; G is 2^30, as memory is sold */
    PACE_UNIT_BUFFER,    /* "4", "64K" or "8MB", as bytes; K is 1024, as in MPI's benchmarks */
} pace_unit_kind;

/* The value of one `unit`, such as "GiB", of `length` bytes; NaN if it is not of this kind. */
double pace_unit_value(pace_unit_kind kind, const char *unit, size_t length);

/* Parses a number and its unit, alike in every locale. Returns NaN unless the value is finite and
 * above 0, and -1 if memory ran out. */
double pace_quantity_parse(pace_unit_kind kind, const char *text);

/* The same for the setting `name`, with an error message. A NULL `text` gives 0. */
static inline pace_status pace_quantity_read(double *value, pace_unit_kind kind, const char *text,
                                             const char *name, pace_error *error) {
    *value = text ? pace_quantity_parse(kind, text) : 0;
    if (!isnan(*value))
        return *value < 0 ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is \"%.60s\"; write it as %s", name, text,
                     kind == PACE_UNIT_BANDWIDTH ? "25Gbit/s or 3.1GB/s"
                     : kind == PACE_UNIT_LATENCY ? "20us or 1.5ms"
                                                 : "102MB or 1.5GiB");
}

#endif

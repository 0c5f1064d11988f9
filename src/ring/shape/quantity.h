/* A network's quantities, with their units. */
#ifndef PACE_RING_SHAPE_QUANTITY_H
#define PACE_RING_SHAPE_QUANTITY_H

#include "base/error.h"

typedef enum pace_quantity {
    PACE_QUANTITY_RATE,  /* "25Gbit/s", in bytes a second */
    PACE_QUANTITY_TIME,  /* "20us", in seconds */
    PACE_QUANTITY_BYTES, /* "102MB" or "97.5MiB" */
} pace_quantity;

/* Gives a value above 0, or 0 for NULL. `name` is for the message. */
pace_status pace_quantity_read(double *value, pace_quantity kind, const char *text,
                               const char *name, pace_error *error);

#endif

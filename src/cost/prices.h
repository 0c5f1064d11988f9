/* The user's table of prices. */
#ifndef PACE_COST_PRICES_H
#define PACE_COST_PRICES_H

#include "runs/import/collection.h"

/* Sets system.dollars_per_hour and dollars in each record that the table at `path` has a price
 * for, in place of the record's own. */
pace_status pace_prices_apply(pace_collection *collection, const char *path, pace_error *error);

#endif

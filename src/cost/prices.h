/* All the prices that were given: the user's tables, and clouds' catalogs. */
#ifndef PACE_COST_PRICES_H
#define PACE_COST_PRICES_H

#include "cost/catalog.h"
#include "runs/import/collection.h"

/* What a row of the user's table can state. */
typedef enum pace_amount {
    PACE_HOURLY, /* dollars */
    PACE_CHIP_HOURLY,
    PACE_SPOT_HOURLY,
    PACE_SPOT_CHIP_HOURLY,
    PACE_PURCHASE_PRICE,
    PACE_YEARLY_UPKEEP,
    PACE_WATTS,
    PACE_LIFE_YEARS,
    PACE_MEMORY_GIB, /* of each host */
    PACE_CHIP_MEMORY_GIB,
    PACE_AMOUNTS,
    PACE_INSTANCE_TYPE = PACE_AMOUNTS, /* not an amount: the system's instance type */
} pace_amount;

/* A row of the user's table. A number that is not known is NaN, and such text is empty. */
typedef struct pace_price {
    const char *system, *instance;
    double chips; /* the row applies only to this number of chips */
    double amounts[PACE_AMOUNTS];
    pace_origin origin;
    const char *file; /* NULL for a row from --instance, which overrides the tables */
    bool used;
} pace_price;

/* Start it zeroed, and free it also after a failure. */
typedef struct pace_prices {
    pace_pool pool;
    pace_price *rows;
    int64_t row_count, row_capacity;
    pace_index stated;    /* for each system and size, a pace_price with all that its rows state */
    pace_index by_system; /* the rows, from pace_prices_apply on */
    bool uncounted;       /* some result has a per-chip price but no chip count */
    pace_offers offers;
    const char *tables, *catalogs; /* the files' names as a list; NULL if there are none */
} pace_prices;

/* Reads each file as a price table or a cloud's catalog. The lists end with NULL, and `regions` may
 * be NULL. Only the monitor and the decimal mark of `options` are used. */
pace_status pace_prices_read(pace_prices *prices, const char *const *paths,
                             const pace_compare_options *options, const char *const *regions,
                             pace_error *error);

/* Adds "SYSTEM=TYPE". */
pace_status pace_prices_map_instance(pace_prices *prices, const char *mapping, pace_error *error);

void pace_prices_free(pace_prices *prices);

/* What a row is looked up by. `submitter` and `chip` may be NULL. */
typedef struct pace_system_key {
    const char *name, *submitter, *chip;
    double chips; /* occupied */
} pace_system_key;

/* Finds the row that states `amount` and matches the system most specifically; NULL if there is
 * none. Call pace_prices_apply first. */
const pace_price *pace_prices_find(const pace_prices *prices, pace_system_key system,
                                   pace_amount amount);

/* The same for the hourly price of the whole system, which is stored in `*rate`. */
const pace_price *pace_prices_rate(const pace_prices *prices, pace_system_key system, bool spot,
                                   double *rate);

/* Sets system.dollars_per_hour and dollars in each record that a table has a price for, in place
 * of the record's own. Rows that no record has use for get a note. */
pace_status pace_prices_apply(pace_prices *prices, pace_collection *collection, pace_error *error);

#endif

#include "cost/catalog.h"

#include "cost/chips.h"

#include <math.h>
#include <strings.h>

/* GCP's catalog gives this price to a TPU slice of any size whose real one it lacks. */
static const double placeholder_price = 700;

typedef struct catalog_columns {
    int64_t instance, accelerator, count, price, spot, region, zone, date; /* -1 where absent */
    int64_t vcpus, memory, gpu_info, processor, current;
    int64_t vcpu_info, memory_info; /* the older AWS file's, which hold Python dictionaries */
} catalog_columns;

/* Headers are written as one word, such as MemoryGiB, so only their letters count. */
static int64_t column_of(const pace_table *table, const char *names) {
    for (int64_t column = 0; column < table->column_count; column++) {
        const pace_excerpt name = pace_normalised_name(table->names[column]);
        if (*name.text && pace_cell_is_one_of(pace_cell_of(name.text), names))
            return column;
    }
    return -1;
}

static catalog_columns find_columns(const pace_table *table) {
    return (catalog_columns){
        .instance = column_of(table, "instancetype"),
        .accelerator = column_of(table, "acceleratorname gpuname"),
        .count = column_of(table, "acceleratorcount gpucount"),
        .price = column_of(table, "price priceperhour"),
        .spot = column_of(table, "spotprice"),
        .region = column_of(table, "region"),
        .zone = column_of(table, "availabilityzone"),
        .date = column_of(table, "date"),
        .vcpus = column_of(table, "vcpus"),
        .memory = column_of(table, "memorygib"),
        .gpu_info = column_of(table, "gpuinfo"),
        .processor = column_of(table, "arch processorinfo"),
        .current = column_of(table, "currentgeneration"),
        .vcpu_info = column_of(table, "vcpuinfo"),
        .memory_info = column_of(table, "memoryinfo"),
    };
}

bool pace_table_is_catalog(const pace_table *table) {
    const catalog_columns columns = find_columns(table);
    return columns.instance >= 0 && (columns.accelerator >= 0 || columns.vcpus >= 0) &&
           column_of(table, "system systemname") < 0;
}

pace_status pace_price_amount(double *amount, pace_table *table, int64_t column,
                              pace_error *error) {
    *amount = NAN;
    if (column >= 0)
        PACE_TRY(pace_table_dollars(table, column, amount, error));
    if (*amount < 0)
        return PACE_BAD_CELL(table, column, error, "is negative; leave it blank if it is unknown");
    if (*amount > 1e12 || (*amount > 0 && *amount < 1e-12))
        return PACE_BAD_CELL(table, column, error, "is out of range");
    *amount = *amount > 0 ? *amount : NAN;
    return PACE_OK;
}

const char *pace_price_text(pace_pool *pool, const pace_table *table, int64_t column,
                            const char *fallback) {
    if (column < 0 || pace_cell_is_missing(table->cells[column]))
        return fallback;
    char *text = strndup(table->cells[column].text, (size_t)table->cells[column].length);
    if (text)
        pace_text_make_printable(text);
    return pace_pool_keep(pool, text);
}

/* What follows `key` in a cell; NULL if that is not there. */
static const char *after(const pace_table *table, int64_t column, const char *key) {
    const char *found = column < 0 ? NULL
                                   : memmem(table->cells[column].text,
                                            (size_t)table->cells[column].length, key, strlen(key));
    return found ? found + strlen(key) : NULL;
}

/* The first whole number under `key` in a dictionary. */
static double entry_of(const pace_table *table, int64_t column, const char *key) {
    const char *at = after(table, column, key);
    if (!at)
        return NAN;
    const char *end = table->cells[column].text + table->cells[column].length;
    while (at < end && strchr("'\": ", *at))
        at++;
    double number = 0;
    for (; at < end && pace_is_digit(*at); at++)
        number = 10 * number + (*at - '0');
    return number > 0 && number < 1e12 ? number : NAN;
}

/* "us" and "us-east1" both hold "us-east1-b", but "us-east1" does not hold "us-east10". */
static bool holds(pace_cell region, const char *place) {
    return region.length > 0 && strncasecmp(place, region.text, (size_t)region.length) == 0 &&
           (place[region.length] == '\0' || place[region.length] == '-');
}

static bool is_wanted(const char *const *regions, const char *region, const char *zone) {
    if (!regions || !*regions)
        return true;
    for (; *regions; regions++) {
        for (const char *list = *regions; *list; list += *list == ',') {
            const pace_cell item = {list, (int64_t)strcspn(list, ",")};
            if (holds(pace_cell_trim(item), region) || holds(pace_cell_trim(item), zone))
                return true;
            list += item.length;
        }
    }
    return false;
}

static pace_status read_sizes(pace_offer *offer, pace_table *table, const catalog_columns *columns,
                              pace_error *error) {
    double gib = NAN;
    PACE_TRY(pace_price_amount(&offer->chips, table, columns->count, error));
    PACE_TRY(pace_price_amount(&offer->vcpus, table, columns->vcpus, error));
    PACE_TRY(pace_price_amount(&gib, table, columns->memory, error));
    if (*offer->accelerator && isnan(offer->chips))
        return PACE_BAD_CELL(table, columns->accelerator, error, "has no AcceleratorCount");
    offer->chips = *offer->accelerator ? offer->chips : 0;
    offer->vcpus = fmax(offer->vcpus, entry_of(table, columns->vcpu_info, "DefaultVCpus"));
    offer->host_bytes = PACE_GIB * fmax(gib, entry_of(table, columns->memory_info, "MiB") / 1024);
    /* The first size is one accelerator's. The total beside it is not always a total. */
    offer->chip_bytes = PACE_GIB * entry_of(table, columns->gpu_info, "SizeInMiB") / 1024;
    if (isnan(offer->chip_bytes))
        offer->chip_bytes = PACE_GIB * pace_chip_gib(offer->accelerator);
    return PACE_OK;
}

/* Fills in what only the instance type's name reveals. */
static void recognise(pace_offer *offer) {
    const pace_cell name = pace_cell_of(offer->instance);
    const pace_cell family = {name.text, (int64_t)strcspn(name.text, ".-_")};
    offer->arm |= pace_cell_is_one_of(family, "t2a c4a n4a");
    offer->shared_cores =
        pace_cell_is_one_of(family, "t1 t2 t3 t3a t4g") ||
        pace_cell_is_one_of(name, "e2-micro e2-small e2-medium f1-micro g1-small");
    const bool lambda =
        pace_cell_is_one_of(family, "gpu cpu") || strcasestr(offer->origin.source, "lambda");
    offer->billing = (pace_billing){.minimum = 60, .step = lambda ? 60 : 1};

    const double slice = *offer->instance ? NAN : pace_slice_chips(offer->accelerator);
    if (isnan(slice))
        return;
    offer->kind = PACE_SLICE;
    offer->instance = offer->accelerator;
    offer->chips *= slice;
    for (int spot = 0; spot < 2; spot++)
        if (offer->dollars[spot] == placeholder_price)
            offer->dollars[spot] = NAN;
}

static pace_status read_rows(pace_list *rows, pace_table *table, pace_origin file,
                             const char *const *regions, pace_pool *pool, pace_error *error) {
    const catalog_columns columns = find_columns(table);
    if (columns.price < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is a catalog without a column \"Price\"",
                         table->name);
    for (;;) {
        PACE_TRY(pace_table_next(table, error));
        if (!table->cells)
            return PACE_OK;
        const char *region = pace_price_text(pool, table, columns.region, "");
        pace_offer offer = {.instance = pace_price_text(pool, table, columns.instance, ""),
                            .accelerator = pace_price_text(pool, table, columns.accelerator, ""),
                            .arm = after(table, columns.processor, "arm64") != NULL,
                            .superseded = after(table, columns.current, "False") != NULL,
                            .origin = {file.source,
                                       pace_price_text(pool, table, columns.date, file.date),
                                       pace_price_text(pool, table, columns.zone, region)}};
        if (pool->exhausted)
            return PACE_OUT_OF_MEMORY(error);
        if (!*offer.instance && !*offer.accelerator)
            return PACE_BAD_CELL(table, columns.instance, error,
                                 "names no instance type, and the row has no accelerator");
        PACE_TRY(pace_price_amount(&offer.dollars[0], table, columns.price, error));
        PACE_TRY(pace_price_amount(&offer.dollars[1], table, columns.spot, error));
        PACE_TRY(read_sizes(&offer, table, &columns, error));
        recognise(&offer);
        if (is_wanted(regions, region, offer.origin.region))
            pace_list_add(pool, rows, pace_pool_copy(pool, &offer, sizeof offer));
    }
}

/* "n1-highmem-8+V100:1" and "V100:8" are found by their first part. */
static pace_excerpt name_key(const char *name) {
    return pace_normalised_name((pace_cell){name, (int64_t)strcspn(name, "+:")});
}

pace_status pace_catalog_read(pace_offers *offers, pace_table *table, pace_origin file,
                              const char *const *regions, pace_pool *pool, pace_error *error) {
    pace_list rows = {0};
    PACE_TRY(read_rows(&rows, table, file, regions, pool, error));
    const pace_list joined = pool->exhausted ? (pace_list){0} : pace_gcp_join(pool, rows);
    for (int64_t i = 0; i < joined.count && !pool->exhausted; i++) {
        const pace_offer *offer = joined.items[i];
        const char *const names[] = {offer->instance, offer->accelerator};
        pace_list_add(pool, &offers->all, offer);
        for (int j = 0; j < (*offer->accelerator ? 2 : 1); j++)
            pace_index_add(pool, &offers->by_name,
                           pace_pool_format(pool, "%s", name_key(names[j]).text), offer);
    }
    return pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_list pace_offers_named(const pace_offers *offers, const char *type) {
    return pace_index_find(&offers->by_name, name_key(type).text);
}

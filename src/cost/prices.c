#include "cost/prices.h"

#include "base/monitor.h"
#include "io/table/table.h"
#include "runs/record.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef struct price_columns {
    int64_t system, chips, whole, each; /* -1 where absent */
} price_columns;

static pace_status find_columns(price_columns *columns, const pace_table *table,
                                pace_error *error) {
    *columns = (price_columns){
        .system = pace_table_match(table, "system system_name machine server instance name chip"),
        .chips = pace_table_match(table, "chips gpus accelerators"),
        .whole = pace_table_match(table, PACE_PRICE_HEADERS),
        .each = pace_table_match(table, "dollars_per_chip_hour dollars_per_gpu_hour"),
    };
    if (!table->has_header && table->column_count == 2)
        *columns = (price_columns){.system = 0, .chips = -1, .whole = 1, .each = -1};
    if (columns->system < 0 || (columns->whole < 0 && columns->each < 0))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is no table of prices: it has no column \"%s\"", table->name,
                         columns->system < 0 ? "system" : "dollars_per_hour");
    return PACE_OK;
}

/* A blank or a zero is unknown, never free. */
static pace_status read_amount(double *amount, pace_table *table, int64_t column,
                               pace_error *error) {
    *amount = NAN;
    if (column >= 0)
        PACE_TRY(pace_table_dollars(table, column, amount, error));
    if (*amount < 0 || *amount > 1e12)
        return PACE_BAD_CELL(table, column, error, "is out of range");
    *amount = *amount > 0 ? *amount : NAN;
    return PACE_OK;
}

static pace_status add_price(json_t *prices, pace_table *table, price_columns columns,
                             pace_error *error) {
    double chips = NAN, whole = NAN, each = NAN;
    PACE_TRY(read_amount(&chips, table, columns.chips, error));
    PACE_TRY(read_amount(&whole, table, columns.whole, error));
    PACE_TRY(read_amount(&each, table, columns.each, error));
    if (table->cells[columns.system].length == 0)
        return PACE_BAD_CELL(table, columns.system, error, "names no system");
    json_t *price = json_pack(
        "{so so so so}", "system", pace_json_cell(table->cells[columns.system]), "chips",
        pace_json_number(chips), "whole", pace_json_number(whole), "each", pace_json_number(each));
    for (size_t i = 0; price && i < json_array_size(prices); i++) {
        const json_t *earlier = json_array_get(prices, i);
        if (json_equal(json_object_get(earlier, "system"), json_object_get(price, "system")) &&
            json_equal(json_object_get(earlier, "chips"), json_object_get(price, "chips")) &&
            !json_equal(earlier, price)) {
            json_decref(price);
            return PACE_BAD_CELL(table, columns.system, error,
                                 "has another price in an earlier row");
        }
    }
    return json_array_append_new(prices, price) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static pace_status read_prices(json_t *prices, pace_table *table, pace_error *error) {
    price_columns columns;
    PACE_TRY(find_columns(&columns, table, error));
    for (;;) {
        PACE_TRY(pace_table_next(table, error));
        if (!table->cells)
            return PACE_OK;
        PACE_TRY(add_price(prices, table, columns, error));
    }
}

static double chips_occupied(const json_t *record) {
    return fmax(pace_json_number_at(record, "system.chips"),
                pace_json_number_at(record, "system.chips_occupied"));
}

/* 0 if the price is not this record's; the more exactly it names it, the higher. */
static int closeness(const json_t *price, const json_t *record) {
    const char *name = pace_json_text_at(price, "system");
    const char *system = pace_json_text_at(record, "system.name");
    const char *submitter = pace_json_text_at(record, "system.submitter");
    const char *chip = pace_json_text_at(record, "system.chip");
    const double chips = pace_json_number_at(price, "chips");
    const bool sized = !isnan(chips), per_chip = !isnan(pace_json_number_at(price, "each"));
    if (sized && chips != chips_occupied(record))
        return 0;
    if (pace_is_full_name(name, submitter, system))
        return 8 + sized;
    if (strcasecmp(name, system) == 0)
        return (strcmp(name, system) == 0 ? 6 : 4) + sized;
    return chip && strcasecmp(name, chip) == 0 && (sized || per_chip) ? 2 + sized : 0;
}

static pace_status price_record(json_t *record, json_t *prices, pace_error *error) {
    json_t *best = NULL;
    int closest = 0;
    for (size_t i = 0; i < json_array_size(prices); i++) {
        const int close = closeness(json_array_get(prices, i), record);
        if (close > 0 && json_object_set_new(json_array_get(prices, i), "used", json_true()))
            return PACE_OUT_OF_MEMORY(error);
        best = close > closest ? json_array_get(prices, i) : best;
        closest = close > closest ? close : closest;
    }
    double rate = pace_json_number_at(best, "whole");
    if (isnan(rate))
        rate = pace_json_number_at(best, "each") * chips_occupied(record);
    if (!(rate > 0))
        return PACE_OK;
    /* MLPerf's logs do not hold the time from start to exit. Copies that ran together share the
     * time until the last ended. */
    double seconds = fmax(pace_json_number_at(record, "seconds.total"),
                          pace_json_number_at(record, "jobs.seconds"));
    seconds = isnan(seconds) ? pace_json_number_at(record, "seconds.to_target") : seconds;
    const double copies = fmax(1, pace_json_number_at(record, "settings.jobs"));
    if (json_object_set_new(json_object_get(record, "system"), "dollars_per_hour",
                            json_real(rate)) ||
        json_object_set_new(record, "dollars", pace_json_measured(rate * seconds / 3600 / copies)))
        return PACE_OUT_OF_MEMORY(error);
    return PACE_OK;
}

static void tell_unused(const json_t *prices, const char *path, const pace_monitor *monitor) {
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(prices); i++) {
        const json_t *price = json_array_get(prices, i);
        if (!json_object_get(price, "used") && count++ == 0)
            first = pace_json_text_at(price, "system");
    }
    if (count > 0)
        pace_note(monitor, "%s: no result is of \"%s\"%s", path, first,
                  count > 1 ? ", nor of some other systems there" : "");
}

pace_status pace_prices_apply(pace_collection *collection, const char *path, pace_error *error) {
    pace_table_options options = {.monitor = collection->monitor};
    PACE_TRY(pace_decimal_mark_named(&options.decimal_mark, collection->timings->decimal, error));
    pace_table *table = NULL;
    json_t *prices = json_array();
    pace_status status =
        prices ? pace_table_open(&table, path, &options, error) : PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK)
        status = read_prices(prices, table, error);
    for (size_t i = 0; status == PACE_OK && i < json_array_size(collection->records); i++)
        status = price_record(json_array_get(collection->records, i), prices, error);
    if (status == PACE_OK)
        tell_unused(prices, table->name, collection->monitor);
    pace_table_free(table);
    json_decref(prices);
    return status;
}

/* Loads an event log: reads its rows once, then orders, numbers, splits and encodes them. */
#include "base/memory.h"
#include "base/monitor.h"
#include "models/tgn/events/loader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const double default_fraction = 0.15;

static pace_status check_options(pace_events_options *options, pace_error *error) {
    if (options->val_fraction == 0)
        options->val_fraction = default_fraction;
    if (options->test_fraction == 0)
        options->test_fraction = default_fraction;
    if (!(options->val_fraction > 0 && options->test_fraction > 0 &&
          options->val_fraction + options->test_fraction < 1))
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "--val-fraction and --test-fraction must be above 0, and together below 1");
    if (options->bipartite && options->shared_ids)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "set --bipartite or --shared-ids, not both");
    if (options->decimal && !pace_cell_is_one_of(pace_cell_of(options->decimal), "point comma"))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--decimal is point or comma, not \"%s\"",
                         options->decimal);
    return PACE_OK;
}

/* A data frame writes the id 12 as "12.0" or "1.2e+01" once its column has held a blank, and may do
 * so in one column and not in the other. `spare` holds the result where the cell cannot. */
static pace_cell whole_number_id(pace_cell id, pace_label *spare) {
    int64_t digits = 0;
    while (digits < id.length && pace_is_digit(id.text[digits]))
        digits++;
    if (digits == 0 || digits == id.length)
        return id;
    const pace_cell rest = {id.text + digits, id.length - digits};
    if (pace_cell_is_one_of(rest, ".0 .00 ,0 ,00"))
        return (pace_cell){id.text, digits};
    pace_decimal number;
    if (!memchr(rest.text, '+', (size_t)rest.length) || !pace_decimal_parse(id, '.', &number))
        return id;
    const double value = pace_decimal_value(&number, id);
    if (value >= 0x1p53 || value != (double)(int64_t)value)
        return id;
    snprintf(spare->text, sizeof spare->text, "%" PRId64, (int64_t)value);
    return pace_cell_of(spare->text);
}

static pace_status read_id(pace_loader *loader, int64_t column, uint32_t *node, pace_error *error) {
    const pace_table *table = loader->table;
    const pace_cell id = table->cells[column];
    if (id.length == 0)
        return PACE_BAD_CELL(table, column, error, "is blank, and every event needs both ids");
    pace_label spare;
    const int64_t known = loader->ids.count;
    PACE_TRY(pace_interner_add(&loader->ids, whole_number_id(id, &spare), node, error));
    if (*node == PACE_NOT_INTERNED)
        return PACE_BAD_CELL(table, column, error, "is one id more than the limit of %s",
                             pace_grouped(loader->ids.limit).text);
    if (*node == known && !pace_is_digit(id.text[0]) && pace_cell_is_missing(id))
        pace_note(loader->monitor, "%s:%" PRId64 ": %s is taken as the id of a node", table->name,
                  table->line, pace_cell_quote(id).text);
    return PACE_OK;
}

static pace_status read_event(pace_loader *loader, pace_error *error) {
    pace_events *events = loader->events;
    pace_interner_prefetch(&loader->ids, loader->table->cells[loader->source]);
    pace_interner_prefetch(&loader->ids, loader->table->cells[loader->destination]);
    if (events->count == loader->list_capacity)
        PACE_TRY(pace_reserve(&events->list, &loader->list_capacity, events->count + 1,
                              sizeof(pace_event), "the events", error));
    pace_event *event = &events->list[events->count];
    PACE_TRY(pace_times_read(loader, &event->time, error));
    if (loader->raw_width > 0)
        PACE_TRY(pace_features_read(loader, error));
    PACE_TRY(read_id(loader, loader->source, &event->source, error));
    PACE_TRY(read_id(loader, loader->destination, &event->destination, error));
    events->count++;
    return PACE_OK;
}

static pace_status read_rows(pace_loader *loader, pace_error *error) {
    loader->ids.limit = INT32_MAX; /* so that two nodes an id still fit 32 bits */
    PACE_TRY(pace_times_begin(loader, error));
    PACE_TRY(pace_features_begin(loader, error));
    for (;;) {
        PACE_TRY(pace_table_next(loader->table, error));
        if (!loader->table->cells)
            return pace_times_end(loader, error);
        PACE_TRY(read_event(loader, error));
    }
}

/* Replaces the numbers of ids, which follow the file's order, by numbers of nodes in time order. */
static pace_status number_nodes(pace_events *events, int64_t id_count, pace_error *error) {
    const int64_t destinations_from = events->bipartite ? id_count : 0;
    uint32_t *numbers = /* from 1, so that 0 is an id not seen yet */
        pace_allocate(destinations_from + id_count, sizeof *numbers, "the nodes", error);
    if (!numbers)
        return PACE_ERROR_MEMORY;
    uint32_t count = 0;
    for (pace_event *event = events->list; event < events->list + events->count; event++) {
        uint32_t *source = &numbers[event->source];
        uint32_t *destination = &numbers[destinations_from + event->destination];
        if (!*source)
            *source = ++count;
        if (!*destination)
            *destination = ++count;
        event->source = *source - 1;
        event->destination = *destination - 1;
    }
    events->node_count = count;
    free(numbers);
    return PACE_OK;
}

static pace_status list_destinations(pace_loader *loader, pace_error *error) {
    pace_events *events = loader->events;
    uint32_t *list = pace_allocate(events->node_count, sizeof *list, "the nodes", error);
    if (!list)
        return PACE_ERROR_MEMORY;
    events->destinations = list;
    for (int64_t i = 0; i < events->count; i++)
        list[events->list[i].destination] = 1;
    for (int64_t node = 0; node < events->node_count; node++)
        if (list[node])
            list[events->destination_count++] = (uint32_t)node;
    if (events->destination_count > 1)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s has only one %s, so there is nothing to predict; if column %s is not the "
                     "destination, name that with --dst",
                     loader->table->name, events->node_count == 1 ? "node" : "destination",
                     pace_table_label(loader->table, loader->destination).text);
}

static pace_status load(pace_loader *loader, const char *path, pace_error *error) {
    PACE_TRY(check_options(&loader->options, error));
    pace_table_options table_options = {.monitor = loader->monitor};
    if (loader->options.decimal)
        table_options.decimal_mark = pace_lower(loader->options.decimal[0]) == 'p' ? '.' : ',';
    PACE_TRY(pace_table_open(&loader->table, path, &table_options, error));
    PACE_TRY(pace_roles_assign(loader, error));
    PACE_TRY(read_rows(loader, error));

    pace_events *events = loader->events;
    events->generated =
        strncmp(loader->table->comment, PACE_GENERATED_LABEL, strlen(PACE_GENERATED_LABEL)) == 0;
    snprintf(events->sha256, sizeof events->sha256, "%s", pace_table_sha256(loader->table));
    const int64_t id_count = loader->ids.count;
    pace_interner_free(&loader->ids); /* before sorting, to keep the peak low */

    PACE_TRY(pace_events_sort(loader, error));
    PACE_TRY(pace_events_split(loader, error));
    PACE_TRY(number_nodes(events, id_count, error));
    PACE_TRY(list_destinations(loader, error));
    PACE_TRY(pace_features_encode(loader, error));
    return pace_events_describe(loader, error);
}

static void free_loader(pace_loader *loader) {
    for (int64_t i = 0; i < loader->raw_width; i++) {
        pace_interner_free(&loader->features[i].values);
        free(loader->features[i].places);
    }
    free(loader->features);
    free(loader->columns);
    free(loader->times.swap_days);
    pace_interner_free(&loader->ids);
    pace_table_free(loader->table);
}

pace_status pace_events_load(pace_events **out, const char *path,
                             const pace_events_options *options, const pace_monitor *monitor,
                             pace_error *error) {
    *out = NULL;
    pace_loader loader = {.monitor = monitor};
    PACE_TRY(pace_options_copy(&loader.options, sizeof loader.options, options, error));
    if (!path)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "name the file of events");
    loader.events = pace_allocate(1, sizeof *loader.events, "the events", error);
    const pace_status status = loader.events ? load(&loader, path, error) : PACE_ERROR_MEMORY;
    free_loader(&loader);
    if (status == PACE_OK)
        *out = loader.events;
    else
        pace_events_free(loader.events);
    return status;
}

void pace_events_free(pace_events *events) {
    if (!events)
        return;
    free(events->list);
    free(events->destinations);
    free(events->features);
    json_decref(events->schema);
    free(events);
}

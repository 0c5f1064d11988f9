/* Loads an event log: reads its rows once, then orders, numbers, splits and encodes them. */
#include "base/memory.h"
#include "models/tgn/events/loader.h"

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
    return PACE_OK;
}

static pace_status read_event(pace_loader *loader, pace_error *error) {
    pace_events *events = loader->events;
    if (events->count == loader->list_capacity)
        PACE_TRY(pace_reserve(&events->list, &loader->list_capacity, events->count + 1,
                              sizeof(pace_event), "the events", error));
    pace_event *event = &events->list[events->count];
    PACE_TRY(pace_times_read(loader, &event->time, error));
    if (loader->raw_width > 0)
        PACE_TRY(pace_features_read(loader, error));
    PACE_TRY(pace_ids_read(loader, event, error));
    events->count++;
    return PACE_OK;
}

static pace_status read_rows(pace_loader *loader, pace_error *error) {
    PACE_TRY(pace_times_begin(loader, error));
    PACE_TRY(pace_features_begin(loader, error));
    for (;;) {
        PACE_TRY(pace_table_next(loader->table, error));
        if (!loader->table->cells)
            return pace_times_end(loader, error);
        PACE_TRY(read_event(loader, error));
    }
}

static pace_status load(pace_loader *loader, const char *path, pace_error *error) {
    PACE_TRY(check_options(&loader->options, error));
    pace_table_options table_options = {.monitor = loader->monitor};
    PACE_TRY(pace_decimal_mark_named(&table_options.decimal_mark, loader->options.decimal, error));
    PACE_TRY(pace_table_open(&loader->table, path, &table_options, error));
    PACE_TRY(pace_roles_assign(loader, error));
    PACE_TRY(read_rows(loader, error));

    pace_events *events = loader->events;
    events->generated =
        strncmp(loader->table->comment, PACE_GENERATED_LABEL, strlen(PACE_GENERATED_LABEL)) == 0;
    snprintf(events->sha256, sizeof events->sha256, "%s", pace_table_sha256(loader->table));

    PACE_TRY(pace_ids_end(loader, error));
    PACE_TRY(pace_events_sort(loader, error));
    PACE_TRY(pace_events_split(loader, error));
    PACE_TRY(pace_nodes_number(loader, error));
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

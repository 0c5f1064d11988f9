/* Loads an event log: reads its rows once, then orders, numbers, splits and encodes them. */
#include "base/memory.h"
#include "data/events/loader.h"

#include <stdio.h>
#include <stdlib.h>

static pace_status check_options(pace_events_options *options, pace_error *error) {
    if (options->val_fraction == 0)
        options->val_fraction = PACE_USUAL_FRACTION;
    if (options->test_fraction == 0)
        options->test_fraction = PACE_USUAL_FRACTION;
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
    if (events->count == loader->list_capacity) {
        PACE_TRY(PACE_STORE_RESERVE(events->list, events->count + 1,
                                    pace_events_room(events, "the events"), error));
        loader->list_capacity = pace_store_size(events->list) / (int64_t)sizeof(pace_event);
    }
    pace_event *event = &events->list[events->count];
    PACE_TRY(pace_times_read(loader, &event->time, error));
    if (loader->raw_width > 0)
        PACE_TRY(pace_features_read(loader, error));
    PACE_TRY(pace_ids_read(loader, event, error));
    if (loader->label >= 0)
        PACE_TRY(pace_labels_read(loader, error));
    events->count++;
    return PACE_OK;
}

static pace_status read_rows(pace_loader *loader, pace_error *error) {
    PACE_TRY(pace_times_begin(loader, error));
    PACE_TRY(pace_labels_begin(loader, error));
    if (loader->request.echo)
        PACE_TRY(pace_echo_begin(loader, error));
    for (;;) {
        PACE_TRY(pace_table_next(loader->table, error));
        if (!loader->table->cells)
            return pace_times_end(loader, error);
        if (!loader->table->is_blank)
            PACE_TRY(read_event(loader, error));
        if (loader->request.echo)
            PACE_TRY(pace_echo_read(loader, error));
    }
}

pace_status pace_loader_open(pace_loader *loader, pace_error *error) {
    const pace_events_request *request = &loader->request;
    loader->monitor = request->monitor;
    loader->follows_first_format = pace_schema_is_first(loader->schema);
    if (json_integer_value(json_object_get(loader->schema, "format")) > PACE_SCHEMA_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "a later release wrote how the run reads its columns; upgrade Paceline");
    loader->source = loader->destination = loader->time = loader->time_of_day = loader->label = -1;
    PACE_TRY(pace_options_copy(&loader->options, sizeof loader->options, request->options, error));
    PACE_TRY(check_options(&loader->options, error));
    if (!request->path)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "name the file of events");
    pace_table_options table_options = {.monitor = loader->monitor,
                                        .keeps_blank_rows = request->echo != NULL};
    PACE_TRY(pace_decimal_mark_named(&table_options.decimal_mark, loader->options.decimal, error));
    PACE_TRY(pace_table_open(&loader->table, request->path, &table_options, error));

    const pace_table *table = loader->table;
    loader->events = pace_allocate(1, sizeof *loader->events, "the events", error);
    loader->columns = pace_allocate(table->column_count, sizeof(pace_column), "the columns", error);
    if (!loader->events || !loader->columns)
        return PACE_ERROR_MEMORY;
    loader->events->folder = request->folder;
    for (int64_t i = 0; i < table->column_count; i++)
        loader->columns[i] = (pace_column){.hint = pace_hint_of(table->names[i]),
                                           .profile = pace_table_profile(table, i)};
    return PACE_OK;
}

void pace_loader_free(pace_loader *loader) {
    pace_features_free(loader->features, loader->raw_width);
    free(loader->columns);
    free(loader->times.swap_days);
    pace_interner_free(&loader->ids);
    pace_interner_free(&loader->sparse_numbers);
    pace_interner_free(&loader->label_values);
    pace_table_free(loader->table);
    pace_events_free(loader->events);
}

static pace_status load(pace_loader *loader, pace_error *error) {
    const json_t *schema = loader->schema = json_object_get(loader->request.config, "table");
    PACE_TRY(pace_loader_open(loader, error));
    PACE_TRY(schema ? pace_roles_follow(loader, schema, error) : pace_roles_assign(loader, error));
    PACE_TRY(schema ? pace_features_follow(loader, schema, error)
                    : pace_features_begin(loader, error));
    if (schema)
        PACE_TRY(pace_flags_check(loader, error));
    PACE_TRY(read_rows(loader, error));

    pace_events *events = loader->events;
    pace_store_trim(events->list, events->count * (int64_t)sizeof *events->list);
    events->generated =
        strncmp(loader->table->comment, PACE_GENERATED_LABEL, strlen(PACE_GENERATED_LABEL)) == 0;
    snprintf(events->sha256, sizeof events->sha256, "%s", pace_table_sha256(loader->table));
    events->train_end = events->val_end = events->count;

    PACE_TRY(pace_ids_end(loader, error));
    PACE_TRY(pace_events_sort(loader, error));
    if (!loader->request.is_unsplit)
        PACE_TRY(pace_events_split(loader, error));
    PACE_TRY(pace_nodes_number(loader, error));
    PACE_TRY(pace_features_encode(loader, error));
    PACE_TRY(pace_events_describe(loader, error));
    return pace_labels_end(loader, error);
}

pace_status pace_events_read(pace_events **out, const pace_events_request *request,
                             pace_error *error) {
    pace_loader loader = {.request = *request};
    const pace_status status = load(&loader, error);
    *out = status == PACE_OK ? loader.events : NULL;
    loader.events = *out ? NULL : loader.events;
    pace_loader_free(&loader);
    return status;
}

pace_status pace_events_load(pace_events **out, const char *path,
                             const pace_events_options *options, const pace_monitor *monitor,
                             pace_error *error) {
    return pace_events_read(out, &(pace_events_request){path, options, monitor}, error);
}

void pace_events_free(pace_events *events) {
    if (!events)
        return;
    void *const stores[] = {events->list,     events->rows,          events->destinations,
                            events->features, events->node_features, events->labels};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    pace_ids_free(&events->ids);
    json_decref(events->schema);
    json_decref(events->label_schema);
    json_decref(events->node_schema);
    free(events);
}

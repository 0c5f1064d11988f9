/* Loads an event log: reads its rows once, then orders, numbers, splits and encodes them. */
#include "base/memory.h"
#include "base/monitor.h"
#include "base/search.h"
#include "data/events/reader.h"
#include "io/json.h"

#include <paceline/train.h>

#include <stdio.h>
#include <stdlib.h>

static pace_status check_options(pace_events_options *options, pace_error *error) {
    double *const shares[] = {&options->val_fraction, &options->test_fraction};
    for (int i = 0; i < 2; i++)
        *shares[i] = *shares[i] == 0          ? PACE_USUAL_FRACTION
                     : *shares[i] == PACE_OFF ? 0
                                              : *shares[i];
    if (!(*shares[0] >= 0 && *shares[1] >= 0 && *shares[0] + *shares[1] < 1))
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "--val-fraction and --test-fraction must be 0 or above, and together below 1");
    if (options->bipartite && options->shared_ids)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "set --bipartite or --shared-ids, not both");
    return PACE_OK;
}

static pace_status keep(pace_passthrough *passthrough, pace_cell cell, pace_error *error) {
    PACE_TRY(pace_reserve(&passthrough->text, &passthrough->capacity,
                          passthrough->size + cell.length + 1, 1, "the rows' ids", error));
    if (cell.length > 0)
        memcpy(passthrough->text + passthrough->size, cell.text, (size_t)cell.length);
    passthrough->size += cell.length;
    passthrough->text[passthrough->size++] = '\0';
    return PACE_OK;
}

/* Predict copies these to its output: the row id, the source, the destination, the time and the
 * label. */
static pace_status choose_passthrough(pace_event_reader *reader, pace_error *error) {
    static const char *const unnamed[PACE_ROLE_EMPTY + 1] = {
        [PACE_ROLE_SOURCE] = "source", [PACE_ROLE_DESTINATION] = "destination",
        [PACE_ROLE_TIME] = "time",     [PACE_ROLE_TIME_OF_DAY] = "time_of_day",
        [PACE_ROLE_LABEL] = "label",   [PACE_ROLE_ROW_ID] = "id"};
    const pace_table *table = reader->table;
    pace_passthrough *passthrough = reader->request.passthrough;
    int64_t chosen[PACE_COUNT(unnamed)] = {0}; /* for each role, its column plus one */
    for (int64_t column = 0; column < table->column_count; column++) {
        int64_t *rival = &chosen[reader->roles.columns[column].role];
        if (!*rival || table->names[*rival - 1].length == 0)
            *rival = column + 1;
    }
    for (int64_t column = 0; column < table->column_count; column++) {
        const pace_role role = reader->roles.columns[column].role;
        if (!unnamed[role] || chosen[role] != column + 1)
            continue;
        const pace_cell name = table->names[column];
        passthrough->columns[passthrough->column_count++] = column;
        if (role == PACE_ROLE_ROW_ID && (name.length > 0 || !table->has_header))
            passthrough->id_place =
                passthrough->column_count; /* a data frame's index names no event */
        PACE_TRY(keep(passthrough, name.length > 0 ? name : pace_cell_of(unnamed[role]), error));
    }
    return PACE_OK;
}

static pace_status read_passthrough(pace_event_reader *reader, bool is_event, pace_error *error) {
    pace_passthrough *passthrough = reader->request.passthrough;
    for (int64_t i = 0; i < passthrough->column_count; i++)
        PACE_TRY(keep(passthrough,
                      is_event ? reader->table->cells[passthrough->columns[i]] : pace_cell_of(""),
                      error));
    passthrough->row_count++;
    return PACE_OK;
}

static pace_status read_event(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    if (events->count == reader->list_capacity) {
        PACE_TRY(PACE_STORE_RESERVE(events->list, events->count + 1,
                                    pace_events_room(events, "the events"), error));
        reader->list_capacity = pace_store_size(events->list) / (int64_t)sizeof(pace_event);
    }
    pace_event *event = &events->list[events->count];
    PACE_TRY(pace_times_read(reader, &event->time, error));
    if (reader->raw_width > 0)
        PACE_TRY(pace_features_read(reader, error));
    PACE_TRY(pace_ids_read(reader, event, error));
    if (reader->label >= 0)
        PACE_TRY(pace_labels_read(reader, error));
    events->count++;
    return PACE_OK;
}

static pace_status skip_row(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    PACE_TRY(PACE_STORE_RESERVE(reader->skips, events->skipped + 1,
                                pace_events_room(events, "the events"), error));
    reader->skips[events->skipped++] = events->count;
    return PACE_OK;
}

pace_status pace_skips_note(const pace_event_reader *reader, pace_error *error) {
    const pace_events *events = reader->events;
    if (events->count == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: every row lacks an id", reader->table->name);
    if (events->skipped > 0 && reader->options.skip_blank)
        pace_note(reader->monitor, "%s: left out %s of %s rows, which lack an id",
                  reader->table->name, pace_format_integer(events->skipped).text,
                  pace_format_integer(events->skipped + events->count).text);
    return PACE_OK;
}

/* So that scores.csv and messages give the rows of the file. */
static pace_status count_skips_in_rows(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    const bool is_in_order = !events->rows;
    PACE_TRY(PACE_STORE_RESERVE(events->rows, events->count, pace_events_room(events, "the events"),
                                error));
    for (int64_t i = 0; i < events->count; i++) {
        const int64_t place = is_in_order ? i : events->rows[i];
        events->rows[i] = place + pace_count_through(reader->skips, events->skipped, place);
    }
    return PACE_OK;
}

/* Most ids start with a digit, which spares them the call. */
static inline bool has_id(pace_event_reader *reader, int64_t column) {
    const pace_cell id = reader->table->cells[column];
    return (id.length > 0 && pace_is_digit(*id.text)) || !pace_row_lacks_id(reader, column);
}

static pace_status read_rows(pace_event_reader *reader, pace_error *error) {
    PACE_TRY(pace_times_begin(reader, error));
    PACE_TRY(pace_labels_begin(reader, error));
    pace_ids_begin(reader);
    if (reader->request.passthrough)
        PACE_TRY(choose_passthrough(reader, error));
    for (;;) {
        PACE_TRY(pace_table_next(reader->table, error));
        if (!reader->table->cells)
            break;
        const bool is_row = !reader->table->is_blank;
        const bool is_event =
            is_row && has_id(reader, reader->source) && has_id(reader, reader->destination);
        if (reader->roles.passed_end > 0)
            pace_roles_watch(&reader->roles);
        if (is_row)
            PACE_TRY(is_event ? read_event(reader, error) : skip_row(reader, error));
        if (reader->request.passthrough)
            PACE_TRY(read_passthrough(reader, is_event, error));
    }
    pace_ends_reconsider(reader);
    pace_roles_end_watch(&reader->roles);
    pace_times_end(reader);
    PACE_TRY(pace_skips_note(reader, error));
    return pace_features_end(reader, error);
}

pace_status pace_event_reader_open(pace_event_reader *reader, pace_error *error) {
    const pace_events_request *request = &reader->request;
    reader->monitor = request->monitor;
    reader->format = pace_schema_format(reader->schema);
    if (reader->format > PACE_SCHEMA_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "a later release wrote how the run reads its columns; upgrade Paceline");
    PACE_TRY(pace_options_copy(&reader->options, sizeof reader->options, request->options, error));
    PACE_TRY(check_options(&reader->options, error));
    reader->options.as_written |= json_is_true(json_object_get(reader->schema, "as_written"));
    if (!request->path)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "name the file of events");
    pace_table_options table_options = {.monitor = reader->monitor,
                                        .encoding = reader->options.encoding,
                                        .keeps_blank_rows = request->passthrough != NULL};
    PACE_TRY(pace_decimal_mark_named(&table_options.decimal_mark, reader->options.decimal, error));
    PACE_TRY(pace_table_open(&reader->table, request->path, &table_options, error));

    PACE_TRY(pace_events_create(&reader->events, NULL, request->folder, error));
    return pace_event_roles_open(reader, error);
}

void pace_event_reader_free(pace_event_reader *reader) {
    pace_features_free(reader->features, reader->raw_width);
    free(reader->roles.columns);
    free(reader->times.swap_days);
    pace_store_free(reader->skips);
    pace_interner_free(&reader->ids);
    pace_interner_free(&reader->label_values);
    pace_table_free(reader->table);
    pace_events_free(reader->events);
}

static pace_status assign_roles(pace_event_reader *reader, pace_error *error) {
    for (pace_role role = PACE_ROLE_SOURCE; role <= PACE_ROLE_TIME; role++)
        PACE_TRY(pace_roles_follow_flag(&reader->roles, role, error));
    PACE_TRY((reader->schema ? pace_roles_apply_schema : pace_event_roles_guess)(reader, error));
    const int64_t *of = reader->roles.of;
    reader->source = of[PACE_ROLE_SOURCE];
    reader->destination = of[PACE_ROLE_DESTINATION];
    reader->time = of[PACE_ROLE_TIME];
    reader->time_of_day = of[PACE_ROLE_TIME_OF_DAY];
    reader->label = of[PACE_ROLE_LABEL];
    return reader->schema ? pace_flags_check(reader, error) : PACE_OK;
}

/* All that may raise a question. */
static pace_status read_log(pace_event_reader *reader, pace_error *error) {
    PACE_TRY(assign_roles(reader, error));
    PACE_TRY(read_rows(reader, error));
    pace_store_trim(reader->events->list, reader->events->count * (int64_t)sizeof(pace_event));
    PACE_TRY(pace_events_sort(reader, error));
    return reader->schema ? PACE_OK : pace_kinds_decide(reader, error);
}

pace_status pace_events_read(pace_events **out, const pace_events_request *request,
                             pace_error *error) {
    *out = NULL;
    PACE_CLEANUP(pace_event_reader_free)
    pace_event_reader reader = {.request = *request,
                                .schema = json_object_get(request->config, "table")};
    PACE_TRY(pace_event_reader_open(&reader, error));
    PACE_TRY(
        pace_questions_end(&reader.roles.questions, reader.table, read_log(&reader, error), error));

    pace_events *events = reader.events;
    events->generated =
        strncmp(reader.table->comment, PACE_GENERATED_COMMENT, strlen(PACE_GENERATED_COMMENT)) == 0;
    snprintf(events->sha256, sizeof events->sha256, "%s", pace_table_sha256(reader.table));
    events->train_end = events->val_end = events->count;

    if (events->skipped > 0 && !request->passthrough)
        PACE_TRY(count_skips_in_rows(&reader, error));
    if (!reader.request.is_unsplit)
        PACE_TRY(pace_events_split(&reader, error));
    PACE_TRY(pace_nodes_number(&reader, error));
    PACE_TRY(pace_features_encode(&reader, error));
    PACE_TRY(pace_events_describe(&reader, error));
    PACE_TRY(pace_labels_end(&reader, error));
    *out = PACE_STEAL(reader.events);
    return PACE_OK;
}

pace_status pace_events_create(pace_events **out, const json_t *config, const char *folder,
                               pace_error *error) {
    pace_events *events = *out = pace_allocate(1, sizeof *events, "the events", error);
    if (!events)
        return PACE_ERROR_MEMORY;
    events->folder = folder;
    events->schema = json_incref(json_object_get(config, "table"));
    events->label_schema = json_incref(json_object_get(config, "label"));
    json_t *nodes = json_object_get(config, "nodes"); /* in a cache, this is their count */
    events->node_schema = json_is_object(nodes) ? json_incref(nodes) : NULL;
    events->bipartite = json_is_true(json_object_get(events->schema, "bipartite"));
    events->seconds_per_tick = pace_json_number_at(events->schema, "seconds_per_tick");
    const int64_t own = json_integer_value(pace_json_at(config, "table.feature_count"));
    const int64_t of_nodes = json_integer_value(pace_json_at(config, "nodes.feature_count"));
    if (own < 0 || own > INT32_MAX || of_nodes < 0 || of_nodes >= INT32_MAX)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the run's config.json is damaged: it miscounts the features");
    events->feature_count = own;
    events->node_feature_count = events->node_schema ? 1 + of_nodes : 0;
    return PACE_OK;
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

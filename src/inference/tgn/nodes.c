/* The nodes to recommend for or to embed: from a list, from a table, or all that there are. */
#include "base/monitor.h"
#include "data/events/clock.h"
#include "data/events/schema.h"
#include "inference/tgn/table.h"

#include <stdlib.h>

static pace_status append(pace_node_queries *queries, pace_node_query node, pace_cell id,
                          pace_error *error) {
    PACE_TRY(pace_reserve(&queries->nodes, &queries->capacity, queries->count + 1, sizeof node,
                          "the nodes", error));
    PACE_TRY(pace_reserve(&queries->ids, &queries->ids_capacity, queries->ids_size + id.length + 1,
                          1, "the nodes", error));
    node.id = queries->ids_size;
    *(char *)mempcpy(queries->ids + node.id, id.text, (size_t)id.length) = '\0';
    queries->ids_size += id.length + 1;
    queries->nodes[queries->count++] = node;
    return PACE_OK;
}

static pace_status add(pace_node_queries *queries, pace_events *events, pace_cell id,
                       pace_node_kind kind, int64_t time, pace_error *error) {
    pace_node_query node = {.is_second_kind = events->bipartite && kind == PACE_NODE_DESTINATION,
                            .time = time};
    uint32_t other = PACE_NO_NODE;
    PACE_TRY(pace_ids_find(&events->ids, (pace_id){id, node.is_second_kind}, &node.node, error));
    if (events->bipartite && kind == PACE_NODE_ANY)
        PACE_TRY(pace_ids_find(&events->ids, (pace_id){id, true}, &other, error));
    if (other == PACE_NO_NODE)
        return append(queries, node, id, error);
    if (node.node != PACE_NO_NODE)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the id %s is both a source and a destination; give its kind (--kind)",
                         pace_cell_quote(id).text);
    return append(queries, (pace_node_query){other, true, time}, id, error);
}

static pace_status read_list(pace_node_queries *queries, pace_live *live,
                             const pace_live_request *request, int64_t time, pace_error *error) {
    for (size_t i = 0; i < request->node_count; i++) {
        const pace_cell id =
            pace_cell_trim(pace_cell_of(request->nodes[i] ? request->nodes[i] : ""));
        if (id.length == 0 || !pace_id_is_utf8(id))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "id number %zu is blank, or no UTF-8", i + 1);
        PACE_TRY(add(queries, live->state.events, id, request->kind, time, error));
    }
    return PACE_OK;
}

static bool is_header(const void *schema, pace_cell cell) {
    return pace_schema_hint(schema, cell) != PACE_HINT_NONE;
}

pace_prose pace_id_table_hints(const pace_live *live) {
    return (pace_prose){is_header, live->state.events->schema};
}

pace_status pace_id_table_next(pace_table *table, pace_error *error) {
    PACE_TRY(pace_table_next(table, error));
    if (table->cells && table->cells[0].length > 1 && strncmp(table->cells[0].text, "# ", 2) == 0)
        return PACE_BAD_CELL(table, 0, error, "seems a comment, which a list of ids cannot have");
    return PACE_OK;
}

typedef struct id_columns {
    int64_t id, time; /* the second may be -1 */
    pace_node_kind kind;
    pace_time_spelling spelling;
} id_columns;

/* The ids are in the first column that is headed as the wanted kind, or else as any kind. */
static pace_status find_columns(id_columns *found, pace_roles *roles, const json_t *schema,
                                pace_error *error) {
    static const unsigned sources = 1 << PACE_HINT_SOURCE,
                          destinations = 1 << PACE_HINT_DESTINATION, any = 1 << PACE_HINT_NODE;
    static const unsigned preferred[][2] = {[PACE_NODE_ANY] = {any, sources | destinations},
                                            [PACE_NODE_SOURCE] = {sources, any},
                                            [PACE_NODE_DESTINATION] = {destinations, any}};
    const pace_table *table = roles->table;
    for (int64_t i = 0; i < table->column_count; i++)
        roles->columns[i].hint = pace_schema_hint(schema, table->names[i]);
    PACE_TRY(pace_roles_follow_flag(roles, PACE_ROLE_SOURCE, error));
    PACE_TRY(pace_roles_follow_flag(roles, PACE_ROLE_TIME, error));
    found->id = roles->of[PACE_ROLE_SOURCE];
    for (int i = 0; i < 2 && found->id < 0; i++) {
        const pace_candidates ids =
            pace_roles_search(roles, (pace_column_search){preferred[found->kind][i]});
        found->id = ids.count > 0 ? ids.first[0] : -1;
    }
    if (found->id < 0 && (table->has_header || table->column_count > 1))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: no column is headed as that of the ids; name it with --src, or give "
                         "one id a line and nothing else",
                         table->name);
    found->id = pace_max(found->id, 0);
    const pace_hint hint = roles->columns[found->id].hint;
    if (found->kind == PACE_NODE_ANY && 1 << hint & (sources | destinations))
        found->kind = hint == PACE_HINT_SOURCE ? PACE_NODE_SOURCE : PACE_NODE_DESTINATION;
    const pace_candidates times = pace_roles_hinted(roles, PACE_HINT_TIME);
    found->time = roles->of[PACE_ROLE_TIME] < 0 && times.count > 0 ? times.first[0]
                                                                   : roles->of[PACE_ROLE_TIME];
    if (found->time >= 0 && !found->spelling.unit)
        found->spelling.unit = pace_schema_header_unit(schema, table->names[found->time]);
    return PACE_OK;
}

static pace_status read_rows(pace_node_queries *queries, pace_live *live, pace_table *table,
                             id_columns columns, int64_t time, pace_error *error) {
    const pace_history history = pace_state_history(&live->state, live->max_gap);
    for (;;) {
        PACE_TRY(pace_id_table_next(table, error));
        if (!table->cells)
            return PACE_OK;
        if (table->cells[columns.id].length == 0)
            return PACE_BAD_CELL(table, columns.id, error, "is blank, and should be an id");
        const char *fault =
            columns.time < 0 ? NULL
                             : pace_time_parse(&time, table->cells[columns.time], columns.spelling,
                                               live->state.clock, pace_state_is_unix(&live->state));
        if (fault || time < pace_live_now(live))
            return PACE_BAD_CELL(table, columns.time, error, "%s; correct it, or set --at",
                                 fault ? fault : "is older than the state");
        pace_gap_fault gap;
        if (columns.time >= 0 && pace_gap_check(&history, time, &gap))
            return PACE_BAD_CELL(table, columns.time, error, "%s", gap.text);
        PACE_TRY(
            add(queries, live->state.events, table->cells[columns.id], columns.kind, time, error));
    }
}

static pace_status read_table(pace_node_queries *queries, pace_live *live,
                              const pace_live_request *request, const pace_events_options *options,
                              id_columns columns, int64_t time, pace_error *error) {
    const json_t *schema = live->state.events->schema;
    const pace_prose prose = pace_id_table_hints(live);
    const pace_table_options form = {
        .prose = &prose, .encoding = options->encoding, .monitor = live->monitor};
    PACE_AUTO(pace_table) table = NULL;
    PACE_TRY(pace_table_open(&table, request->data, &form, error));
    pace_roles roles = {{[PACE_ROLE_SOURCE] = options->source, [PACE_ROLE_TIME] = options->time}};
    pace_status status = pace_roles_open(&roles, table, pace_event_hint, error);
    status = status ? status : find_columns(&columns, &roles, schema, error);
    free(roles.columns);
    PACE_TRY(status);
    columns.time = request->at ? -1 : columns.time;
    PACE_TRY(read_rows(queries, live, table, columns, time, error));
    int64_t strangers = 0;
    for (int64_t i = 0; i < queries->count; i++)
        strangers += queries->nodes[i].node == PACE_NO_NODE;
    pace_note(live->monitor, "ids: %s in column %s, of which %s new to the state; as of %s",
              pace_format_integer(queries->count).text, pace_column_name(table, columns.id).text,
              pace_format_integer(strangers).text,
              columns.time >= 0 ? "their rows' times"
                                : pace_time_format(time, live->state.clock).text);
    return PACE_OK;
}

static pace_status list_all(pace_node_queries *queries, const pace_live *live, pace_node_kind kind,
                            int64_t time, pace_error *error) {
    const pace_events *events = live->state.events;
    for (uint32_t node = 0; node < events->node_count; node++) {
        const pace_id id = pace_ids_at(&events->ids, node);
        if (!events->bipartite || kind == PACE_NODE_ANY ||
            id.is_second_kind == (kind == PACE_NODE_DESTINATION))
            PACE_TRY(
                append(queries, (pace_node_query){node, id.is_second_kind, time}, id.text, error));
    }
    return PACE_OK;
}

pace_status pace_live_draft_read_nodes(pace_live_draft *draft, pace_live *live, pace_error *error) {
    pace_node_queries *queries = &draft->queries;
    const pace_live_request *request = &draft->request;
    int64_t time = 0;
    if ((unsigned)request->kind > PACE_NODE_DESTINATION || (request->data && request->nodes))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give a known `kind`, and `data` or `nodes`");
    pace_events_options options;
    pace_time_spelling spelling;
    PACE_TRY(pace_options_copy(&options, sizeof options, request->events, error));
    PACE_TRY(pace_time_spelling_of(&spelling, &options, error));
    const pace_time_spelling of_flag = {spelling.unit, spelling.order, '.'};
    PACE_TRY(pace_live_parse_time(live, request->at, of_flag, &time, error));
    if (request->at)
        PACE_TRY(pace_live_check_time(live, time, pace_live_now(live), "the time", error));
    if (request->data)
        return read_table(queries, live, request, &options,
                          (id_columns){.kind = request->kind, spelling}, time, error);
    return request->nodes ? read_list(queries, live, request, time, error)
                          : list_all(queries, live, request->kind, time, error);
}

#include "inference/tgn/lists.h"

#include "base/monitor.h"
#include "data/events/schema.h"

#include <stdlib.h>

typedef struct list_reader {
    pace_lists *lists;
    pace_link_list *list;
    const char *name;
    uint64_t *links; /* the source in the upper half */
    int64_t count, capacity;
} list_reader;

pace_status pace_lists_node(pace_lists *lists, pace_id id, uint32_t *node, pace_error *error) {
    PACE_TRY(pace_ids_find(&lists->events->ids, id, node, error));
    if (*node != PACE_NO_NODE)
        return PACE_OK;
    PACE_TRY(pace_ids_add(&lists->strangers, id, NULL, node, error));
    *node += (uint32_t)lists->events->node_count;
    return PACE_OK;
}

pace_cell pace_lists_id(const pace_lists *lists, uint32_t node) {
    const int64_t stranger = node - lists->events->node_count;
    return stranger < 0 ? pace_ids_at(&lists->events->ids, node).text
                        : pace_ids_at(&lists->strangers, stranger).text;
}

int64_t pace_nodes_below(pace_node_list rising, uint32_t node) {
    int64_t low = 0;
    for (int64_t high = rising.count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (rising.nodes[middle] < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pace_node_list pace_link_list_of(const pace_link_list *list, uint32_t source) {
    if (!list->is_per_source)
        return (pace_node_list){list->destinations, list->count};
    const pace_node_list sources = {list->sources, list->count};
    const int64_t first = pace_nodes_below(sources, source);
    return (pace_node_list){list->destinations + first,
                            pace_nodes_below(sources, source + 1) - first};
}

static const char *fault_of(const list_reader *reader, pace_cell id) {
    if (id.length == 0 || !pace_id_is_utf8(id))
        return "is blank, or no UTF-8";
    return pace_id_fault(id, pace_schema_id_rules(reader->lists->events->schema));
}

/* `ids` are the source, which counts only in a list per source, and the destination. */
static pace_status add(list_reader *reader, const pace_cell ids[2], pace_error *error) {
    uint32_t nodes[2] = {0};
    for (int end = !reader->list->is_per_source; end < 2; end++)
        PACE_TRY(pace_lists_node(reader->lists,
                                 (pace_id){ids[end], end && reader->lists->events->bipartite},
                                 &nodes[end], error));
    PACE_TRY(pace_reserve(&reader->links, &reader->capacity, reader->count + 1,
                          sizeof *reader->links, "the list", error));
    reader->links[reader->count++] = (uint64_t)nodes[0] << 32 | nodes[1];
    return PACE_OK;
}

static pace_status read_arrays(list_reader *reader, const pace_live_list *given,
                               pace_error *error) {
    const char *const *const arrays[] = {given->sources, given->destinations};
    reader->list->is_per_source = given->sources != NULL;
    for (size_t i = 0; i < given->count; i++) {
        pace_cell ids[2];
        for (int end = !given->sources; end < 2; end++) {
            ids[end] = pace_cell_trim(pace_cell_of(arrays[end][i] ? arrays[end][i] : ""));
            const char *fault = fault_of(reader, ids[end]);
            if (fault)
                return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: id number %zu, %s, %s", reader->name,
                                 i + 1, pace_cell_quote(ids[end]).text, fault);
        }
        PACE_TRY(add(reader, ids, error));
    }
    return PACE_OK;
}

/* The column with the flag's name, or else the first that is headed as this end; or -1. A flag's
 * number counts the columns of the table of sources, and not these. */
static int64_t find_column(const pace_table *table, const json_t *schema, pace_hint hint,
                           const char *flag) {
    for (int64_t i = 0; flag && i < table->column_count; i++)
        if (pace_header_is_named(table->names[i], pace_cell_of(flag)))
            return i;
    for (int64_t i = 0; i < table->column_count; i++)
        if (pace_schema_hint(schema, table->names[i]) == hint)
            return i;
    return -1;
}

/* Several columns need both ends: an unknown header may be that of the sources. */
static pace_status find_columns(int64_t columns[2], const pace_table *table, const json_t *schema,
                                const pace_events_options *options, pace_error *error) {
    const bool is_per_source = table->column_count > 1;
    columns[0] = is_per_source ? find_column(table, schema, PACE_HINT_SOURCE, options->source) : -1;
    columns[1] = find_column(table, schema, PACE_HINT_DESTINATION, options->destination);
    if (table->has_header
            ? !is_per_source && pace_schema_hint(schema, table->names[0]) == PACE_HINT_NODE
            : table->column_count <= 2) {
        columns[1] = table->column_count - 1;
        columns[0] = columns[1] - 1;
    }
    if (columns[1] >= 0 && columns[0] != columns[1] && (columns[0] >= 0) == is_per_source)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: no column is headed as that of the %s; name it with %s, or give one "
                     "destination a line and nothing else",
                     table->name, columns[1] < 0 ? "destinations" : "sources",
                     columns[1] < 0 ? "--dst" : "--src");
}

static pace_status read_table(list_reader *reader, pace_table *table,
                              const pace_events_options *options, pace_error *error) {
    int64_t columns[2];
    PACE_TRY(find_columns(columns, table, reader->lists->events->schema, options, error));
    reader->list->is_per_source = columns[0] >= 0;
    for (;;) {
        pace_cell ids[2];
        PACE_TRY(pace_id_table_next(table, error));
        if (!table->cells)
            return PACE_OK;
        for (int end = columns[0] < 0; end < 2; end++) {
            const char *fault = fault_of(reader, ids[end] = table->cells[columns[end]]);
            if (fault)
                return PACE_BAD_CELL(table, columns[end], error, "%s", fault);
        }
        PACE_TRY(add(reader, ids, error));
    }
}

static pace_status order(const list_reader *reader, pace_error *error) {
    pace_link_list *list = reader->list;
    list->is_given = true;
    list->sources = pace_allocate(2 * reader->count + 1, sizeof *list->sources, "the list", error);
    if (!list->sources)
        return PACE_ERROR_MEMORY;
    list->destinations = list->sources + reader->count;
    if (reader->count > 0)
        qsort(reader->links, (size_t)reader->count, sizeof *reader->links, pace_compare_uint64);
    for (int64_t i = 0; i < reader->count; i++) {
        if (i > 0 && reader->links[i] == reader->links[i - 1])
            continue;
        list->sources[list->count] = (uint32_t)(reader->links[i] >> 32);
        list->destinations[list->count++] = (uint32_t)reader->links[i];
    }
    return PACE_OK;
}

static pace_status read_file(list_reader *reader, const pace_live *live, const char *path,
                             const pace_events_options *options, pace_error *error) {
    const pace_prose prose = pace_id_table_hints(live);
    const pace_table_options form = {
        .prose = &prose, .encoding = options->encoding, .monitor = live->monitor};
    PACE_AUTO(pace_table) table = NULL;
    PACE_TRY(pace_table_open(&table, path, &form, error));
    PACE_TRY(read_table(reader, table, options, error));
    int64_t strangers = 0;
    for (int64_t i = 0; i < reader->count; i++)
        strangers += (uint32_t)reader->links[i] >= reader->lists->events->node_count;
    pace_note(live->monitor, "%s: %s destinations for %s, of which %s new to the state",
              reader->name, pace_format_integer(reader->count).text,
              reader->list->is_per_source ? "their rows' sources" : "every source",
              pace_format_integer(strangers).text);
    return PACE_OK;
}

static pace_status read_list(list_reader reader, const pace_live *live, const pace_live_list *given,
                             const pace_events_options *options, pace_error *error) {
    pace_live_list own;
    if (!given)
        return PACE_OK;
    PACE_TRY(pace_options_copy(&own, sizeof own, given, error));
    if (own.count > 0 && (own.data || !own.destinations))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: give `data` or `destinations`", reader.name);
    pace_status status = own.data ? read_file(&reader, live, own.data, options, error)
                                  : read_arrays(&reader, &own, error);
    status = status ? status : order(&reader, error);
    free(reader.links);
    return status;
}

pace_status pace_lists_read(pace_lists *lists, pace_live *live, const pace_live_request *request,
                            pace_error *error) {
    pace_events_options options;
    lists->events = live->state.events;
    PACE_TRY(pace_options_copy(&options, sizeof options, request->events, error));
    PACE_TRY(read_list((list_reader){lists, &lists->candidates, "candidates"}, live,
                       request->candidates, &options, error));
    return read_list((list_reader){lists, &lists->excluded, "exclude"}, live, request->exclude,
                     &options, error);
}

void pace_lists_free(pace_lists *lists) {
    pace_ids_free(&lists->strangers);
    free(lists->candidates.sources);
    free(lists->excluded.sources);
}

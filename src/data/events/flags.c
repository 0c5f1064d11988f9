/* The flags about columns. Those of --features and --ignore name columns of the log and of its
 * table of nodes. Beside a run or a cache that has settled them, they must agree with it. */
#include "data/events/reader.h"
#include "io/json.h"

#include <math.h>
#include <stdlib.h>

pace_status pace_event_roles_open(pace_event_reader *reader, pace_error *error) {
    const pace_events_options *options = &reader->options;
    const char *list = options->features;
    reader->roles = (pace_roles){{
        [PACE_ROLE_SOURCE] = options->source,
        [PACE_ROLE_DESTINATION] = options->destination,
        [PACE_ROLE_TIME] = options->time,
        [PACE_ROLE_NUMBER] = list && !pace_cell_is_one_of(pace_cell_of(list), "none") ? list : NULL,
        [PACE_ROLE_LABEL] = options->label,
        [PACE_ROLE_IGNORED] = options->ignore,
    }};
    return pace_roles_open(&reader->roles, reader->table, pace_event_hint, error);
}

/* A number or a range of them always counts the log's columns. */
static bool is_number_or_range(pace_cell item) {
    return (int64_t)strspn(item.text, "0123456789-") >= item.length;
}

static bool is_in_table(const pace_table *table, pace_cell item) {
    for (int64_t i = 0; i < table->column_count; i++)
        if (pace_header_is_named(table->names[i], item))
            return true;
    return is_number_or_range(item);
}

static pace_cell without_prefix(pace_cell item) {
    const int64_t length = (int64_t)strlen(PACE_NODE_PREFIX);
    if (item.length <= length || memcmp(item.text, PACE_NODE_PREFIX, (size_t)length) != 0)
        return item;
    return (pace_cell){item.text + length, item.length - length};
}

static pace_status follow_list(pace_event_reader *reader, const json_t *log, pace_role role,
                               pace_error *error) {
    pace_roles *roles = &reader->roles;
    for (const char *list = roles->given[role]; list;) {
        const pace_cell item = pace_list_take(&list);
        const bool is_of_log =
            log ? is_number_or_range(item) || pace_schema_find_name(log, item) >= 0
                : !reader->request.has_node_table || is_in_table(roles->table, item);
        pace_range named = {0};
        if (is_of_log == !log &&
            pace_table_find_range(roles->table, log ? without_prefix(item) : item,
                                  pace_role_infos[role].flag, &named, error) != PACE_OK)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s%s", error ? error->message : "",
                             log ? "; nor has the log" : "");
        for (int64_t i = named.begin; i < named.end; i++)
            if (roles->columns[i].role != role)
                PACE_TRY(pace_roles_take(roles, role, i, error));
    }
    return PACE_OK;
}

pace_status pace_feature_flags_follow(pace_event_reader *reader, const json_t *log,
                                      pace_error *error) {
    PACE_TRY(follow_list(reader, log, PACE_ROLE_IGNORED, error));
    return follow_list(reader, log, PACE_ROLE_NUMBER, error);
}

static pace_status refuse(const pace_event_reader *reader, const char *flag, const char *fact,
                          const char *column, pace_error *error) {
    const bool is_run = reader->request.config;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "%s: %s %s%s, and that cannot change; leave the flag out, or %s", flag,
                     is_run ? "the run" : "the cache", fact, column,
                     is_run ? "train a new run" : "give the table itself");
}

/* Chooses an item's columns in the run's table of nodes; false if it names none there. */
static bool choose_in_nodes(const json_t *nodes, pace_cell item, bool *chosen) {
    const pace_cell name = without_prefix(item);
    int64_t first = pace_schema_find_name(nodes, name) + 1, last = first;
    if (is_number_or_range(name)) {
        char *end = NULL;
        first = strtoll(name.text, &end, 10);
        last = *end == '-' ? strtoll(end + 1, NULL, 10) : first;
    }
    if (first < 1 || last < first || last > pace_schema_width(nodes))
        return false;
    memset(chosen + first - 1, true, (size_t)(last - first + 1));
    return true;
}

/* `chosen` has a place for each of the file's columns, and then for each of the nodes'. */
static pace_status check_list(const pace_event_reader *reader, pace_role role, bool *chosen,
                              pace_error *error) {
    const pace_table *table = reader->table;
    const json_t *nodes = json_object_get(reader->request.config, "nodes");
    const char *flag = pace_role_infos[role].flag;
    const bool leaves_out = role == PACE_ROLE_IGNORED;
    int64_t end = table->column_count;
    for (const char *list = reader->roles.given[role]; list;) {
        const pace_cell item = pace_list_take(&list);
        const bool is_here = is_in_table(table, item);
        if (!is_here && leaves_out && pace_schema_find_name(reader->schema, item) >= 0)
            continue; /* left out of this file already */
        if (!is_here && !reader->request.config && reader->request.has_node_table)
            continue; /* a cache does not settle the table of nodes */
        pace_range named = {0};
        if (!is_here && choose_in_nodes(nodes, item, chosen + table->column_count))
            end = table->column_count + pace_schema_width(nodes);
        else
            PACE_TRY(pace_table_find_range(table, item, flag, &named, error));
        memset(chosen + named.begin, true, (size_t)(named.end - named.begin));
    }
    for (int64_t i = 0; i < end; i++) {
        const int64_t of_nodes = i - table->column_count;
        const pace_role own =
            of_nodes < 0 ? reader->roles.columns[i].role : pace_schema_role(nodes, of_nodes);
        const bool is_read =
            leaves_out ? own != PACE_ROLE_OPEN && own < PACE_ROLE_LABEL : pace_role_is_feature(own);
        if (leaves_out ? chosen[i] && is_read : chosen[i] != is_read)
            return refuse(reader, flag, is_read ? "reads column " : "does not read column ",
                          of_nodes < 0 ? pace_column_name(table, i).text
                                       : pace_cell_quote(pace_schema_name(nodes, of_nodes)).text,
                          error);
    }
    return PACE_OK;
}

pace_status pace_flags_check(const pace_event_reader *reader, pace_error *error) {
    const pace_events_options *options = &reader->options;
    const bool is_bipartite = json_is_true(json_object_get(reader->schema, "bipartite"));
    if (options->shared_ids && is_bipartite)
        return refuse(reader, "--shared-ids", "keeps sources and destinations apart", "", error);
    if (options->bipartite && !is_bipartite)
        return refuse(reader, "--bipartite", "has one node for an id in both columns", "", error);
    if (reader->request.skips_features || (!options->features && !options->ignore))
        return PACE_OK;
    const int64_t count = reader->table->column_count +
                          pace_schema_width(json_object_get(reader->request.config, "nodes"));
    PACE_AUTO_FREE bool *chosen = pace_allocate(2 * count, sizeof *chosen, "the columns", error);
    if (!chosen)
        return PACE_ERROR_MEMORY;
    PACE_TRY(check_list(reader, PACE_ROLE_IGNORED, chosen, error));
    return options->features ? check_list(reader, PACE_ROLE_NUMBER, chosen + count, error)
                             : PACE_OK;
}

static pace_status check_columns(const pace_event_reader *reader, const json_t *cache,
                                 pace_error *error) {
    const json_t *label = pace_json_at(cache, "label.column");
    static const pace_role named[] = {PACE_ROLE_SOURCE, PACE_ROLE_DESTINATION, PACE_ROLE_TIME,
                                      PACE_ROLE_LABEL};
    for (const pace_role *role = named; role < named + PACE_COUNT(named); role++) {
        const char *flag = pace_role_infos[*role].flag, *given = reader->roles.given[*role];
        const int64_t stored = *role != PACE_ROLE_LABEL
                                   ? pace_schema_find_role(reader->schema, *role)
                               : label ? json_integer_value(label)
                                       : -1;
        int64_t column = stored;
        if (given)
            PACE_TRY(pace_table_find(reader->table, given, flag, &column, error));
        if (column != stored)
            return refuse(reader, flag, "does not have that role for column ",
                          pace_column_name(reader->table, column).text, error);
    }
    return PACE_OK;
}

static bool is_other_share(double given, const json_t *cache, const char *key, bool must_be_usual) {
    const double stored = pace_json_number_at(cache, key);
    const double wanted = given == 0 && must_be_usual ? PACE_USUAL_FRACTION : given;
    return wanted != 0 && wanted != (isnan(stored) ? PACE_USUAL_FRACTION : stored);
}

static pace_status check_values(const pace_event_reader *reader, const json_t *cache,
                                pace_error *error) {
    const pace_events_options *options = &reader->options;
    const bool is_fixed = reader->request.needs_usual_split;
    pace_time_spelling given, stored;
    pace_clock_form form;
    const pace_events_options earlier = {.time_unit = pace_json_text_at(cache, "options.time_unit"),
                                         .decimal = pace_json_text_at(cache, "options.decimal")};
    PACE_TRY(pace_time_spelling_of(&given, options, error));
    PACE_TRY(pace_time_spelling_of(&stored, &earlier, error));
    PACE_TRY(pace_clock_form_of(&form, reader->schema, error));
    const char mark = (char)(stored.mark ? stored.mark : pace_schema_mark(reader->schema, -1));
    const bool is_other_val =
        is_other_share(options->val_fraction, cache, "options.val_fraction", is_fixed);
    if (is_other_val ||
        is_other_share(options->test_fraction, cache, "options.test_fraction", is_fixed))
        return refuse(reader,
                      is_fixed       ? "--protocol"
                      : is_other_val ? "--val-fraction"
                                     : "--test-fraction",
                      "has another split", "", error);
    if (given.unit && given.unit != form.unit && given.unit != stored.unit)
        return refuse(reader, "--time-unit", "has read its times as ",
                      form.unit ? form.unit->name : "dates", error);
    if (given.order && form.order && given.order != form.order)
        return refuse(reader, "--date-order", "has read its dates in the other order", "", error);
    if (given.mark && given.mark != mark && (mark || pace_schema_is_first(reader->schema)))
        return refuse(reader, "--decimal", "was not read with that mark", "", error);
    return PACE_OK;
}

static pace_status check_cache(pace_event_reader *reader, const json_t *cache, pace_error *error) {
    PACE_TRY(pace_event_roles_open(reader, error));
    for (int64_t i = 0; i < reader->table->column_count; i++)
        reader->roles.columns[i].role = pace_schema_role(reader->schema, i);
    PACE_TRY(check_columns(reader, cache, error));
    PACE_TRY(check_values(reader, cache, error));
    return pace_flags_check(reader, error);
}

/* The flags are looked up in a table that has the cache's headers and no rows. */
pace_status pace_flags_check_cache(const pace_events_request *request, const json_t *cache,
                                   pace_error *error) {
    const json_t *schema = json_object_get(cache, "table");
    pace_table table = {.name = request->path, .column_count = pace_schema_width(schema)};
    pace_event_reader reader = {.request = *request, .schema = schema, .table = &table};
    PACE_TRY(pace_options_copy(&reader.options, sizeof reader.options, request->options, error));
    pace_cell *names = pace_allocate(table.column_count, sizeof *names, "the columns", error);
    table.names = names;
    for (int64_t i = 0; names && i < table.column_count; i++) {
        names[i] = pace_schema_name(schema, i);
        table.has_header |= names[i].length > 0;
    }
    const pace_status status = names ? check_cache(&reader, cache, error) : PACE_ERROR_MEMORY;
    free(names);
    free(reader.roles.columns);
    return status;
}

#include "data/events/schema.h"

#include "io/json.h"
#include "io/table/table.h"

static const char *const role_keys[] = {
    [PACE_ROLE_SOURCE] = "source",
    [PACE_ROLE_DESTINATION] = "destination",
    [PACE_ROLE_TIME] = "time",
    [PACE_ROLE_TIME_OF_DAY] = "time_of_day",
    [PACE_ROLE_NUMBER] = "number",
    [PACE_ROLE_CATEGORY] = "category",
    [PACE_ROLE_LABEL] = "label",
    [PACE_ROLE_ROW_ID] = "row_id",
    [PACE_ROLE_BINARY] = "binary",
    [PACE_ROLE_IGNORED] = "ignored",
    [PACE_ROLE_CONSTANT] = "constant",
    [PACE_ROLE_FREE_TEXT] = "free_text",
    [PACE_ROLE_OTHER_DATE] = "other_date",
    [PACE_ROLE_EMPTY] = "empty",
};

const char *pace_role_key(pace_role role) {
    return role_keys[role];
}

bool pace_schema_is_first(const json_t *schema) {
    return json_integer_value(json_object_get(schema, "format")) == 1;
}

int64_t pace_schema_width(const json_t *schema) {
    return (int64_t)json_array_size(json_object_get(schema, "columns"));
}

const json_t *pace_schema_column(const json_t *schema, int64_t index) {
    return json_array_get(json_object_get(schema, "columns"), (size_t)index);
}

pace_role pace_schema_role(const json_t *schema, int64_t index) {
    const char *key = pace_json_text_at(pace_schema_column(schema, index), "role");
    for (size_t role = PACE_ROLE_SOURCE; key && role < PACE_COUNT(role_keys); role++)
        if (strcmp(role_keys[role], key) == 0)
            return (pace_role)role;
    return PACE_ROLE_OPEN;
}

pace_cell pace_schema_name(const json_t *schema, int64_t index) {
    const char *name = pace_json_text_at(pace_schema_column(schema, index), "name");
    return pace_cell_of(name ? name : "");
}

int64_t pace_schema_find_role(const json_t *schema, pace_role role) {
    for (int64_t i = 0; i < pace_schema_width(schema); i++)
        if (pace_schema_role(schema, i) == role)
            return i;
    return -1;
}

int64_t pace_schema_find_name(const json_t *schema, pace_cell name) {
    for (int exact = 1; exact >= 0 && name.length > 0; exact--)
        for (int64_t i = 0; i < pace_schema_width(schema); i++)
            if ((exact ? pace_cell_equals : pace_header_is_named)(pace_schema_name(schema, i),
                                                                  name))
                return i;
    return -1;
}

pace_cell pace_schema_header(const json_t *schema, pace_role role) {
    return pace_schema_name(schema, pace_schema_find_role(schema, role));
}

char pace_schema_mark(const json_t *schema, int64_t index) {
    const char *mark = pace_json_text_at(pace_schema_column(schema, index), "decimal");
    mark = mark ? mark : pace_json_text_at(schema, "decimal");
    return (char)(!mark ? 0 : *mark == 'c' ? ',' : '.');
}

bool pace_header_names(pace_cell header, const json_t *schema, pace_role role) {
    static const pace_hint usual[] = {[PACE_ROLE_SOURCE] = PACE_HINT_SOURCE,
                                      [PACE_ROLE_DESTINATION] = PACE_HINT_DESTINATION,
                                      [PACE_ROLE_TIME] = PACE_HINT_TIME};
    const pace_cell name = pace_schema_header(schema, role);
    const pace_hint hint = pace_hint_of(header);
    return (name.length > 0 && pace_header_is_named(header, name)) || hint == usual[role] ||
           (role == PACE_ROLE_TIME && pace_headers_share_time(header, name)) ||
           ((hint == PACE_HINT_USER || hint == PACE_HINT_ITEM) && hint == pace_hint_of(name));
}

const pace_time_unit *pace_schema_header_unit(const json_t *schema, pace_cell header) {
    const pace_time_unit *unit = pace_header_unit(header);
    const char *used = pace_json_text_at(schema, "time_unit");
    const bool was_overruled =
        unit == pace_header_unit(pace_schema_header(schema, PACE_ROLE_TIME)) &&
        unit != pace_time_unit_named(pace_cell_of(used ? used : ""));
    return was_overruled ? NULL : unit;
}

json_t *pace_schema_columns_json(const json_t *log, const json_t *label, const json_t *nodes) {
    json_t *list = json_array();
    for (pace_role role = PACE_ROLE_SOURCE; role <= PACE_ROLE_TIME; role++)
        list = pace_json_append(list, json_integer(pace_schema_find_role(log, role) + 1));
    if (label)
        list = pace_json_append(
            list, json_integer(json_integer_value(json_object_get(label, "column")) + 1));
    for (int64_t i = 0; i < pace_schema_width(log); i++)
        if (pace_role_is_feature(pace_schema_role(log, i)))
            list = pace_json_append(list, json_integer(i + 1));
    for (int64_t i = 0; i < pace_schema_width(nodes); i++)
        if (pace_role_is_feature(pace_schema_role(nodes, i)))
            list = pace_json_append(list, json_sprintf(PACE_NODE_PREFIX "%lld", (long long)i + 1));
    return list;
}

bool pace_schemas_agree(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"bipartite", "time_unit", "date_order"};
    for (size_t i = 0; i < PACE_COUNT(keys); i++) {
        const json_t *first = json_object_get(a, keys[i]), *second = json_object_get(b, keys[i]);
        if ((first || second) && !json_equal(first, second))
            return false;
    }
    for (int64_t i = 0; i < pace_schema_width(a); i++) {
        const pace_role first = pace_schema_role(a, i), second = pace_schema_role(b, i);
        if (first != second && (first < PACE_ROLE_LABEL || second < PACE_ROLE_LABEL))
            return false;
        if (first == PACE_ROLE_NUMBER &&
            !json_equal(json_object_get(pace_schema_column(a, i), "mean"),
                        json_object_get(pace_schema_column(b, i), "mean")))
            return false;
    }
    return pace_schema_width(a) == pace_schema_width(b);
}

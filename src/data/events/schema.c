#include "data/events/schema.h"

#include "io/json.h"

int64_t pace_schema_format(const json_t *schema) {
    return schema ? json_integer_value(json_object_get(schema, "format")) : PACE_SCHEMA_FORMAT;
}

bool pace_schema_is_first(const json_t *schema) {
    return pace_schema_format(schema) == 1;
}

int64_t pace_schema_id_rules(const json_t *schema) {
    return json_is_true(json_object_get(schema, "as_written")) ? 2 : pace_schema_format(schema);
}

int64_t pace_schema_width(const json_t *schema) {
    return (int64_t)json_array_size(json_object_get(schema, "columns"));
}

const json_t *pace_schema_column(const json_t *schema, int64_t index) {
    return json_array_get(json_object_get(schema, "columns"), (size_t)index);
}

pace_role pace_schema_role(const json_t *schema, int64_t index) {
    const char *key = pace_json_text_at(pace_schema_column(schema, index), "role");
    for (pace_role role = PACE_ROLE_SOURCE; key && role < PACE_ROLES; role++)
        if (strcmp(pace_role_infos[role].key, key) == 0)
            return role;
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

pace_hint pace_schema_hint(const json_t *schema, pace_cell header) {
    const pace_hint hint = pace_event_hint(header);
    for (pace_role role = PACE_ROLE_SOURCE; role <= PACE_ROLE_TIME; role++) {
        const pace_cell name = pace_schema_header(schema, role);
        if ((name.length > 0 && pace_header_is_named(header, name)) ||
            hint == pace_role_infos[role].hint ||
            (role == PACE_ROLE_TIME && pace_headers_share_time(header, name)) ||
            ((hint == PACE_HINT_USER || hint == PACE_HINT_ITEM) && hint == pace_event_hint(name)))
            return pace_role_infos[role].hint;
    }
    return pace_header_names_nodes(header) ? PACE_HINT_NODE : PACE_HINT_NONE;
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
        pace_json_push(&list, json_integer(pace_schema_find_role(log, role) + 1));
    if (label)
        pace_json_push(&list,
                       json_integer(json_integer_value(json_object_get(label, "column")) + 1));
    for (int64_t i = 0; i < pace_schema_width(log); i++)
        if (pace_role_is_feature(pace_schema_role(log, i)))
            pace_json_push(&list, json_integer(i + 1));
    for (int64_t i = 0; i < pace_schema_width(nodes); i++)
        if (pace_role_is_feature(pace_schema_role(nodes, i)))
            pace_json_push(&list, json_sprintf(PACE_NODE_PREFIX "%lld", (long long)i + 1));
    return list;
}

bool pace_schemas_agree(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"time_unit", "date_order"};
    for (size_t i = 0; i < PACE_COUNT(keys); i++) {
        const json_t *first = json_object_get(a, keys[i]), *second = json_object_get(b, keys[i]);
        if ((first || second) && !json_equal(first, second))
            return false;
    }
    for (int64_t i = 0; i < pace_schema_width(a); i++) {
        const pace_role first = pace_schema_role(a, i), second = pace_schema_role(b, i);
        if (first == PACE_ROLE_BINARY && pace_schema_format(a) < 4 &&
            !json_is_true(json_object_get(b, "features_are_named")))
            continue;
        if (first != second && (first < PACE_ROLE_LABEL || second < PACE_ROLE_LABEL))
            return false;
        if (first == PACE_ROLE_NUMBER &&
            !json_equal(json_object_get(pace_schema_column(a, i), "mean"),
                        json_object_get(pace_schema_column(b, i), "mean")))
            return false;
    }
    return pace_schema_width(a) == pace_schema_width(b);
}

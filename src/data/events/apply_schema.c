/* Reads a later file as the schema says that the first was read. Columns are matched by header, and
 * by position where either file has none. */
#include "data/events/reader.h"
#include "io/json.h"

#include <inttypes.h>
#include <math.h>

static pace_status damaged(pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "the run's config.json is damaged: it does not say how to read the columns");
}

static pace_status take_categories(pace_feature *feature, const json_t *values, pace_error *error) {
    feature->width = (int64_t)json_array_size(values);
    feature->places = pace_allocate(feature->width + 1, 1, "categories", error);
    if (!feature->places)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < feature->width; i++) {
        const char *value = json_string_value(json_array_get(values, (size_t)i));
        uint32_t number = 0;
        if (!value || i >= PACE_MAX_CATEGORIES)
            return damaged(error);
        PACE_TRY(pace_interner_add(&feature->values, pace_cell_of(value), &number, error));
        feature->places[number] = (int8_t)i;
        feature->kept[i] = number;
    }
    return feature->values.count == feature->width ? PACE_OK : damaged(error);
}

static pace_status take_feature(pace_feature *feature, const json_t *schema, pace_error *error) {
    const json_t *column = pace_schema_column(schema, feature->column);
    feature->role = pace_schema_role(schema, feature->column);
    feature->is_fitted = true;
    feature->is_first_format = pace_schema_is_first(schema);
    feature->mark = pace_schema_mark(schema, feature->column);
    feature->flags_blanks = json_is_true(json_object_get(column, "flags_blanks"));
    if (feature->role == PACE_ROLE_CATEGORY) {
        PACE_TRY(take_categories(feature, json_object_get(column, "categories"), error));
    } else {
        feature->width = 1;
        feature->offset = pace_json_number_at(column, "offset");
        feature->log_unit = json_number_value(json_object_get(column, "log_unit"));
        feature->mean = pace_json_number_at(column, "mean");
        feature->scale = pace_json_number_at(column, "scale");
    }
    feature->width += feature->flags_blanks;
    if (feature->role == PACE_ROLE_CATEGORY)
        pace_category_place_others(feature);
    return isnan(feature->offset + feature->mean + feature->scale) ? damaged(error) : PACE_OK;
}

pace_status pace_features_of_schema(pace_feature **out, int64_t *count, int64_t *width,
                                    const json_t *schema, pace_error *error) {
    *count = *width = 0;
    if (!(*out = pace_allocate(pace_schema_width(schema), sizeof **out, "the columns", error)))
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < pace_schema_width(schema); i++) {
        if (!pace_role_is_feature(pace_schema_role(schema, i)))
            continue;
        pace_feature *feature = &(*out)[(*count)++];
        feature->column = i;
        PACE_TRY(take_feature(feature, schema, error));
        *width += feature->width;
    }
    return (double)*width == pace_json_number_at(schema, "feature_count") ? PACE_OK
                                                                          : damaged(error);
}

/* A column's place in a file that has all of the schema's columns, or all but its labels, or only
 * those that the model reads, or only the ends and the time; -1 if the file's width fits none of
 * these. */
static int64_t match_by_position(const pace_table *table, const json_t *schema, int64_t index) {
    enum { ALL, UNLABELLED, READ, BARE, LAYOUTS };
    int64_t widths[LAYOUTS] = {0}, places[LAYOUTS] = {0};
    for (int64_t i = 0; i < pace_schema_width(schema); i++) {
        const pace_role role = pace_schema_role(schema, i);
        const bool is_in[LAYOUTS] = {true, role != PACE_ROLE_LABEL, role < PACE_ROLE_LABEL,
                                     role < PACE_ROLE_NUMBER};
        for (int layout = 0; layout < LAYOUTS; layout++) {
            if (i == index)
                places[layout] = is_in[layout] ? widths[layout] : -1;
            widths[layout] += is_in[layout];
        }
    }
    for (int layout = 0; layout < LAYOUTS; layout++)
        if (widths[layout] == table->column_count)
            return places[layout];
    return -1;
}

/* The open column that stands for the schema's column `index`; -1 if there is none. */
static int64_t match(const pace_event_reader *reader, int64_t index) {
    const json_t *schema = reader->schema;
    const pace_table *table = reader->table;
    const pace_cell name = pace_schema_name(schema, index);
    if (name.length == 0 || !table->has_header) {
        const int64_t place = table->column_count == pace_schema_width(schema)
                                  ? index
                                  : match_by_position(table, schema, index);
        return place >= 0 && reader->roles.columns[place].role == PACE_ROLE_OPEN ? place : -1;
    }
    int64_t alike = -1;
    for (int64_t column = 0; column < table->column_count; column++) {
        if (reader->roles.columns[column].role != PACE_ROLE_OPEN)
            continue;
        if (pace_cell_equals(table->names[column], name))
            return column;
        if (alike < 0 && pace_header_is_named(table->names[column], name) &&
            !pace_headers_differ_in_scale(table->names[column], name))
            alike = column;
    }
    return alike;
}

static pace_status refuse_absent(const pace_event_reader *reader, int64_t index, const char *use,
                                 pace_error *error) {
    const json_t *schema = reader->schema;
    const pace_table *table = reader->table;
    const pace_cell name = pace_schema_name(schema, index);
    for (int64_t i = 0; i < table->column_count; i++)
        if (reader->roles.columns[i].role == PACE_ROLE_OPEN &&
            pace_schema_role(schema, index) == PACE_ROLE_NUMBER &&
            pace_headers_share_quantity(table->names[i], name))
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s has %s, and the run learnt from %s; give the column in the run's "
                             "unit, under that header",
                             table->name, pace_column_name(table, i).text,
                             pace_cell_quote(name).text);
    if (name.length > 0 && table->has_header)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no column %s, which the run reads as %s",
                         table->name, pace_cell_quote(name).text, use);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s has %" PRId64 " columns, and the run's file had %" PRId64
                     ", with column %" PRId64 " as %s",
                     table->name, table->column_count, pace_schema_width(schema), index + 1, use);
}

/* The open column of the run's time in another unit; -1 if there is none. */
static int64_t match_time(const pace_event_reader *reader, pace_cell name) {
    for (int64_t i = 0; i < reader->table->column_count; i++)
        if (reader->roles.columns[i].role == PACE_ROLE_OPEN &&
            pace_headers_share_time(reader->table->names[i], name))
            return i;
    return -1;
}

static void expect_mark(pace_event_reader *reader, int64_t index, int64_t column) {
    const json_t *schema = reader->schema;
    const char *separator = pace_json_text_at(schema, "separator");
    pace_table_expect_mark(reader->table, column, pace_schema_mark(schema, index),
                           (char)(separator ? *separator : 0));
}

/* Without a flag, the run's header comes first, then a usual one, then the run's position. */
static pace_status find_main(pace_event_reader *reader, pace_role role, pace_error *error) {
    const pace_role_info *info = &pace_role_infos[role];
    const int64_t index = pace_schema_find_role(reader->schema, role);
    if (index < 0)
        return damaged(error);
    const pace_cell name = pace_schema_name(reader->schema, index);
    int64_t column = match(reader, index);
    if (column < 0 && role == PACE_ROLE_TIME)
        column = match_time(reader, name);
    const pace_candidates usual = pace_roles_hinted(&reader->roles, info->hint);
    if (usual.count == 1 && (column < 0 || name.length == 0))
        column = usual.first[0];
    if (column >= 0)
        return pace_roles_take(&reader->roles, role, column, error);
    pace_phrase use = {0};
    pace_phrase_add(&use, "the %s; name that with %s", info->noun, info->flag);
    return refuse_absent(reader, index, use.text, error);
}

static pace_status find_label(pace_event_reader *reader, pace_error *error) {
    const json_t *stored = pace_json_at(reader->request.config, "label.column");
    if (!stored)
        return PACE_OK;
    const int64_t index = json_integer_value(stored);
    if (index < 0 || index >= pace_schema_width(reader->schema))
        return damaged(error);
    const int64_t own = match(reader, index);
    int64_t column = own;
    if (reader->options.label)
        PACE_TRY(pace_table_find(reader->table, reader->options.label, "--label", &column, error));
    if (own >= 0 && own != column && reader->table->has_header)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--label: the run learnt %s, and cannot change to %s; train a new one",
                         pace_column_name(reader->table, own).text,
                         pace_column_name(reader->table, column).text);
    if (column >= 0 && reader->roles.columns[column].role == PACE_ROLE_OPEN)
        return pace_roles_take(&reader->roles, PACE_ROLE_LABEL, column, error);
    const bool is_learnt = !reader->request.ignores_label && !reader->request.is_unsplit;
    return !is_learnt ? PACE_OK : refuse_absent(reader, index, "the label", error);
}

/* The run had it in one cell with the day, and this file has it in a column of its own. */
static pace_status find_new_time_of_day(pace_roles *roles, const json_t *schema,
                                        pace_error *error) {
    if (!roles->table->has_header || !json_is_true(json_object_get(schema, "has_clocks")))
        return PACE_OK;
    PACE_TRY(pace_time_of_day_find(roles, error));
    const int64_t found = roles->of[PACE_ROLE_TIME_OF_DAY];
    const int64_t known =
        found < 0 ? -1 : pace_schema_find_name(schema, roles->table->names[found]);
    if (known >= 0 && pace_schema_role(schema, known) != PACE_ROLE_TIME) {
        roles->columns[found].role = PACE_ROLE_OPEN;
        roles->of[PACE_ROLE_TIME_OF_DAY] = -1;
    }
    return PACE_OK;
}

/* Days without their times would all be read as midnight. */
static pace_status find_time_of_day(pace_event_reader *reader, pace_error *error) {
    pace_roles *roles = &reader->roles;
    const int64_t index = pace_schema_find_role(reader->schema, PACE_ROLE_TIME_OF_DAY);
    const pace_column *days = &roles->columns[roles->of[PACE_ROLE_TIME]];
    const int64_t column = index >= 0 && reader->table->has_header ? match(reader, index) : -1;
    if (!pace_column_lacks_clocks(days) && !(column >= 0 && pace_column_has_only_midnights(days)))
        return PACE_OK;
    if (index < 0)
        return find_new_time_of_day(roles, reader->schema, error);
    PACE_TRY(column >= 0 ? pace_roles_take(roles, PACE_ROLE_TIME_OF_DAY, column, error)
                         : pace_time_of_day_find(roles, error));
    return roles->of[PACE_ROLE_TIME_OF_DAY] >= 0
               ? PACE_OK
               : refuse_absent(reader, index, "the time of day", error);
}

static void mark_row_ids(pace_event_reader *reader) {
    const json_t *schema = reader->schema;
    for (int64_t i = 0; i < pace_schema_width(schema); i++) {
        const bool is_row_id = pace_schema_role(schema, i) == PACE_ROLE_ROW_ID;
        const int64_t column = is_row_id ? match(reader, i) : -1;
        if (column >= 0)
            reader->roles.columns[column].role = PACE_ROLE_ROW_ID;
    }
    for (int64_t i = 0; i < reader->table->column_count; i++)
        if (reader->roles.columns[i].role == PACE_ROLE_OPEN &&
            reader->roles.columns[i].hint == PACE_HINT_ROW_ID)
            reader->roles.columns[i].role = PACE_ROLE_ROW_ID;
}

pace_status pace_features_apply_schema(pace_event_reader *reader, pace_error *error) {
    const json_t *schema = reader->schema;
    if (!reader->request.skips_features)
        PACE_TRY(pace_features_of_schema(&reader->features, &reader->raw_width,
                                         &reader->events->feature_count, schema, error));
    for (int64_t i = 0; i < reader->raw_width; i++) {
        pace_feature *feature = &reader->features[i];
        const int64_t index = feature->column;
        feature->column = match(reader, index);
        if (feature->column < 0)
            return refuse_absent(reader, index, "a feature", error);
        reader->roles.columns[feature->column].role = feature->role;
        expect_mark(reader, index, feature->column);
    }
    mark_row_ids(reader);
    return pace_features_claim_columns(reader, error);
}

pace_status pace_roles_apply_schema(pace_event_reader *reader, pace_error *error) {
    const int64_t *of = reader->roles.of;
    reader->events->bipartite = json_is_true(json_object_get(reader->schema, "bipartite"));
    for (pace_role role = PACE_ROLE_SOURCE; role <= PACE_ROLE_TIME; role++)
        if (of[role] < 0)
            PACE_TRY(find_main(reader, role, error));
    PACE_TRY(find_label(reader, error));
    expect_mark(reader, pace_schema_find_role(reader->schema, PACE_ROLE_TIME), of[PACE_ROLE_TIME]);
    PACE_TRY(find_time_of_day(reader, error));
    return pace_features_apply_schema(reader, error);
}

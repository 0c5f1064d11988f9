/* Finds an event's source and destination: by flags, then by headers, then by position. */
#include "data/events/reader.h"

#include <inttypes.h>

enum { ROWS_TO_SHOW_A_REPEAT = 100 };

static bool has_hint(const pace_roles *roles, pace_hint hint) {
    return pace_roles_hinted(roles, hint).count > 0;
}

static pace_status choose_hinted(pace_roles *roles, pace_role role, pace_hint hint,
                                 pace_error *error) {
    return pace_roles_choose(roles, role, pace_roles_hinted(roles, hint), error);
}

/* "i" is the item after "u", but the first node before "j". */
static void read_i_before_j(pace_roles *roles) {
    const pace_cell *names = roles->table->names;
    for (int64_t i = 0; i + 1 < roles->table->column_count; i++) {
        if (pace_cell_is_one_of(names[i], "i") && pace_cell_is_one_of(names[i + 1], "j") &&
            !has_hint(roles, PACE_HINT_SOURCE)) {
            roles->columns[i].hint = PACE_HINT_SOURCE;
            roles->columns[i + 1].hint = PACE_HINT_DESTINATION;
        }
    }
}

/* A whole pair of names beats half of one: beside user and item, "source" is a feature. */
static pace_status find_ids_by_name(pace_roles *roles, pace_error *error) {
    read_i_before_j(roles);
    const bool directed =
        has_hint(roles, PACE_HINT_SOURCE) && has_hint(roles, PACE_HINT_DESTINATION);
    if (directed || !has_hint(roles, PACE_HINT_USER) || !has_hint(roles, PACE_HINT_ITEM)) {
        PACE_TRY(choose_hinted(roles, PACE_ROLE_SOURCE, PACE_HINT_SOURCE, error));
        PACE_TRY(choose_hinted(roles, PACE_ROLE_DESTINATION, PACE_HINT_DESTINATION, error));
    }
    PACE_TRY(choose_hinted(roles, PACE_ROLE_SOURCE, PACE_HINT_USER, error));
    return choose_hinted(roles, PACE_ROLE_DESTINATION, PACE_HINT_ITEM, error);
}

/* An index that a data frame wrote: 0, 1, 2... before three more columns. */
static bool starts_with_counter(const pace_roles *roles) {
    const pace_profile *first = &roles->columns[0].profile;
    const int64_t rows = roles->table->sample_count;
    if (rows < 3 || first->whole_numbers != rows || first->rises != rows - 1 || first->least > 1 ||
        first->most - first->least != (double)(rows - 1))
        return false;
    /* With the time in the third column, the counter must be the source. */
    const pace_profile *third = &roles->columns[2].profile, *fourth = &roles->columns[3].profile;
    return third->dates == 0 && (third->numbers == 0 || third->falls > 0 || fourth->dates > 0 ||
                                 (fourth->falls == 0 && fourth->rises > 0));
}

static void leave_out_labels_and_row_ids(pace_roles *roles) {
    const pace_table *table = roles->table;
    for (int64_t i = 0; i < table->column_count; i++) {
        pace_column *column = &roles->columns[i];
        const bool is_index =
            i == 0 && table->names[0].length == 0 && table->column_count > 3 &&
            (table->has_header ? column->profile.dates == 0 : starts_with_counter(roles));
        if (column->role == PACE_ROLE_OPEN && (is_index || column->hint == PACE_HINT_ROW_ID))
            column->role = PACE_ROLE_ROW_ID;
        else if (column->role == PACE_ROLE_OPEN && column->hint == PACE_HINT_LABEL)
            column->role = PACE_ROLE_LABEL;
    }
}

static int could_hold_ids(const pace_column *column) {
    const pace_profile *profile = &column->profile;
    return column->hint != PACE_HINT_QUANTITY && column->hint != PACE_HINT_TIME &&
           profile->present > 0 &&
           (profile->dates + profile->numbers - profile->whole_numbers) * 2 <= profile->present;
}

static pace_status take_by_position(pace_roles *roles, pace_role role, pace_error *error) {
    pace_candidates found = pace_roles_search(roles, (pace_column_search){.rank = could_hold_ids});
    found.count = pace_min(found.count, 1);
    PACE_TRY(pace_roles_choose(roles, role, found, error));
    return pace_roles_require(roles, role, error);
}

static bool never_repeats(const pace_table *table, int64_t column) {
    for (int64_t row = 1; row < table->sample_count; row++)
        for (int64_t above = 0; above < row; above++)
            if (pace_cell_equals(pace_table_sample(table, row, column),
                                 pace_table_sample(table, above, column)))
                return false;
    return table->sample_count >= ROWS_TO_SHOW_A_REPEAT;
}

/* Position is a poor guide to a column that looks like a receipt's number, or whose header names
 * the other end. Without a header the order is a convention, and a sparse log may not repeat. */
static pace_status check_position(const pace_roles *roles, pace_role role, pace_error *error) {
    const pace_table *table = roles->table;
    const int64_t column = roles->of[role];
    if (!table->has_header ||
        pace_roles_search(roles, (pace_column_search){.rank = could_hold_ids}).count == 0)
        return PACE_OK;
    const char *doubt = NULL;
    if (never_repeats(table, column))
        doubt = "repeats no value in the first rows, so it may be a row id and not";
    else if (role == PACE_ROLE_DESTINATION && roles->columns[column].hint == PACE_HINT_USER)
        doubt = "could be the source or";
    if (!doubt)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: column %s %s the %s; name the two ends with --src and --dst", table->name,
                     pace_column_name(table, column).text, doubt, pace_role_infos[role].noun);
}

static pace_status find_ids_by_position(pace_event_reader *reader, pace_error *error) {
    pace_roles *roles = &reader->roles;
    const bool has_source = roles->of[PACE_ROLE_SOURCE] >= 0;
    const bool has_destination = roles->of[PACE_ROLE_DESTINATION] >= 0;
    reader->ids_by_position = !has_source || !has_destination;
    PACE_TRY(take_by_position(roles, PACE_ROLE_SOURCE, error));
    PACE_TRY(take_by_position(roles, PACE_ROLE_DESTINATION, error));
    if (!has_source)
        PACE_TRY(check_position(roles, PACE_ROLE_SOURCE, error));
    return has_destination ? PACE_OK : check_position(roles, PACE_ROLE_DESTINATION, error);
}

pace_status pace_event_roles_guess(pace_event_reader *reader, pace_error *error) {
    pace_roles *roles = &reader->roles;
    const pace_table *table = reader->table;
    const pace_cell first = pace_table_sample(table, 0, 0);
    if (table->column_count == 1 && memmem(first.text, (size_t)first.length, "::", 2))
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s is separated by \"::\"; pipe it through sed 's/::/,/g' and give - as DATA",
            table->name);
    if (table->column_count < 3)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has %" PRId64 " column%s, and events need three: a source, a "
                         "destination and a time",
                         table->name, table->column_count, table->column_count == 1 ? "" : "s");
    PACE_TRY(pace_roles_follow_flag(roles, PACE_ROLE_LABEL, error));
    PACE_TRY(pace_feature_flags_follow(reader, NULL, error));
    leave_out_labels_and_row_ids(roles);
    PACE_TRY(find_ids_by_name(roles, error));
    PACE_TRY(pace_time_column_find(reader, error));
    PACE_TRY(find_ids_by_position(reader, error));

    const pace_hint from = roles->columns[roles->of[PACE_ROLE_SOURCE]].hint;
    const pace_hint to = roles->columns[roles->of[PACE_ROLE_DESTINATION]].hint;
    const bool two_kinds = (from == PACE_HINT_USER && to == PACE_HINT_ITEM) ||
                           (from == PACE_HINT_ITEM && to == PACE_HINT_USER);
    reader->events->bipartite =
        reader->options.bipartite || (two_kinds && !reader->options.shared_ids);
    return pace_features_begin(reader, reader->options.features != NULL, error);
}

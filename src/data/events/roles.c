/* Gives the columns their roles: by flags, then by headers, then by position and content. */
#include "data/events/reader.h"

#include <inttypes.h>

enum { ROWS_TO_SHOW_A_REPEAT = 100 };

static pace_status claim(pace_event_reader *reader, const char *name, const char *flag,
                         pace_role role, int64_t *column, pace_error *error) {
    *column = -1;
    if (!name)
        return PACE_OK;
    PACE_TRY(pace_table_find(reader->table, name, flag, column, error));
    if (reader->columns[*column].role != PACE_ROLE_OPEN)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: another option already names column %s",
                         flag, pace_table_label(reader->table, *column).text);
    reader->columns[*column].role = role;
    return PACE_OK;
}

/* A column that --features names is held as a number for now, so that nothing else takes it. */
static pace_status follow_flags(pace_event_reader *reader, pace_error *error) {
    const pace_events_options *options = &reader->options;
    PACE_TRY(claim(reader, options->source, "--src", PACE_ROLE_SOURCE, &reader->source, error));
    PACE_TRY(claim(reader, options->destination, "--dst", PACE_ROLE_DESTINATION,
                   &reader->destination, error));
    PACE_TRY(claim(reader, options->time, "--time", PACE_ROLE_TIME, &reader->time, error));
    PACE_TRY(claim(reader, options->label, "--label", PACE_ROLE_LABEL, &reader->label, error));
    int64_t count = 0;
    PACE_TRY(pace_flags_claim(reader, NULL, PACE_ROLE_IGNORED, &count, error));
    return pace_flags_claim(reader, NULL, PACE_ROLE_NUMBER, &count, error);
}

/* How many open columns have the hint; `*first` is the first of them. */
static int64_t count_hinted(const pace_event_reader *reader, pace_hint hint, int64_t from,
                            int64_t *first) {
    int64_t count = 0;
    for (int64_t i = reader->table->column_count - 1; i >= from; i--) {
        if (reader->columns[i].role == PACE_ROLE_OPEN && reader->columns[i].hint == hint) {
            *first = i;
            count++;
        }
    }
    return count;
}

static bool has_hint(const pace_event_reader *reader, pace_hint hint) {
    int64_t first = 0;
    return count_hinted(reader, hint, 0, &first) > 0;
}

static pace_status take_hinted(pace_event_reader *reader, pace_hint hint, pace_role role,
                               pace_error *error) {
    const bool is_source = role == PACE_ROLE_SOURCE;
    int64_t *column = is_source ? &reader->source : &reader->destination;
    if (*column >= 0 || count_hinted(reader, hint, 0, column) == 0)
        return PACE_OK;
    int64_t rival = 0;
    if (count_hinted(reader, hint, *column + 1, &rival) > 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: columns %s and %s could both be the %s; name one with %s",
                         reader->table->name, pace_table_label(reader->table, *column).text,
                         pace_table_label(reader->table, rival).text,
                         is_source ? "source" : "destination", is_source ? "--src" : "--dst");
    reader->columns[*column].role = role;
    return PACE_OK;
}

/* "i" is the item after "u", but the first node before "j". */
static void read_i_before_j(pace_event_reader *reader) {
    const pace_cell *names = reader->table->names;
    for (int64_t i = 0; i + 1 < reader->table->column_count; i++) {
        if (pace_cell_is_one_of(names[i], "i") && pace_cell_is_one_of(names[i + 1], "j") &&
            !has_hint(reader, PACE_HINT_SOURCE)) {
            reader->columns[i].hint = PACE_HINT_SOURCE;
            reader->columns[i + 1].hint = PACE_HINT_DESTINATION;
        }
    }
}

/* A whole pair of names beats half of one: beside user and item, "source" is a feature. */
static pace_status find_ids_by_name(pace_event_reader *reader, pace_error *error) {
    read_i_before_j(reader);
    const bool directed =
        has_hint(reader, PACE_HINT_SOURCE) && has_hint(reader, PACE_HINT_DESTINATION);
    if (directed || !has_hint(reader, PACE_HINT_USER) || !has_hint(reader, PACE_HINT_ITEM)) {
        PACE_TRY(take_hinted(reader, PACE_HINT_SOURCE, PACE_ROLE_SOURCE, error));
        PACE_TRY(take_hinted(reader, PACE_HINT_DESTINATION, PACE_ROLE_DESTINATION, error));
    }
    PACE_TRY(take_hinted(reader, PACE_HINT_USER, PACE_ROLE_SOURCE, error));
    return take_hinted(reader, PACE_HINT_ITEM, PACE_ROLE_DESTINATION, error);
}

/* An index that a data frame wrote: 0, 1, 2... before three more columns. */
static bool starts_with_counter(const pace_event_reader *reader) {
    const pace_table *table = reader->table;
    const pace_profile *first = &reader->columns[0].profile;
    const int64_t rows = table->sample_count;
    if (table->column_count < 4 || rows < 3 || first->whole_numbers != rows ||
        first->rises != rows - 1 || first->least > 1 ||
        first->most - first->least != (double)(rows - 1))
        return false;
    /* With the time in the third column, the counter must be the source. */
    const pace_profile *third = &reader->columns[2].profile;
    const pace_profile *fourth = &reader->columns[3].profile;
    return third->dates == 0 && (third->numbers == 0 || third->falls > 0 || fourth->dates > 0 ||
                                 (fourth->falls == 0 && fourth->rises > 0));
}

static void mark_labels_and_row_ids(pace_event_reader *reader) {
    const pace_table *table = reader->table;
    for (int64_t i = 0; i < table->column_count; i++) {
        pace_column *column = &reader->columns[i];
        const bool is_index =
            i == 0 && table->names[0].length == 0 && table->column_count > 3 &&
            (table->has_header ? column->profile.dates == 0 : starts_with_counter(reader));
        if (column->role == PACE_ROLE_OPEN && (is_index || column->hint == PACE_HINT_ROW_ID))
            column->role = PACE_ROLE_ROW_ID;
        else if (column->role == PACE_ROLE_OPEN && column->hint == PACE_HINT_LABEL)
            column->role = PACE_ROLE_LABEL;
    }
}

static bool could_hold_ids(const pace_column *column) {
    const pace_profile *profile = &column->profile;
    return column->role == PACE_ROLE_OPEN && column->hint != PACE_HINT_QUANTITY &&
           column->hint != PACE_HINT_TIME && profile->present > 0 &&
           (profile->dates + profile->numbers - profile->whole_numbers) * 2 <= profile->present;
}

static pace_status take_by_position(pace_event_reader *reader, pace_role role, pace_error *error) {
    const bool is_source = role == PACE_ROLE_SOURCE;
    int64_t *column = is_source ? &reader->source : &reader->destination;
    for (int64_t i = 0; *column < 0 && i < reader->table->column_count; i++) {
        if (could_hold_ids(&reader->columns[i])) {
            *column = i;
            reader->columns[i].role = role;
        }
    }
    if (*column >= 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: no column looks like the %s; name it with %s",
                     reader->table->name, is_source ? "source" : "destination",
                     is_source ? "--src" : "--dst");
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
static pace_status check_position(const pace_event_reader *reader, pace_role role,
                                  pace_error *error) {
    const pace_table *table = reader->table;
    const bool is_source = role == PACE_ROLE_SOURCE;
    const int64_t column = is_source ? reader->source : reader->destination;
    int64_t rival = 0;
    while (rival < table->column_count && !could_hold_ids(&reader->columns[rival]))
        rival++;
    if (!table->has_header || rival == table->column_count)
        return PACE_OK;
    const char *doubt = NULL;
    if (never_repeats(table, column))
        doubt = "repeats no value in the first rows, so it may be a row id and not";
    else if (!is_source && reader->columns[column].hint == PACE_HINT_USER)
        doubt = "could be the source or";
    if (!doubt)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: column %s %s the %s; name the two ends with --src and --dst", table->name,
                     pace_table_label(table, column).text, doubt,
                     is_source ? "source" : "destination");
}

static pace_status find_ids_by_position(pace_event_reader *reader, pace_error *error) {
    const bool has_source = reader->source >= 0, has_destination = reader->destination >= 0;
    reader->ids_by_position = !has_source || !has_destination;
    PACE_TRY(take_by_position(reader, PACE_ROLE_SOURCE, error));
    PACE_TRY(take_by_position(reader, PACE_ROLE_DESTINATION, error));
    if (!has_source)
        PACE_TRY(check_position(reader, PACE_ROLE_SOURCE, error));
    return has_destination ? PACE_OK : check_position(reader, PACE_ROLE_DESTINATION, error);
}

/* Leaves open the columns that may become features. */
static void settle_the_rest(pace_event_reader *reader) {
    for (int64_t i = 0; i < reader->table->column_count; i++) {
        pace_column *column = &reader->columns[i];
        column->is_asked_for = column->role == PACE_ROLE_NUMBER;
        if (column->is_asked_for)
            column->role = PACE_ROLE_OPEN;
        else if (column->role != PACE_ROLE_OPEN)
            continue;
        else if (reader->options.features)
            column->role = PACE_ROLE_IGNORED;
        else if (pace_cell_is_one_of(reader->table->names[i], "target"))
            column->role = PACE_ROLE_LABEL;
        else if (pace_column_has_times(reader, i))
            column->role = PACE_ROLE_OTHER_DATE;
    }
}

pace_status pace_roles_assign(pace_event_reader *reader, pace_error *error) {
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
    PACE_TRY(follow_flags(reader, error));
    mark_labels_and_row_ids(reader);
    PACE_TRY(find_ids_by_name(reader, error));
    PACE_TRY(pace_time_column_find(reader, error));
    PACE_TRY(find_ids_by_position(reader, error));
    settle_the_rest(reader);

    const pace_hint from = reader->columns[reader->source].hint;
    const pace_hint to = reader->columns[reader->destination].hint;
    const bool two_kinds = (from == PACE_HINT_USER && to == PACE_HINT_ITEM) ||
                           (from == PACE_HINT_ITEM && to == PACE_HINT_USER);
    reader->events->bipartite =
        reader->options.bipartite || (two_kinds && !reader->options.shared_ids);
    return PACE_OK;
}

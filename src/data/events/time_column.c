/* Finds the column of times when no flag names it. Where two could be it, the user must say. */
#include "data/events/reader.h"

#include <math.h>

/* The columns that pass some test. */
typedef struct matches {
    int64_t count;
    int64_t first;
    int64_t second;
    bool by_order_alone; /* other columns would do as well, if this one did not rise */
} matches;

typedef bool column_test(const pace_event_reader *reader, int64_t column);

bool pace_column_has_compact_dates(const pace_event_reader *reader, int64_t column) {
    const pace_profile *profile = &reader->columns[column].profile;
    int64_t dates = 0;
    for (int64_t row = 0; row < reader->table->sample_count && profile->numbers > 0; row++) {
        const pace_cell cell = pace_table_sample(reader->table, row, column);
        pace_date date;
        dates += !pace_date_parse(cell, PACE_ORDER_UNKNOWN, &date) &&
                 (memcmp(cell.text, "19", 2) == 0 || memcmp(cell.text, "20", 2) == 0);
    }
    return dates * 10 > profile->present * 9;
}

static bool holds_dates(const pace_event_reader *reader, int64_t column) {
    const pace_profile *profile = &reader->columns[column].profile;
    return profile->dates * 2 > profile->present;
}

static bool holds_clocks(const pace_event_reader *reader, int64_t column) {
    const pace_profile *profile = &reader->columns[column].profile;
    return profile->clocks * 2 > profile->present;
}

static bool holds_numbers(const pace_event_reader *reader, int64_t column) {
    const pace_profile *profile = &reader->columns[column].profile;
    return profile->numbers * 2 > profile->present;
}

/* Dates, or Unix times from 1973 to 2100. */
static bool looks_like_time(const pace_event_reader *reader, int64_t column) {
    if (!holds_numbers(reader, column))
        return holds_dates(reader, column);
    const pace_profile *profile = &reader->columns[column].profile;
    const pace_time_unit *unit = pace_time_unit_of_unix(profile->least);
    return (unit && profile->most * (double)unit->nanoseconds < 4.1e18) ||
           pace_column_has_compact_dates(reader, column);
}

static bool is_rising(const pace_event_reader *reader, int64_t column) {
    const pace_profile *profile = &reader->columns[column].profile;
    return holds_numbers(reader, column) && profile->falls == 0 && profile->rises > 0;
}

static bool is_named_time(const pace_event_reader *reader, int64_t column) {
    return reader->columns[column].hint == PACE_HINT_TIME && !holds_clocks(reader, column);
}

static bool is_named_and_looks_so(const pace_event_reader *reader, int64_t column) {
    return reader->columns[column].hint == PACE_HINT_SOME_TIME && looks_like_time(reader, column);
}

bool pace_column_has_times(const pace_event_reader *reader, int64_t column) {
    const pace_hint hint = reader->columns[column].hint;
    return holds_dates(reader, column) ||
           ((hint == PACE_HINT_TIME || hint == PACE_HINT_SOME_TIME) &&
            looks_like_time(reader, column));
}

static bool is_named_and_rising(const pace_event_reader *reader, int64_t column) {
    return reader->columns[column].hint == PACE_HINT_SOME_TIME && is_rising(reader, column);
}

/* Numbers in no order could be times, but not negative ones, or a handful that keep returning as
 * weights and ratings do. */
static bool is_any_number(const pace_event_reader *reader, int64_t column) {
    const pace_profile *profile = &reader->columns[column].profile;
    const bool are_few = profile->whole_numbers == profile->numbers &&
                         profile->most - profile->least <= fmin(10, (double)profile->numbers / 2);
    return holds_numbers(reader, column) &&
           (profile->falls == 0 || (profile->least >= 0 && !are_few));
}

static matches search(const pace_event_reader *reader, int64_t from, column_test *test) {
    matches found = {0};
    for (int64_t column = from; column < reader->table->column_count; column++) {
        const pace_hint hint = reader->columns[column].hint;
        const bool is_free =
            hint == PACE_HINT_NONE || hint == PACE_HINT_TIME || hint == PACE_HINT_SOME_TIME;
        if (reader->columns[column].role != PACE_ROLE_OPEN || !is_free || !test(reader, column))
            continue;
        if (found.count < 2)
            *(found.count == 0 ? &found.first : &found.second) = column;
        found.count++;
    }
    return found;
}

static matches both(int64_t first, int64_t second) {
    return (matches){.count = 2, .first = first, .second = second};
}

static matches search_by_name(const pace_event_reader *reader) {
    const matches named = search(reader, 0, is_named_time);
    const matches likely = search(reader, 0, is_named_and_looks_so);
    if (named.count == 1 && likely.count > 0 && !looks_like_time(reader, named.first))
        return both(named.first, likely.first); /* "time" may be a duration */
    if (named.count > 0)
        return named;
    if (likely.count > 0)
        return likely;
    const matches dates = search(reader, 0, holds_dates);
    return dates.count > 0 ? dates : search(reader, 0, is_named_and_rising);
}

/* The usual order is source, destination and then the time among the rest; some logs put the time
 * first. Ids can rise and be as large as Unix times, so the first two columns need more proof. */
static matches search_by_content(const pace_event_reader *reader) {
    int64_t first = 0;
    while (first < reader->table->column_count - 1 &&
           reader->columns[first].role == PACE_ROLE_ROW_ID)
        first++;
    const bool ids_known = reader->source >= 0 && reader->destination >= 0;
    const int64_t rest = ids_known ? 0 : first + 2;
    matches found = search(reader, rest, looks_like_time);
    if (found.count > 0)
        return found;
    const matches rising = search(reader, rest, is_rising);
    const matches numbers = search(reader, rest, is_any_number);
    found = rising.count > 0 ? rising : numbers;
    found.by_order_alone = rising.count > 0 && numbers.count > 1;
    if (reader->table->has_header && rising.count == 0)
        found.count = 0; /* a column under some other name needs a sign of being the time */
    const bool first_is_open = !ids_known && reader->columns[first].role == PACE_ROLE_OPEN &&
                               reader->columns[first].hint == PACE_HINT_NONE;
    if (first_is_open && looks_like_time(reader, first) &&
        !(first + 1 < reader->table->column_count && looks_like_time(reader, first + 1)))
        return rising.count > 0 ? both(first, rising.first) : (matches){.count = 1, .first = first};
    if (first_is_open && is_rising(reader, first) && rising.count == 0 && found.count > 0)
        return both(first, found.first);
    return found;
}

/* Taking "1:00" without the "PM" or "+0200" beside it would put events in the wrong order. */
static pace_status check_clock_is_whole(const pace_event_reader *reader, pace_error *error) {
    const pace_table *table = reader->table;
    const int64_t next = reader->time_of_day + 1;
    if (next == table->column_count || reader->columns[next].role != PACE_ROLE_OPEN)
        return PACE_OK;
    const pace_cell cell = pace_table_sample(table, 0, next);
    const bool is_offset = (cell.length == 5 || (cell.length == 6 && cell.text[3] == ':')) &&
                           (cell.text[0] == '+' || cell.text[0] == '-') && cell.text[1] == '0' &&
                           pace_is_digit(cell.text[2]);
    if (!is_offset && !pace_cell_is_one_of(cell, "am pm"))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: %s in column %s seems part of the time; put the time in one cell, or "
                     "leave that column out with --ignore",
                     table->name, pace_cell_quote(cell).text, pace_table_label(table, next).text);
}

bool pace_time_column_lacks_clocks(const pace_event_reader *reader) {
    const int64_t time = reader->time;
    if (!holds_dates(reader, time) && !pace_column_has_compact_dates(reader, time))
        return false;
    for (int64_t row = 0; row < reader->table->sample_count; row++) {
        const pace_cell cell = pace_table_sample(reader->table, row, time);
        pace_date date;
        if (memchr(cell.text, ':', (size_t)cell.length) ||
            (!pace_date_parse(cell, PACE_ORDER_UNKNOWN, &date) && date.zone != PACE_NO_CLOCK))
            return false;
    }
    return true;
}

/* A date and its time of day often stand in two columns; a space between them does that too. */
pace_status pace_time_of_day_find(pace_event_reader *reader, pace_error *error) {
    const int64_t time = reader->time;
    if (!pace_time_column_lacks_clocks(reader))
        return PACE_OK;
    matches found = search(reader, 0, holds_clocks);
    if (found.count > 1 && search(reader, time, holds_clocks).first != time + 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: columns %s and %s could both be the time of day; leave one out with "
                         "--ignore",
                         reader->table->name, pace_table_label(reader->table, found.first).text,
                         pace_table_label(reader->table, found.second).text);
    if (found.count > 0) {
        reader->time_of_day = found.count > 1 ? time + 1 : found.first;
        reader->columns[reader->time_of_day].role = PACE_ROLE_TIME_OF_DAY;
        return check_clock_is_whole(reader, error);
    }
    return PACE_OK;
}

pace_status pace_time_column_find(pace_event_reader *reader, pace_error *error) {
    const pace_table *table = reader->table;
    if (reader->time < 0) {
        matches found = search_by_name(reader);
        if (found.count == 0)
            found = search_by_content(reader);
        if (found.count == 0)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: no column looks like the time; name it with --time", table->name);
        if (found.count > 1)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: columns %s and %s could both be the time; name one with --time",
                             table->name, pace_table_label(table, found.first).text,
                             pace_table_label(table, found.second).text);
        reader->time = found.first;
        reader->time_must_rise = found.by_order_alone;
        reader->columns[found.first].role = PACE_ROLE_TIME;
    }
    return pace_time_of_day_find(reader, error);
}

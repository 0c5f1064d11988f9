/* Finds the column of times when no flag names it. Where two could be it, the user must say. */
#include "data/events/loader.h"

#include <math.h>

/* The columns that pass some test. */
typedef struct matches {
    int64_t count;
    int64_t first;
    int64_t second;
    bool by_order_alone; /* other columns would do as well, if this one did not rise */
} matches;

typedef bool column_test(const pace_loader *loader, int64_t column);

bool pace_column_has_compact_dates(const pace_loader *loader, int64_t column) {
    const pace_profile *profile = &loader->columns[column].profile;
    int64_t dates = 0;
    for (int64_t row = 0; row < loader->table->sample_count && profile->numbers > 0; row++) {
        const pace_cell cell = pace_table_sample(loader->table, row, column);
        pace_date date;
        dates += !pace_date_parse(cell, PACE_ORDER_UNKNOWN, &date) &&
                 (memcmp(cell.text, "19", 2) == 0 || memcmp(cell.text, "20", 2) == 0);
    }
    return dates * 10 > profile->present * 9;
}

static bool holds_dates(const pace_loader *loader, int64_t column) {
    const pace_profile *profile = &loader->columns[column].profile;
    return profile->dates * 2 > profile->present;
}

static bool holds_clocks(const pace_loader *loader, int64_t column) {
    const pace_profile *profile = &loader->columns[column].profile;
    return profile->clocks * 2 > profile->present;
}

static bool holds_numbers(const pace_loader *loader, int64_t column) {
    const pace_profile *profile = &loader->columns[column].profile;
    return profile->numbers * 2 > profile->present;
}

/* Dates, or Unix times from 1973 to 2100. */
static bool looks_like_time(const pace_loader *loader, int64_t column) {
    if (!holds_numbers(loader, column))
        return holds_dates(loader, column);
    const pace_profile *profile = &loader->columns[column].profile;
    const pace_time_unit *unit = pace_time_unit_of_unix(profile->least);
    return (unit && profile->most * (double)unit->nanoseconds < 4.1e18) ||
           pace_column_has_compact_dates(loader, column);
}

static bool is_rising(const pace_loader *loader, int64_t column) {
    const pace_profile *profile = &loader->columns[column].profile;
    return holds_numbers(loader, column) && profile->falls == 0 && profile->rises > 0;
}

static bool is_named_time(const pace_loader *loader, int64_t column) {
    return loader->columns[column].hint == PACE_HINT_TIME && !holds_clocks(loader, column);
}

static bool is_named_and_looks_so(const pace_loader *loader, int64_t column) {
    return loader->columns[column].hint == PACE_HINT_SOME_TIME && looks_like_time(loader, column);
}

bool pace_column_has_times(const pace_loader *loader, int64_t column) {
    const pace_hint hint = loader->columns[column].hint;
    return holds_dates(loader, column) ||
           ((hint == PACE_HINT_TIME || hint == PACE_HINT_SOME_TIME) &&
            looks_like_time(loader, column));
}

static bool is_named_and_rising(const pace_loader *loader, int64_t column) {
    return loader->columns[column].hint == PACE_HINT_SOME_TIME && is_rising(loader, column);
}

/* Numbers in no order could be times, but not negative ones, or a handful that keep returning as
 * weights and ratings do. */
static bool is_any_number(const pace_loader *loader, int64_t column) {
    const pace_profile *profile = &loader->columns[column].profile;
    const bool are_few = profile->whole_numbers == profile->numbers &&
                         profile->most - profile->least <= fmin(10, (double)profile->numbers / 2);
    return holds_numbers(loader, column) &&
           (profile->falls == 0 || (profile->least >= 0 && !are_few));
}

static matches search(const pace_loader *loader, int64_t from, column_test *test) {
    matches found = {0};
    for (int64_t column = from; column < loader->table->column_count; column++) {
        const pace_hint hint = loader->columns[column].hint;
        const bool is_free =
            hint == PACE_HINT_NONE || hint == PACE_HINT_TIME || hint == PACE_HINT_SOME_TIME;
        if (loader->columns[column].role != PACE_ROLE_OPEN || !is_free || !test(loader, column))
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

static matches search_by_name(const pace_loader *loader) {
    const matches named = search(loader, 0, is_named_time);
    const matches likely = search(loader, 0, is_named_and_looks_so);
    if (named.count == 1 && likely.count > 0 && !looks_like_time(loader, named.first))
        return both(named.first, likely.first); /* "time" may be a duration */
    if (named.count > 0)
        return named;
    if (likely.count > 0)
        return likely;
    const matches dates = search(loader, 0, holds_dates);
    return dates.count > 0 ? dates : search(loader, 0, is_named_and_rising);
}

/* The usual order is source, destination and then the time among the rest; some logs put the time
 * first. Ids can rise and be as large as Unix times, so the first two columns need more proof. */
static matches search_by_content(const pace_loader *loader) {
    int64_t first = 0;
    while (first < loader->table->column_count - 1 &&
           loader->columns[first].role == PACE_ROLE_ROW_ID)
        first++;
    const bool ids_known = loader->source >= 0 && loader->destination >= 0;
    const int64_t rest = ids_known ? 0 : first + 2;
    matches found = search(loader, rest, looks_like_time);
    if (found.count > 0)
        return found;
    const matches rising = search(loader, rest, is_rising);
    const matches numbers = search(loader, rest, is_any_number);
    found = rising.count > 0 ? rising : numbers;
    found.by_order_alone = rising.count > 0 && numbers.count > 1;
    if (loader->table->has_header && rising.count == 0)
        found.count = 0; /* a column under some other name needs a sign of being the time */
    const bool first_is_open = !ids_known && loader->columns[first].role == PACE_ROLE_OPEN &&
                               loader->columns[first].hint == PACE_HINT_NONE;
    if (first_is_open && looks_like_time(loader, first) &&
        !(first + 1 < loader->table->column_count && looks_like_time(loader, first + 1)))
        return rising.count > 0 ? both(first, rising.first) : (matches){.count = 1, .first = first};
    if (first_is_open && is_rising(loader, first) && rising.count == 0 && found.count > 0)
        return both(first, found.first);
    return found;
}

/* Taking "1:00" without the "PM" or "+0200" beside it would put events in the wrong order. */
static pace_status check_clock_is_whole(const pace_loader *loader, pace_error *error) {
    const pace_table *table = loader->table;
    const int64_t next = loader->time_of_day + 1;
    if (next == table->column_count || loader->columns[next].role != PACE_ROLE_OPEN)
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

bool pace_time_column_lacks_clocks(const pace_loader *loader) {
    const int64_t time = loader->time;
    if (!holds_dates(loader, time) && !pace_column_has_compact_dates(loader, time))
        return false;
    for (int64_t row = 0; row < loader->table->sample_count; row++) {
        const pace_cell cell = pace_table_sample(loader->table, row, time);
        pace_date date;
        if (memchr(cell.text, ':', (size_t)cell.length) ||
            (!pace_date_parse(cell, PACE_ORDER_UNKNOWN, &date) && date.zone != PACE_NO_CLOCK))
            return false;
    }
    return true;
}

/* A date and its time of day often stand in two columns; a space between them does that too. */
pace_status pace_time_of_day_find(pace_loader *loader, pace_error *error) {
    const int64_t time = loader->time;
    if (!pace_time_column_lacks_clocks(loader))
        return PACE_OK;
    matches found = search(loader, 0, holds_clocks);
    if (found.count > 1 && search(loader, time, holds_clocks).first != time + 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: columns %s and %s could both be the time of day; leave one out with "
                         "--ignore",
                         loader->table->name, pace_table_label(loader->table, found.first).text,
                         pace_table_label(loader->table, found.second).text);
    if (found.count > 0) {
        loader->time_of_day = found.count > 1 ? time + 1 : found.first;
        loader->columns[loader->time_of_day].role = PACE_ROLE_TIME_OF_DAY;
        return check_clock_is_whole(loader, error);
    }
    return PACE_OK;
}

pace_status pace_time_column_find(pace_loader *loader, pace_error *error) {
    const pace_table *table = loader->table;
    if (loader->time < 0) {
        matches found = search_by_name(loader);
        if (found.count == 0)
            found = search_by_content(loader);
        if (found.count == 0)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: no column looks like the time; name it with --time", table->name);
        if (found.count > 1)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: columns %s and %s could both be the time; name one with --time",
                             table->name, pace_table_label(table, found.first).text,
                             pace_table_label(table, found.second).text);
        loader->time = found.first;
        loader->time_must_rise = found.by_order_alone;
        loader->columns[found.first].role = PACE_ROLE_TIME;
    }
    return pace_time_of_day_find(loader, error);
}

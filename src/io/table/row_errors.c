/* The messages for rows that cannot be read. */
#include "base/format.h"
#include "io/table/state.h"

#include <inttypes.h>

pace_status pace_row_refuse(const pace_table *table, pace_split result, int64_t line,
                            pace_error *error) {
    if (result == PACE_SPLIT_TOO_WIDE)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s:%" PRId64 ": more than %s columns, which is the limit; leave some out",
                         table->name, line, pace_format_integer(PACE_MAX_COLUMNS).text);
    if (result == PACE_SPLIT_OPEN_QUOTE)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s:%" PRId64 ": a quote opens a cell and none closes it; within quotes, "
                         "write a quote twice",
                         table->name, line);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s:%" PRId64 ": the row is longer than %d MiB, or a quote is never closed",
                     table->name, line, PACE_LONGEST_ROW >> 20);
}

pace_status pace_row_refuse_width(const pace_table *table, const pace_cell *cells, int64_t count,
                                  int64_t line, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s:%" PRId64 ": the row that starts with %s has %" PRId64
                     " cell%s, and the table %" PRId64 " column%s%s",
                     table->name, line, pace_cell_quote(cells[0]).text, count,
                     count == 1 ? "" : "s", table->column_count,
                     table->column_count == 1 ? "" : "s",
                     table->state->options.prose
                         ? "; a text that holds a separator or a line break needs quotes round it"
                         : "");
}

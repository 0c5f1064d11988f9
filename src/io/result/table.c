#include "io/result/table.h"

#include "base/memory.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An array of `count` elements with room for one more. It doubles at each power of two. */
static void *with_room(pace_pool *pool, const void *array, int64_t count, size_t size) {
    if (count & (count - 1))
        return (void *)array;
    void *larger = pace_pool_take(pool, 2 * count, size);
    return larger && count > 0 ? memcpy(larger, array, (size_t)count * size) : larger;
}

void pace_result_add_row(pace_result_table *table) {
    table->row_count++;
}

void pace_result_add(pace_result_table *table, const char *name, pace_result_cell cell) {
    pace_result_cell *cells = with_room(table->pool, table->cells, table->cell_count, sizeof cell);
    if (cells) {
        cells[table->cell_count++] = cell;
        table->cells = cells;
    }
    const char **names = table->row_count == 1 ? with_room(table->pool, table->names,
                                                           table->column_count, sizeof name)
                                               : NULL;
    if (names) {
        names[table->column_count++] = name;
        table->names = names;
    }
}

void pace_result_add_text(pace_result_table *table, const char *name, const char *text) {
    pace_result_add(table, name, pace_result_text(text));
}

void pace_result_add_number(pace_result_table *table, const char *name, double number,
                            const char *text) {
    pace_result_add(
        table, name,
        (pace_result_cell){PACE_RESULT_NUMBER, PACE_ALL_DIGITS, isnan(number) ? "" : text, number});
}

void pace_result_add_marked(pace_result_table *table, const char *name, double number,
                            pace_short_text (*format)(double), const char *before,
                            const char *after) {
    pace_result_add_number(table, name, number,
                           isnan(number) ? ""
                                         : pace_pool_format(table->pool, "%s%s%s", before,
                                                            format(number).text, after));
}

void pace_result_add_quantity(pace_result_table *table, const char *name, double number,
                              pace_short_text (*format)(double)) {
    pace_result_add_marked(table, name, number, format, "", "");
}

void pace_result_add_missing(pace_result_table *table, const char *name, const char *text) {
    pace_result_add(table, name, (pace_result_cell){PACE_RESULT_NUMBER, 0, text, NAN});
}

void pace_result_add_score(pace_result_table *table, const char *name, double score) {
    const char *text = isnan(score) ? "-" : pace_pool_format(table->pool, "%.4f", score);
    pace_result_add(table, name,
                    (pace_result_cell){PACE_RESULT_NUMBER, PACE_ALL_DIGITS, text, score});
}

void pace_result_drop_last_row(pace_result_table *table) {
    table->cell_count = pace_min(table->cell_count, --table->row_count * table->column_count);
}

static pace_result_cell cell_at(const pace_result_table *table, int64_t row, int64_t column,
                                pace_result_buffer *buffer) {
    if (table->compute && row < table->row_count)
        return table->compute(table->source, row, column, buffer);
    const int64_t index = row * table->column_count + column;
    return index < table->cell_count ? table->cells[index] : pace_result_text(NULL);
}

void pace_result_drop_empty_columns(pace_result_table *table) {
    const pace_result_table all = *table;
    pace_result_buffer buffer;
    bool *filled = pace_pool_take(all.pool, all.column_count, sizeof *filled);
    if (!filled)
        return;
    for (int64_t row = 0; row < all.row_count; row++)
        for (int64_t column = 0; column < all.column_count; column++)
            filled[column] |= *pace_result_shown(&all, row, column, &buffer).text != '\0';
    table->row_count = table->column_count = table->cell_count = 0;
    for (int64_t row = 0; row < all.row_count; row++) {
        pace_result_add_row(table);
        for (int64_t column = 0; column < all.column_count; column++)
            if (filled[column])
                pace_result_add(table, all.names[column], cell_at(&all, row, column, &buffer));
    }
}

/* printf would be most of the time that predictions take to write. */
const char *pace_result_digits(double number, int decimals, pace_result_buffer *buffer) {
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    if (!isfinite(number))
        return NULL;
    if (decimals < 0 || fabs(number) * scales[decimals] >= 1e18) {
        snprintf(buffer->text, sizeof buffer->text, decimals < 0 ? "%.15g" : "%.0f", number);
        return buffer->text;
    }
    const long long scaled = llround(number * scales[decimals]);
    char *first = buffer->text + sizeof buffer->text;
    *--first = '\0';
    unsigned long long rest = llabs(scaled);
    for (int i = 0; i < decimals; i++, rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (decimals > 0)
        *--first = '.';
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (scaled < 0)
        *--first = '-';
    return first;
}

const char *pace_result_value(const pace_result_table *table, int64_t row, int64_t column,
                              bool *is_text, pace_result_buffer *buffer) {
    const pace_result_cell cell = cell_at(table, row, column, buffer);
    *is_text = cell.kind == PACE_RESULT_TEXT;
    return cell.kind == PACE_RESULT_NUMBER ? pace_result_digits(cell.number, cell.decimals, buffer)
                                           : cell.text;
}

pace_result_cell pace_result_shown(const pace_result_table *table, int64_t row, int64_t column,
                                   pace_result_buffer *buffer) {
    pace_result_cell cell = cell_at(table, pace_max(0, row), column, buffer);
    if (row < 0)
        cell.text = table->names[column];
    else if (cell.kind == PACE_RESULT_NUMBER && !cell.text)
        cell.text = pace_result_digits(cell.number, cell.decimals, buffer);
    cell.text = cell.text ? cell.text : "";
    return cell;
}

/* A program that has set a locale with a decimal comma must still get valid SVG and CSV. */
pace_status pace_render(char **text, pace_printer *print, const void *subject, pace_error *error) {
    size_t size = 0;
    *text = NULL;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return PACE_OUT_OF_MEMORY(error);
    const locale_t callers = uselocale(plain);
    pace_pool pool = {0};
    FILE *out = open_memstream(text, &size);
    if (out)
        print(out, &pool, subject);
    const bool is_whole = out && !pool.exhausted && !ferror(out);
    pace_pool_free(&pool);
    uselocale(callers);
    freelocale(plain);
    if (out && fclose(out) == 0 && is_whole && *text)
        return PACE_OK;
    free(*text);
    *text = NULL;
    return PACE_OUT_OF_MEMORY(error);
}

typedef struct table_request {
    const pace_result_table *table;
    pace_result_writer *writer;
} table_request;

static void print_table(FILE *out, pace_pool *pool, const void *subject) {
    (void)pool;
    const table_request *request = subject;
    request->writer(out, request->table);
}

pace_status pace_result_render(char **text, const pace_result_table *table,
                               pace_result_writer *writer, pace_error *error) {
    return pace_render(text, print_table, &(table_request){table, writer}, error);
}

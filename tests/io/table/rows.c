#include "rows.h"

#include <stdio.h>

static void print_cells(FILE *stream, const pace_cell *cells, int64_t count, char last) {
    for (int64_t i = 0; i < count; i++) {
        fwrite(cells[i].text, 1, (size_t)cells[i].length, stream);
        fputc(i + 1 < count ? '|' : last, stream);
    }
}

pace_status read_rows(char **out, const char *path, const pace_table_options *options,
                      pace_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    pace_table *table = NULL;
    pace_status status = pace_table_open(&table, path, options, error);
    if (status == PACE_OK && table->has_header) {
        fputc('[', stream);
        print_cells(stream, table->names, table->column_count, ']');
    }
    while (status == PACE_OK && (status = pace_table_next(table, error)) == PACE_OK && table->cells)
        print_cells(stream, table->cells, table->column_count, '/');
    pace_table_free(table);
    fclose(stream);
    if (out)
        *out = text;
    else
        free(text);
    return status;
}

void assert_rows(const char *path, const char *expected) {
    pace_error error;
    char *rows = NULL;
    assert_ok(read_rows(&rows, path, NULL, &error));
    require(strcmp(rows, expected) == 0, "read\n%.300s\nand not\n%.300s", rows, expected);
    free(rows);
}

void assert_refused(const char *path, const char *part) {
    pace_error error = {"no error"};
    const pace_status status = read_rows(NULL, path, NULL, &error);
    assert_contains(error.message, part);
    assert_int_equal(status, PACE_ERROR_INPUT);
}

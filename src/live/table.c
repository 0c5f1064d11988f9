#include "live/table.h"

#include "base/file.h"
#include "io/csv_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

pace_status pace_table_draft_open(pace_table_draft **out, pace_live_table shape, const char *folder,
                                  pace_error *error) {
    pace_table_draft *draft = *out = pace_allocate(1, sizeof *draft, "the answer", error);
    if (!draft)
        return PACE_ERROR_MEMORY;
    PACE_TRY(PACE_STORE_RESERVE(draft->numbers, pace_times(shape.rows, shape.number_columns),
                                ((pace_room){folder, "the answer"}), error));
    shape.numbers = draft->numbers;
    shape.names = draft->names = pace_pool_take(
        &draft->pool, shape.text_columns + shape.number_columns, sizeof *draft->names);
    shape.texts = draft->texts = pace_pool_take(
        &draft->pool, pace_times(shape.rows, shape.text_columns), sizeof *draft->texts);
    draft->table = shape;
    return draft->names && draft->texts ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

pace_status pace_table_draft_end(pace_live_table **out, pace_table_draft *draft, pace_status status,
                                 pace_error *error) {
    if (status == PACE_OK && draft->pool.exhausted)
        status = PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK)
        *out = &draft->table;
    else
        pace_live_table_free((pace_live_table *)draft);
    return status;
}

void pace_live_table_free(pace_live_table *table) {
    pace_table_draft *draft = (pace_table_draft *)table;
    if (!draft)
        return;
    pace_store_free(draft->numbers);
    pace_pool_free(&draft->pool);
    free(draft);
}

static void print_number(FILE *out, const pace_live_table *table, int64_t row, int64_t column) {
    const float number = table->numbers[row * table->number_columns + column];
    if (column < table->whole_columns)
        fprintf(out, "%lld", (long long)number);
    else
        pace_print_decimals(out, number);
}

static void print_csv(FILE *out, const pace_live_table *table, int64_t number_columns) {
    for (int64_t column = 0; column < table->text_columns + number_columns; column++) {
        fputs(column > 0 ? "," : "", out);
        pace_csv_print_cell(out, table->names[column]);
    }
    fputc('\n', out);
    for (int64_t row = 0; row < table->rows && !ferror(out); row++) {
        for (int64_t column = 0; column < table->text_columns; column++) {
            fputs(column > 0 ? "," : "", out);
            pace_csv_print_cell(out, table->texts[row * table->text_columns + column]);
        }
        for (int64_t column = 0; column < number_columns; column++) {
            fputc(',', out);
            print_number(out, table, row, column);
        }
        fputc('\n', out);
    }
}

void pace_print_json_text(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ')
            fprintf(out, "\\u%04x", *at);
        else if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else
            fputc(*at, out);
    }
    fputc('"', out);
}

void pace_print_json_row(FILE *out, const pace_live_table *table, int64_t row, int64_t first) {
    for (int64_t column = first; column < table->text_columns + table->number_columns; column++) {
        fputs(column > first ? ", " : "{", out);
        pace_print_json_text(out, table->names[column]);
        fputs(": ", out);
        if (column < table->text_columns)
            pace_print_json_text(out, table->texts[row * table->text_columns + column]);
        else
            print_number(out, table, row, column - table->text_columns);
    }
    fputc('}', out);
}

static void print_json(FILE *out, const pace_live_table *table) {
    fputs("{\"format\": 1, \"rows\": [", out);
    for (int64_t row = 0; row < table->rows && !ferror(out); row++) {
        fputs(row > 0 ? ",\n" : "\n", out);
        pace_print_json_row(out, table, row, 0);
    }
    fputs("\n]}\n", out);
}

/* Version 1.0: a signature, the header's length, and a header that spaces and a line end pad so
 * that the values are aligned. */
static void print_npy(FILE *out, const pace_live_table *table) {
    enum { SIGNATURE = 8, LENGTH = 2, WHOLE = 128, HEADER = WHOLE - SIGNATURE - LENGTH };
    char header[HEADER];
    snprintf(header, sizeof header,
             "{'descr': '<f4', 'fortran_order': False, 'shape': (%lld, %lld), }",
             (long long)table->rows, (long long)table->number_columns);
    fwrite("\x93NUMPY\x01\x00", 1, SIGNATURE, out);
    fwrite(&(uint16_t){HEADER}, 1, LENGTH, out);
    fprintf(out, "%-*s\n", HEADER - 1, header);
    fwrite(table->numbers, sizeof(float), (size_t)(table->rows * table->number_columns), out);
}

/* Gives the errno of a write that failed. */
static int print(FILE *out, const pace_live_table *table, pace_live_format format) {
    if (format == PACE_LIVE_JSON)
        print_json(out, table);
    else if (format == PACE_LIVE_NPY)
        print_npy(out, table);
    else
        print_csv(out, table, format == PACE_LIVE_TEXTS ? 0 : table->number_columns);
    return fflush(out) == 0 && !ferror(out) ? 0 : errno ? errno : EIO;
}

pace_status pace_live_table_write(const pace_live_table *table, const char *path,
                                  pace_live_format format, pace_error *error) {
    if (!table || !path || (unsigned)format > PACE_LIVE_TEXTS)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give a table, a path and a known format");
    const bool is_standard = strcmp(path, "-") == 0;
    if (!is_standard && (pace_path_is_file(path) || !pace_path_exists(path))) {
        pace_writer file;
        PACE_TRY(pace_writer_open(&file, path, error));
        file.failure = print(file.stream, table, format);
        return pace_writer_commit(&file, error);
    }
    FILE *out = is_standard ? stdout : fopen(path, "wbe"); /* a pipe or a device */
    const int failure = out ? print(out, table, format) : errno;
    if (out && !is_standard)
        fclose(out);
    if (failure)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write %s: %s",
                         is_standard ? "standard output" : path, strerror(failure));
    return PACE_OK;
}

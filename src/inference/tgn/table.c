#include "inference/tgn/table.h"

#include "inference/tgn/lateness.h"

#include <stdlib.h>
#include <string.h>

/* Version 1.0, and the header's length. NumPy would pad a matrix's header to 128 bytes in all, so
 * the 192 here tell our files from the user's. */
#define NPY_OPENING "\x93NUMPY\x01\x00\xB6\x00"
enum { NPY_HEADER = 0xB6 };

pace_status pace_live_draft_begin(pace_live_draft **draft, pace_live_table **out,
                                  const pace_live *live, const pace_live_request *request,
                                  pace_error *error) {
    if (!out || !live)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `live` must not be NULL");
    *out = NULL;
    pace_live_request own;
    PACE_TRY(pace_options_copy(&own, sizeof own, request, error));
    PACE_TRY(pace_lateness_check(&live->window, error));
    PACE_TRY(pace_saver_check_input(&live->saver, own.data, error));
    if (!(*draft = pace_allocate(1, sizeof **draft, "the answer", error)))
        return PACE_ERROR_MEMORY;
    (*draft)->request = own;
    return PACE_OK;
}

pace_status pace_live_draft_reserve(pace_live_draft *draft, pace_live_table shape,
                                    const pace_live *live, pace_error *error) {
    PACE_TRY(PACE_STORE_RESERVE(draft->numbers, pace_times(shape.rows, shape.number_columns),
                                pace_events_room(live->state.events, "the answer"), error));
    shape.numbers = draft->numbers;
    shape.names = draft->names = pace_pool_take(
        &draft->pool, shape.text_columns + shape.number_columns, sizeof *draft->names);
    shape.texts = draft->texts = pace_pool_take(
        &draft->pool, pace_times(shape.rows, shape.text_columns), sizeof *draft->texts);
    draft->table = shape;
    return draft->names && draft->texts ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

void pace_live_table_free(pace_live_table *table) {
    pace_live_draft *draft = (pace_live_draft *)table;
    if (!draft)
        return;
    pace_store_free(draft->numbers);
    pace_pool_free(&draft->pool);
    free(draft->queries.nodes);
    free(draft->queries.ids);
    free(draft->passthrough.text);
    free(draft);
}

static pace_result_cell live_cell(const void *source, int64_t row, int64_t column,
                                  pace_result_buffer *buffer) {
    (void)buffer;
    const pace_live_table *table = source;
    if (column < table->text_columns)
        return pace_result_text(table->texts[row * table->text_columns + column]);
    column -= table->text_columns;
    return pace_result_fixed(table->numbers[row * table->number_columns + column],
                             column < table->whole_columns ? 0 : PACE_FLOAT_DECIMALS);
}

pace_result_table pace_live_table_view(const pace_live_table *table, pace_live_format format) {
    const int64_t numbers = format == PACE_LIVE_TEXTS ? 0 : table->number_columns;
    return (pace_result_table){.names = table->names,
                               .column_count = table->text_columns + numbers,
                               .row_count = table->rows,
                               .holds_ids = true,
                               .compute = live_cell,
                               .source = table};
}

static void print_npy(FILE *out, const pace_live_table *table) {
    char header[NPY_HEADER];
    snprintf(header, sizeof header,
             "{'descr': '<f4', 'fortran_order': False, 'shape': (%lld, %lld), }",
             (long long)table->rows, (long long)table->number_columns);
    fwrite(NPY_OPENING, 1, sizeof NPY_OPENING - 1, out);
    fprintf(out, "%-*s\n", NPY_HEADER - 1, header);
    fwrite(table->numbers, sizeof(float), (size_t)(table->rows * table->number_columns), out);
}

/* Whether the file begins with the header of the result table `context`, as far as its head
 * reaches.
 */
static pace_status has_header(bool *is_ours, const pace_file_head *head, const void *context,
                              pace_error *error) {
    pace_result_table header = *(const pace_result_table *)context;
    header.row_count = 0;
    PACE_AUTO_FREE char *line = NULL;
    PACE_TRY(pace_result_render(&line, &header, pace_result_write_csv, error));
    *is_ours = strncmp(head->bytes, line, strnlen(line, sizeof head->bytes - 1)) == 0;
    return PACE_OK;
}

static pace_status is_our_npy(bool *is_ours, const pace_file_head *head, const void *context,
                              pace_error *error) {
    static const char opening[] = NPY_OPENING "{'descr': '<f4', ";
    (void)context, (void)error;
    *is_ours =
        head->size >= sizeof opening && memcmp(head->bytes, opening, sizeof opening - 1) == 0;
    return PACE_OK;
}

pace_file_kind pace_live_file_kind(const pace_result_table *view, pace_live_format format) {
    const pace_file_kind kinds[] = {
        [PACE_LIVE_CSV] = {"a table of these columns", .recognise = has_header, view},
        [PACE_LIVE_JSON] = {"a table in JSON", PACE_RESULT_JSON_OPENING},
        [PACE_LIVE_NPY] = {"an array", .recognise = is_our_npy},
        [PACE_LIVE_TEXTS] = {"a list of ids", .recognise = has_header, view},
    };
    return kinds[format];
}

pace_status pace_live_file_stage(pace_writer *file, pace_output_file output,
                                 const pace_result_table *view, pace_live_format format,
                                 pace_error *error) {
    PACE_TRY(pace_output_open(file, output, error));
    if (format == PACE_LIVE_JSON)
        pace_result_write_json(file->stream, view);
    else if (format == PACE_LIVE_NPY)
        print_npy(file->stream, view->source);
    else
        pace_result_write_csv(file->stream, view);
    return pace_writer_flush(file, error);
}

pace_status pace_live_table_write(const pace_live_table *table, const char *path,
                                  pace_live_format format, pace_error *error) {
    if (!table || !path || (unsigned)format > PACE_LIVE_TEXTS)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give a table, a path and a known format");
    pace_writer file;
    const pace_result_table view = pace_live_table_view(table, format);
    const pace_output_file output = {path, pace_live_file_kind(&view, format)};
    PACE_TRY(pace_live_file_stage(&file, output, &view, format, error));
    return pace_writer_commit(&file, error);
}

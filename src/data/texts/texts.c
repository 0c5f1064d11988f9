/* Reads the rows of a table of texts into memory. */
#include "base/memory.h"
#include "base/monitor.h"
#include "data/texts/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The arrays that grow with the rows. Until the last row, cells have only their lengths. */
typedef struct rows {
    char *bytes;
    int64_t byte_count, bytes_capacity, cells_capacity, labels_capacity, lines_capacity;
    int64_t blank_capacity;
    int64_t empty_texts, first_empty_line;
} rows;

static pace_status add_label(pace_text_reader *reader, rows *read, pace_error *error) {
    const pace_table *table = reader->table;
    pace_texts *texts = reader->texts;
    const pace_cell label = table->cells[reader->label_column];
    if (table->has_header && pace_cell_equals(label, table->names[reader->label_column]) &&
        pace_cell_equals(table->cells[reader->text_columns[0]],
                         table->names[reader->text_columns[0]]))
        return PACE_BAD_CELL(table, reader->label_column, error,
                             "is the header again; remove the row");
    const int64_t known = reader->spellings.count;
    uint32_t number = 0;
    PACE_TRY(pace_interner_add(&reader->spellings, label, &number, error));
    if (number == PACE_NOT_INTERNED)
        return PACE_BAD_CELL(
            table, reader->label_column, error,
            "comes after %s different labels, which look like ids and not classes; "
            "name another column with --label",
            pace_format_integer(known).text);
    if (number == known) {
        PACE_TRY(pace_reserve(&reader->first_lines, &read->lines_capacity, known + 1,
                              sizeof *reader->first_lines, "the labels", error));
        reader->first_lines[number] = table->line;
    }
    PACE_TRY(pace_reserve(&texts->labels, &read->labels_capacity, texts->count + 1,
                          sizeof *texts->labels, "the labels", error));
    texts->labels[texts->count] = (int32_t)number;
    return PACE_OK;
}

/* In a file that is sorted by its label, the first rows cannot tell that from a constant column.
 * While the choice has been constant too, the column that varies first can take its place. */
static pace_status follow_varying_label(pace_text_reader *reader, pace_error *error) {
    pace_roles *roles = &reader->roles;
    const pace_table *table = reader->table;
    for (int64_t i = 0; i < roles->passed_end && reader->spellings.count == 1; i++) {
        pace_column *rival = &roles->columns[i], *chosen = &roles->columns[reader->label_column];
        const pace_cell first = pace_table_sample(table, 0, i);
        if (rival->passed_for != PACE_ROLE_LABEL || rival->role != PACE_ROLE_OPEN ||
            rival->variety.varies || pace_cell_equals(table->cells[i], first))
            continue;
        chosen->role = PACE_ROLE_OPEN;
        chosen->passed_for = PACE_ROLE_LABEL;
        roles->passed_end = pace_max(roles->passed_end, chosen->index + 1);
        PACE_TRY(pace_roles_take(roles, PACE_ROLE_LABEL, reader->label_column = i, error));
        const pace_interner empty = {.limit = reader->spellings.limit};
        pace_interner_free(&reader->spellings);
        reader->spellings = empty;
        return pace_interner_add(&reader->spellings, first, &(uint32_t){0}, error);
    }
    return PACE_OK;
}

static pace_status mark_blank(pace_text_reader *reader, rows *read, pace_error *error) {
    pace_texts *texts = reader->texts;
    PACE_TRY(pace_reserve(&texts->blank, &read->blank_capacity, texts->count + 1,
                          sizeof *texts->blank, "the texts", error));
    texts->blank[texts->count] = reader->table->is_blank;
    return PACE_OK;
}

static pace_status add_row(pace_text_reader *reader, rows *read, pace_error *error) {
    pace_texts *texts = reader->texts;
    PACE_TRY(follow_varying_label(reader, error));
    pace_roles_watch(&reader->roles);
    PACE_TRY(pace_reserve(&texts->cells, &read->cells_capacity, (texts->count + 1) * texts->width,
                          sizeof *texts->cells, "the texts", error));
    for (int i = 0; i < texts->width; i++) {
        const pace_cell cell = reader->table->cells[reader->text_columns[i]];
        PACE_TRY(pace_reserve(&read->bytes, &read->bytes_capacity,
                              read->byte_count + cell.length + 1, 1, "the texts", error));
        memcpy(read->bytes + read->byte_count, cell.text, (size_t)cell.length);
        read->byte_count += cell.length;
        texts->cells[texts->count * texts->width + i].length = cell.length;
        if (cell.length == 0 && !reader->table->is_blank && read->empty_texts++ == 0)
            read->first_empty_line = reader->table->line;
    }
    PACE_TRY((reader->request.unlabelled ? mark_blank : add_label)(reader, read, error));
    PACE_TRY(pace_kept_add_row(&texts->kept, reader->table, error));
    texts->count++;
    return PACE_OK;
}

static pace_status read_rows(pace_text_reader *reader, pace_error *error) {
    pace_texts *texts = reader->texts;
    rows read = {0};
    pace_status status = PACE_OK;
    while (status == PACE_OK && (status = pace_table_next(reader->table, error)) == PACE_OK &&
           reader->table->cells)
        status = add_row(reader, &read, error);
    const char *at = pace_pool_keep(&texts->storage, read.bytes);
    PACE_TRY(status);
    if (texts->storage.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < texts->count * texts->width; at += texts->cells[i++].length)
        texts->cells[i].text = at;
    pace_roles_end_watch(&reader->roles);
    pace_text_columns_note(reader);
    if (read.empty_texts > 0)
        pace_note(reader->request.monitor, "%s: kept %s empty text%s, the first at line %" PRId64,
                  reader->table->name, pace_format_integer(read.empty_texts).text,
                  read.empty_texts == 1 ? "" : "s", read.first_empty_line);
    return PACE_OK;
}

static void keep_names(const pace_text_reader *reader) {
    pace_texts *texts = reader->texts;
    if (reader->table->has_header)
        texts->column_names = pace_pool_take(&texts->storage, texts->width, sizeof(char *));
    for (int i = 0; texts->column_names && i < texts->width; i++)
        texts->column_names[i] =
            pace_pool_cell(&texts->storage, reader->table->names[reader->text_columns[i]]);
    if (reader->table->has_header && reader->label_column >= 0)
        texts->label_name =
            pace_pool_cell(&texts->storage, reader->table->names[reader->label_column]);
    for (int64_t i = 0; reader->table->has_header && i < reader->table->column_count; i++)
        if (i != reader->label_column && reader->roles.columns[i].role != PACE_ROLE_TEXT &&
            reader->table->names[i].length > 0)
            pace_list_add(&texts->storage, &texts->left_out,
                          pace_pool_cell(&texts->storage, reader->table->names[i]));
    for (int i = 0; i < texts->width; i++)
        texts->columns[i] = reader->text_columns[i] + 1;
    texts->columns[texts->width] = reader->label_column + 1;
    texts->column_count = reader->table->column_count;
    snprintf(texts->sha256, sizeof texts->sha256, "%s", pace_table_sha256(reader->table));
}

static pace_status read_table(pace_text_reader *reader, pace_error *error) {
    const pace_texts_request *request = &reader->request;
    PACE_TRY(pace_text_columns_find(reader, error));
    PACE_TRY(pace_kept_choose(&reader->texts->kept, reader->table, request->keep, error));
    PACE_TRY(pace_text_columns_check(reader, error));
    PACE_TRY(read_rows(reader, error));
    if (request->unlabelled)
        return PACE_OK;
    PACE_TRY(pace_classes_make(reader, error));
    return request->like || request->text || request->split_v1
               ? PACE_OK
               : pace_texts_check_leaks(reader, error);
}

static pace_status load(pace_text_reader *reader, const pace_prose *prose, pace_error *error) {
    const pace_texts_request *request = &reader->request;
    if (reader->like->width < 0 || reader->like->width > PACE_MAX_TEXTS)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "a model reads one text or two, not %d",
                         reader->like->width);
    const pace_table_options options = {.prose = prose,
                                        .encoding = request->encoding,
                                        .monitor = request->monitor,
                                        .keeps_blank_rows = request->unlabelled};
    PACE_TRY(pace_table_open(&reader->table, request->path, &options, error));
    PACE_TRY(pace_questions_end(&reader->roles.questions, reader->table, read_table(reader, error),
                                error));
    keep_names(reader);
    return reader->texts->storage.exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_texts_load(pace_texts *texts, const pace_texts_request *request,
                            pace_error *error) {
    enum { MAX_LABELS = 1000000 };
    static const pace_texts unknown;
    *texts = (pace_texts){0};
    pace_text_reader reader = {*request, request->like ? request->like : &unknown, texts,
                               .spellings.limit = MAX_LABELS};
    const pace_prose prose = {.is_name = pace_text_header_is_expected,
                              .context = &reader,
                              .may_be_lines = request->unlabelled};
    const pace_status status = load(&reader, &prose, error);
    free(reader.roles.columns);
    pace_table_free(reader.table);
    pace_interner_free(&reader.spellings);
    free(reader.first_lines);
    pace_pool_free(&reader.words);
    if (status != PACE_OK)
        pace_texts_free(texts);
    return status;
}

void pace_texts_free(pace_texts *texts) {
    if (!texts)
        return;
    free(texts->cells);
    free(texts->labels);
    free(texts->blank);
    pace_kept_free(&texts->kept);
    pace_pool_free(&texts->storage);
    *texts = (pace_texts){0};
}

json_t *pace_texts_layout_json(const pace_texts *texts, bool split_v1, bool defaults_v1) {
    json_t *names = json_array();
    for (int i = 0; i < texts->width; i++)
        pace_json_push(&names, pace_json_text(texts->column_names ? texts->column_names[i] : NULL));
    if (split_v1)
        return json_pack("{so}", "text_columns", names);
    json_t *layout =
        json_pack("{so s{sI s[III]}}", "text_columns", names, "layout", "column_count",
                  (json_int_t)texts->column_count, "columns", (json_int_t)texts->columns[0],
                  (json_int_t)texts->columns[1], (json_int_t)texts->columns[2]);
    if (defaults_v1 || texts->left_out.count == 0)
        return layout;
    json_t *left_out = json_array();
    for (int64_t i = 0; i < texts->left_out.count; i++)
        pace_json_push(&left_out, pace_json_text(texts->left_out.items[i]));
    pace_json_set(&layout, "left_out", left_out);
    return layout;
}

pace_status pace_texts_load_alike(pace_texts *texts, pace_texts_request request,
                                  const json_t *layout, pace_error *error) {
    const json_t *trained = json_object_get(layout, "text_columns");
    const char *names[] = {json_string_value(json_array_get(trained, 0)),
                           json_string_value(json_array_get(trained, 1))};
    pace_texts like = request.like ? *request.like : (pace_texts){0};
    like.width = (int)pace_min((int64_t)json_array_size(trained), PACE_MAX_TEXTS);
    like.column_names = names[0] && (like.width == 1 || names[1]) ? names : NULL;
    like.column_count =
        pace_max(json_integer_value(pace_json_at(layout, "layout.column_count")), 0);
    for (size_t i = 0; i < PACE_COUNT(like.columns); i++)
        like.columns[i] =
            json_integer_value(json_array_get(pace_json_at(layout, "layout.columns"), i));
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    const json_t *left_out = json_object_get(layout, "left_out");
    for (size_t i = 0; i < json_array_size(left_out); i++)
        if (json_is_string(json_array_get(left_out, i)))
            pace_list_add(&pool, &like.left_out, json_string_value(json_array_get(left_out, i)));
    request.unlabelled = !request.like;
    request.like = &like;
    return pool.exhausted ? PACE_OUT_OF_MEMORY(error) : pace_texts_load(texts, &request, error);
}

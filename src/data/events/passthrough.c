/* The passthrough columns, which predict copies to its output: the row id, the source, the
 * destination, the time and the label. */
#include "data/events/reader.h"

static pace_status keep(pace_passthrough *passthrough, pace_cell cell, pace_error *error) {
    PACE_TRY(pace_reserve(&passthrough->text, &passthrough->capacity,
                          passthrough->size + cell.length + 1, 1, "the rows' ids", error));
    if (cell.length > 0)
        memcpy(passthrough->text + passthrough->size, cell.text, (size_t)cell.length);
    passthrough->size += cell.length;
    passthrough->text[passthrough->size++] = '\0';
    return PACE_OK;
}

pace_status pace_passthrough_begin(pace_event_reader *reader, pace_error *error) {
    static const char *const unnamed[PACE_ROLE_EMPTY + 1] = {
        [PACE_ROLE_SOURCE] = "source", [PACE_ROLE_DESTINATION] = "destination",
        [PACE_ROLE_TIME] = "time",     [PACE_ROLE_TIME_OF_DAY] = "time_of_day",
        [PACE_ROLE_LABEL] = "label",   [PACE_ROLE_ROW_ID] = "id"};
    const pace_table *table = reader->table;
    pace_passthrough *passthrough = reader->request.passthrough;
    int64_t chosen[PACE_COUNT(unnamed)] = {0}; /* for each role, its column plus one */
    for (int64_t column = 0; column < table->column_count; column++) {
        int64_t *rival = &chosen[reader->roles.columns[column].role];
        if (!*rival || table->names[*rival - 1].length == 0)
            *rival = column + 1;
    }
    for (int64_t column = 0; column < table->column_count; column++) {
        const pace_role role = reader->roles.columns[column].role;
        if (!unnamed[role] || chosen[role] != column + 1)
            continue;
        const pace_cell name = table->names[column];
        passthrough->columns[passthrough->column_count++] = column;
        if (role == PACE_ROLE_ROW_ID && (name.length > 0 || !table->has_header))
            passthrough->id_place =
                passthrough->column_count; /* a data frame's index names no event */
        PACE_TRY(keep(passthrough, name.length > 0 ? name : pace_cell_of(unnamed[role]), error));
    }
    return PACE_OK;
}

pace_status pace_passthrough_read(pace_event_reader *reader, pace_error *error) {
    pace_passthrough *passthrough = reader->request.passthrough;
    for (int64_t i = 0; i < passthrough->column_count; i++)
        PACE_TRY(keep(passthrough, reader->table->cells[passthrough->columns[i]], error));
    passthrough->row_count++;
    return PACE_OK;
}

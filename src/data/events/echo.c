/* Keeps the cells that tell a row from the others: its id, its two ends, its time and its label. */
#include "data/events/loader.h"

static pace_status keep(pace_echo *echo, pace_cell cell, pace_error *error) {
    PACE_TRY(pace_reserve(&echo->text, &echo->capacity, echo->size + cell.length + 1, 1,
                          "the rows' ids", error));
    if (cell.length > 0)
        memcpy(echo->text + echo->size, cell.text, (size_t)cell.length);
    echo->size += cell.length;
    echo->text[echo->size++] = '\0';
    return PACE_OK;
}

pace_status pace_echo_begin(pace_loader *loader, pace_error *error) {
    static const char *const unnamed[PACE_ROLE_EMPTY + 1] = {
        [PACE_ROLE_SOURCE] = "source", [PACE_ROLE_DESTINATION] = "destination",
        [PACE_ROLE_TIME] = "time",     [PACE_ROLE_TIME_OF_DAY] = "time_of_day",
        [PACE_ROLE_LABEL] = "label",   [PACE_ROLE_ROW_ID] = "id"};
    const pace_table *table = loader->table;
    pace_echo *echo = loader->request.echo;
    int64_t chosen[PACE_COUNT(unnamed)] = {0}; /* for each role, its column plus one */
    for (int64_t column = 0; column < table->column_count; column++) {
        int64_t *rival = &chosen[loader->columns[column].role];
        if (!*rival || table->names[*rival - 1].length == 0)
            *rival = column + 1;
    }
    for (int64_t column = 0; column < table->column_count; column++) {
        const pace_role role = loader->columns[column].role;
        if (!unnamed[role] || chosen[role] != column + 1)
            continue;
        const pace_cell name = table->names[column];
        echo->columns[echo->column_count++] = column;
        if (role == PACE_ROLE_ROW_ID && (name.length > 0 || !table->has_header))
            echo->id_place = echo->column_count; /* a data frame's index names no event */
        PACE_TRY(keep(echo, name.length > 0 ? name : pace_cell_of(unnamed[role]), error));
    }
    return PACE_OK;
}

pace_status pace_echo_read(pace_loader *loader, pace_error *error) {
    pace_echo *echo = loader->request.echo;
    for (int64_t i = 0; i < echo->column_count; i++)
        PACE_TRY(keep(echo, loader->table->cells[echo->columns[i]], error));
    echo->row_count++;
    return PACE_OK;
}

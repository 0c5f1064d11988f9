/* Scores for a table of events. */
#include "base/monitor.h"
#include "data/events/events.h"
#include "inference/tgn/live.h"
#include "inference/tgn/table.h"

#include <math.h>
#include <stdlib.h>

/* Takes over the text of the passthrough columns. */
static pace_status draft_rows(pace_live_draft **out, const pace_live *live,
                              pace_passthrough *passthrough, pace_error *error) {
    static const char *const scores[] = {"probability", "label_probability"};
    const int64_t rows = passthrough->row_count, columns = passthrough->column_count;
    const pace_live_table shape = {rows, columns, pace_live_score_count(live)};
    PACE_TRY(pace_live_draft_open(out, shape, live->state.events->folder, error));
    pace_live_draft *draft = *out;
    const char *cell = pace_pool_keep(&draft->pool, passthrough->text);
    passthrough->text = NULL;
    if (draft->pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = -columns; i < rows * columns; i++, cell += strlen(cell) + 1)
        *(i < 0 ? &draft->names[i + columns] : &draft->texts[i]) = cell;
    memcpy(draft->names + columns, scores, (size_t)shape.number_columns * sizeof *scores);
    return PACE_OK;
}

static bool is_blank(const pace_live_table *table, int64_t row) {
    for (int64_t i = 0; i < table->text_columns; i++)
        if (table->texts[row * table->text_columns + i][0] != '\0')
            return false;
    return true;
}

/* Lists the row ids of the rows that are events; `*out` stays NULL if the input has no ids. */
static pace_status list_row_ids(const char ***out, pace_live_draft *draft, int64_t id_place,
                                pace_error *error) {
    const pace_live_table *table = &draft->table;
    if (id_place == 0)
        return PACE_OK;
    const char **id = *out = pace_pool_take(&draft->pool, table->rows, sizeof *id);
    for (int64_t row = 0; id && row < table->rows; row++)
        if (!is_blank(table, row))
            *id++ = table->texts[row * table->text_columns + id_place - 1];
    return id ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

/* Moves the events' scores down to their rows, and leaves NaN in the blank ones. */
static void spread_scores(pace_live_draft *draft, int64_t events) {
    const pace_live_table *table = &draft->table;
    const int64_t width = table->number_columns;
    for (int64_t row = table->rows - 1; row >= events; row--) {
        const bool is_event = !is_blank(table, row);
        events -= is_event;
        for (int64_t i = 0; i < width; i++)
            draft->numbers[row * width + i] = is_event ? draft->numbers[events * width + i] : NAN;
    }
}

static void note_strangers(const pace_live *live, const pace_events *later, int64_t known) {
    int64_t count = 0;
    for (int64_t i = 0; i < later->count; i++)
        count += later->list[i].source >= known || later->list[i].destination >= known;
    pace_note(live->monitor, "events: %s, of which %s with a node that is new to the state",
              pace_format_integer(later->count).text, pace_format_integer(count).text);
}

static pace_status score(pace_live *live, pace_events *later, bool takes_in, float *scores,
                         pace_error *error) {
    const int64_t known = live->state.events->node_count;
    PACE_TRY(pace_events_translate(later, live->state.events, takes_in, error));
    note_strangers(live, later, known);
    return pace_live_score(live, later, takes_in, scores, error);
}

static pace_status score_and_keep(pace_live *live, pace_events *later, pace_file_fingerprint print,
                                  float *scores, pace_error *error) {
    PACE_TRY(score(live, later, true, scores, error));
    return pace_fingerprints_add(&live->state.files, print, error);
}

static pace_status fill_rows(pace_live_draft *draft, pace_live *live, pace_events *later,
                             int64_t id_place, const pace_live_request *request,
                             pace_error *error) {
    pace_tgn_state *state = &live->state;
    const char **ids = NULL;
    PACE_TRY(list_row_ids(&ids, draft, id_place, error));
    const pace_file_rows rows = {later, ids};
    const pace_tolerance tolerance = {live->max_gap, request->allow_repeats || request->no_update};
    PACE_TRY(pace_state_check_later(state, rows, request->data, tolerance, error));
    if (state->events->count == 0)
        PACE_TRY(pace_live_check_time(live, later->list[0].time, "the earliest time", error));
    if (request->no_update)
        return score(live, later, false, draft->numbers, error);
    const pace_file_fingerprint print = pace_file_fingerprint_of(rows);
    PACE_TRY(pace_live_begin_transaction(live, !request->no_rollback, error));
    PACE_TRY(
        pace_live_end_transaction(live, score_and_keep(live, later, print, draft->numbers, error)));
    json_decref(state->last_id);
    state->last_id = NULL;
    return PACE_OK;
}

pace_status pace_live_predict(pace_live_table **out, pace_live *live,
                              const pace_live_request *request, pace_error *error) {
    pace_live_request own;
    PACE_TRY(pace_live_begin(out, live, &own, request, error));
    pace_passthrough passthrough = {0};
    const pace_events_request table = {
        .path = own.data,
        .options = own.events,
        .monitor = live->monitor,
        .folder = live->state.events->folder,
        .ignores_label = true,
        .config = live->run.config,
        .is_unix = pace_state_is_unix(&live->state),
        .is_unsplit = true,
        .skips_features = own.no_update && !live->run.settings.label,
        .passthrough = &passthrough,
    };
    pace_events *later = NULL;
    pace_live_draft *draft = NULL;
    pace_status status = pace_events_read(&later, &table, error);
    if (status == PACE_OK)
        status = draft_rows(&draft, live, &passthrough, error);
    if (status == PACE_OK)
        status = fill_rows(draft, live, later, passthrough.id_place, &own, error);
    if (status == PACE_OK)
        spread_scores(draft, later->count);
    free(passthrough.text);
    pace_events_free(later);
    return pace_live_draft_end(out, draft, status, error);
}

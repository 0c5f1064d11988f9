/* Scores for a table of events. */
#include "base/monitor.h"
#include "inference/tgn/ingest.h"
#include "inference/tgn/table.h"

#include <math.h>

/* Fills in all but the numbers, from the passthrough columns. */
static pace_status list_rows(pace_live_draft *draft, const pace_live *live, pace_error *error) {
    static const char *const scores[] = {"probability", "label_probability"};
    const int64_t rows = draft->passthrough.row_count, columns = draft->passthrough.column_count;
    const pace_live_table shape = {rows, columns, pace_live_score_count(live)};
    PACE_TRY(pace_live_draft_reserve(draft, shape, live, error));
    const char *cell = draft->passthrough.text;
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
static pace_status list_row_ids(const char ***out, pace_live_draft *draft, pace_error *error) {
    const int64_t id_place = draft->passthrough.id_place;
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

static pace_status score(pace_live_draft *draft, pace_live *live, pace_events *later,
                         pace_error *error) {
    const bool takes_in = !draft->request.no_update;
    const int64_t known = live->state.events->node_count;
    PACE_TRY(pace_events_translate(later, live->state.events, takes_in, error));
    int64_t strangers = 0;
    for (int64_t i = 0; i < later->count; i++)
        strangers += later->list[i].source >= known || later->list[i].destination >= known;
    pace_note(live->monitor, "events: %s, of which %s with a node that is new to the state",
              pace_format_integer(later->count).text, pace_format_integer(strangers).text);
    PACE_TRY(pace_live_score(live, later, takes_in, draft->numbers, error));
    spread_scores(draft, later->count);
    return PACE_OK;
}

static pace_status predict(pace_live_draft *draft, pace_live *live, pace_events *later,
                           pace_error *error) {
    const pace_live_request *request = &draft->request;
    pace_tgn_state *state = &live->state;
    const char **ids = NULL;
    PACE_TRY(list_rows(draft, live, error));
    PACE_TRY(list_row_ids(&ids, draft, error));
    const pace_file_rows rows = {later, ids};
    const int64_t first = later->list[0].time, now = pace_live_now(live);
    const pace_tolerance tolerance = {live->max_gap, request->allow_repeats || request->no_update,
                                      (uint64_t)now - (uint64_t)pace_lateness_earliest(live)};
    PACE_TRY(pace_state_check_later(state, rows, request->data, tolerance, error));
    if (state->events->count == 0)
        PACE_TRY(pace_live_check_time(live, first, now, "the earliest time", error));
    if (request->no_update)
        return score(draft, live, later, error);
    const pace_file_fingerprint print = pace_file_fingerprint_of(rows);
    PACE_TRY(pace_live_begin_transaction(live, first, !request->no_rollback, error));
    pace_status status = score(draft, live, later, error);
    if (status == PACE_OK && print.time >= now)
        status = pace_fingerprints_add(&state->files, print, error);
    PACE_TRY(pace_live_end_transaction(live, status));
    if (print.time >= now)
        pace_state_set_last_id(state, NULL);
    return PACE_OK;
}

pace_status pace_live_predict(pace_live_table **out, pace_live *live,
                              const pace_live_request *request, pace_error *error) {
    PACE_AUTO(pace_live_draft) draft = NULL;
    PACE_TRY(pace_live_draft_begin(&draft, out, live, request, error));
    const pace_events_request table = {
        .path = draft->request.data,
        .options = draft->request.events,
        .monitor = live->monitor,
        .folder = live->state.events->folder,
        .ignores_label = draft->request.no_update || !live->state.events->keeps_labels,
        .config = live->run.config,
        .is_unix = pace_state_is_unix(&live->state),
        .is_unsplit = true,
        .skips_features = draft->request.no_update && !live->run.settings.label,
        .passthrough = &draft->passthrough,
    };
    PACE_AUTO(pace_events) later = NULL;
    PACE_TRY(pace_events_read(&later, &table, error));
    PACE_TRY(predict(draft, live, later, error));
    *out = &PACE_STEAL(draft)->table;
    return PACE_OK;
}

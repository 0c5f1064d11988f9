/* Nodes' embeddings: what the decoder would be given for them at some time. */
#include "base/monitor.h"
#include "inference/tgn/table.h"

#include <math.h>

enum { MAX_AT_ONCE = 1024 };

/* Fills in all but the numbers. */
static pace_status list_rows(pace_live_draft *draft, pace_live *live, pace_error *error) {
    const pace_events *events = live->state.events;
    const pace_node_queries *queries = &draft->queries;
    PACE_TRY(pace_live_draft_read_nodes(draft, live, error));
    const pace_live_table shape = {queries->count, 1 + events->bipartite,
                                   live->run.settings.embedding_width};
    PACE_TRY(pace_live_draft_reserve(draft, shape, live, error));
    const char **name = draft->names, **text = draft->texts;
    *name++ = "node";
    if (events->bipartite)
        *name++ = "kind";
    for (int64_t i = 0; i < shape.number_columns; i++)
        *name++ = pace_pool_format(&draft->pool, "e%lld", (long long)i);
    for (int64_t row = 0; row < queries->count; row++) {
        *text++ = queries->ids + queries->nodes[row].id;
        if (events->bipartite)
            *text++ = queries->nodes[row].is_second_kind ? "destination" : "source";
    }
    return draft->pool.exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static pace_status embed(pace_live_draft *draft, pace_live *live, pace_error *error) {
    const pace_node_queries *queries = &draft->queries;
    const int64_t room = pace_min(MAX_AT_ONCE, pace_scorer_node_room(&live->scorer));
    const int64_t width = live->run.settings.embedding_width;
    for (int64_t first = 0, count = 0; first < queries->count; first += count) {
        const int64_t time = queries->nodes[first].time;
        uint32_t nodes[MAX_AT_ONCE];
        for (count = 0; count < pace_min(room, queries->count - first) &&
                        queries->nodes[first + count].time == time;
             count++)
            nodes[count] = queries->nodes[first + count].node;
        const pace_progress progress = {"embedding", "nodes", first, queries->count, NAN};
        if (queries->count > 1)
            PACE_TRY(pace_report_progress(live->monitor, progress, error));
        PACE_TRY(pace_live_view_at(live, time, error));
        live->scorer.network.ops.copy_rows(&(pace_row_copy){
            .to = {draft->numbers + first * width, count, width, width},
            .from = pace_scorer_embed(&live->scorer, (pace_node_list){nodes, count}, time),
            .count = count});
        PACE_TRY(pace_live_check_answers(draft->numbers + first * width, count * width, error));
    }
    return PACE_OK;
}

pace_status pace_live_embed(pace_live_table **out, pace_live *live,
                            const pace_live_request *request, pace_error *error) {
    PACE_AUTO(pace_live_draft) draft = NULL;
    PACE_TRY(pace_live_draft_begin(&draft, out, live, request, error));
    PACE_TRY(list_rows(draft, live, error));
    PACE_TRY(embed(draft, live, error));
    *out = &PACE_STEAL(draft)->table;
    return PACE_OK;
}

/* Beside a NumPy array goes a second file with the node of each row. */
pace_status pace_live_embed_save(pace_live *live, const pace_live_request *request,
                                 const char *path, pace_live_format format, pace_error *error) {
    if (!path || (unsigned)format > PACE_LIVE_TEXTS)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give a path and a known format");
    pace_live_table *unused = NULL;
    PACE_AUTO(pace_live_draft) draft = NULL;
    PACE_TRY(pace_live_draft_begin(&draft, &unused, live, request, error));
    PACE_TRY(list_rows(draft, live, error));
    const pace_result_table rows = pace_live_table_view(&draft->table, format);
    const pace_result_table ids = pace_live_table_view(&draft->table, PACE_LIVE_TEXTS);
    const char *data = draft->request.data, *ending = strrchr(pace_path_name(path), '.');
    const bool is_input = (data && pace_path_is_same(path, data)) ||
                          pace_path_is_same(path, live->saver.from.path.text) ||
                          pace_saver_is_model(&live->saver, path);
    const pace_output_file output = {path, pace_live_file_kind(&rows, format),
                                     pace_named(live->saver.overwrite), is_input};
    PACE_TRY(pace_output_check(output, error));
    pace_path ids_path = {""};
    pace_output_file ids_output = {ids_path.text, pace_live_file_kind(&ids, PACE_LIVE_TEXTS)};
    if (!pace_path_exists(path)) /* a user's list of nodes may well have the same header */
        ids_output.kind = (pace_file_kind){ids_output.kind.name};
    if (format == PACE_LIVE_NPY && ending) {
        PACE_TRY(pace_path_format(&ids_path, error, "%.*s.ids.csv", (int)(ending - path), path));
        PACE_TRY(pace_output_check(ids_output, error));
    }

    PACE_TRY(embed(draft, live, error));
    /* The end is reported, so that a progress bar is gone before the result reaches a terminal. */
    const pace_progress end = {"embedding", "nodes", rows.row_count, rows.row_count, NAN};
    PACE_TRY(pace_report_progress(live->monitor, end, error));
    pace_writer file, ids_file;
    PACE_TRY(pace_live_file_stage(&file, output, &rows, format, error));
    if (!*ids_path.text)
        return pace_writer_commit(&file, error);
    const pace_status status =
        pace_live_file_stage(&ids_file, ids_output, &ids, PACE_LIVE_TEXTS, error);
    PACE_TRY(pace_writer_end(&ids_file, pace_writer_end(&file, status, error), error));
    pace_note(live->monitor, "the rows' nodes are in %s", ids_path.text);
    return PACE_OK;
}

/* Nodes' embeddings: what the decoder would be given for them at some time. */
#include "base/monitor.h"
#include "inference/tgn/live.h"
#include "inference/tgn/table.h"

#include <math.h>

enum { MAX_AT_ONCE = 1024 };

static pace_status draft_rows(pace_live_draft **out, const pace_live *live,
                              pace_node_queries *queries, pace_error *error) {
    const pace_events *events = live->state.events;
    const pace_live_table shape = {queries->count, 1 + events->bipartite,
                                   live->run.settings.embedding_width};
    PACE_TRY(pace_live_draft_open(out, shape, events->folder, error));
    pace_live_draft *draft = *out;
    const char *ids = pace_node_queries_hand_over(queries, &draft->pool);
    const char **name = draft->names, **text = draft->texts;
    *name++ = "node";
    if (events->bipartite)
        *name++ = "kind";
    for (int64_t i = 0; i < shape.number_columns; i++)
        *name++ = pace_pool_format(&draft->pool, "e%lld", (long long)i);
    for (int64_t row = 0; row < queries->count && !draft->pool.exhausted; row++) {
        *text++ = ids + queries->nodes[row].id;
        if (events->bipartite)
            *text++ = queries->nodes[row].is_second_kind ? "destination" : "source";
    }
    return PACE_OK;
}

static pace_status embed(pace_live *live, const pace_node_queries *queries, float *numbers,
                         pace_error *error) {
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
            .to = {numbers + first * width, count, width, width},
            .from = pace_scorer_embed(&live->scorer, (pace_node_list){nodes, count}, time),
            .count = count});
        PACE_TRY(pace_live_check_answers(numbers + first * width, count * width, error));
    }
    return PACE_OK;
}

/* The result table, and beside a NumPy array a second file with the node of each row. */
typedef struct embedding_files {
    const char *path;
    pace_live_format format;
    pace_path ids; /* or empty */
    pace_output_file outputs[2];
} embedding_files;

static pace_status check_files(embedding_files *files, const pace_live *live, const char *data,
                               const pace_live_table *table, pace_error *error) {
    const bool is_input = (data && pace_path_is_same(files->path, data)) ||
                          pace_path_is_same(files->path, live->saver.from.path.text) ||
                          pace_saver_is_model(&live->saver, files->path);
    files->outputs[0] =
        (pace_output_file){files->path, pace_live_table_file_kind(table, files->format),
                           pace_named(live->saver.overwrite), is_input};
    PACE_TRY(pace_output_check(files->outputs[0], error));
    const char *ending = strrchr(pace_path_name(files->path), '.');
    if (files->format != PACE_LIVE_NPY || !ending)
        return PACE_OK;
    PACE_TRY(pace_path_format(&files->ids, error, "%.*s.ids.csv", (int)(ending - files->path),
                              files->path));
    pace_file_kind kind = pace_live_table_file_kind(table, PACE_LIVE_TEXTS);
    if (!pace_path_exists(files->path)) /* a user's list of nodes may well have the same header */
        kind = (pace_file_kind){kind.name};
    files->outputs[1] = (pace_output_file){files->ids.text, kind};
    return pace_output_check(files->outputs[1], error);
}

/* `files` may be NULL. */
static pace_status make_table(pace_live_table **out, pace_live *live,
                              const pace_live_request *request, embedding_files *files,
                              pace_error *error) {
    pace_live_request own;
    PACE_TRY(pace_live_begin(out, live, &own, request, error));
    pace_node_queries queries = {0};
    pace_live_draft *draft = NULL;
    pace_status status = pace_node_queries_read(&queries, live, &own, error);
    if (status == PACE_OK)
        status = draft_rows(&draft, live, &queries, error);
    if (status == PACE_OK && files)
        status = draft->pool.exhausted ? PACE_OUT_OF_MEMORY(error)
                                       : check_files(files, live, own.data, &draft->table, error);
    if (status == PACE_OK)
        status = embed(live, &queries, draft->numbers, error);
    pace_node_queries_free(&queries);
    return pace_live_draft_end(out, draft, status, error);
}

pace_status pace_live_embed(pace_live_table **out, pace_live *live,
                            const pace_live_request *request, pace_error *error) {
    return make_table(out, live, request, NULL, error);
}

pace_status pace_live_embed_save(pace_live *live, const pace_live_request *request,
                                 const char *path, pace_live_format format, pace_error *error) {
    if (!path || (unsigned)format > PACE_LIVE_TEXTS)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give a path and a known format");
    embedding_files files = {path, format};
    pace_live_table *table = NULL;
    PACE_TRY(make_table(&table, live, request, &files, error));
    pace_writer rows = {0}, ids = {0};
    /* The end is reported, so that a progress bar is gone before the result reaches a terminal. */
    pace_status status = pace_report_progress(
        live->monitor, (pace_progress){"embedding", "nodes", table->rows, table->rows, NAN}, error);
    if (status == PACE_OK)
        status = pace_live_table_stage(&rows, files.outputs[0], table, format, error);
    if (status == PACE_OK && *files.ids.text)
        status = pace_live_table_stage(&ids, files.outputs[1], table, PACE_LIVE_TEXTS, error);
    pace_live_table_free(table);
    status = pace_writer_end(&rows, status, error);
    if (!ids.stream)
        return status;
    PACE_TRY(pace_writer_end(&ids, status, error));
    pace_note(live->monitor, "the rows' nodes are in %s", files.ids.text);
    return PACE_OK;
}

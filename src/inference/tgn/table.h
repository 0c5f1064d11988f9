/* Making and writing the result tables of predict, recommend and embed. */
#ifndef PACE_INFERENCE_TGN_TABLE_H
#define PACE_INFERENCE_TGN_TABLE_H

#include "base/output.h"
#include "data/events/events.h"
#include "inference/tgn/live.h"
#include "io/result/table.h"
#include "io/table/table.h"

/* A node to embed or to recommend for, and the time of the query. */
typedef struct pace_node_query {
    uint32_t node;
    bool is_second_kind;
    int64_t time;
    int64_t id; /* where in `ids` it is, as it was given */
} pace_node_query;

typedef struct pace_node_queries {
    pace_node_query *nodes;
    int64_t count, capacity;
    char *ids;
    int64_t ids_size, ids_capacity;
} pace_node_queries;

/* A result table while it is filled in. It owns all that its call has read and made. */
typedef struct pace_live_draft {
    pace_live_table table;
    const char **names, **texts;
    float *numbers; /* a store */
    pace_pool pool;
    pace_live_request request;
    pace_node_queries queries;    /* of recommend and embed */
    pace_passthrough passthrough; /* of predict */
} pace_live_draft;

static inline void pace_live_draft_free(pace_live_draft *draft) {
    pace_live_table_free((pace_live_table *)draft);
}
PACE_DEFINE_AUTO(pace_live_draft)
PACE_DEFINE_AUTO(pace_live_table)

/* Checks the arguments of a public call, and copies its request. */
pace_status pace_live_draft_begin(pace_live_draft **draft, pace_live_table **out,
                                  const pace_live *live, const pace_live_request *request,
                                  pace_error *error);

/* Reads the nodes that the request names, or else all of its kind, into `queries`. */
pace_status pace_live_draft_read_nodes(pace_live_draft *draft, pace_live *live, pace_error *error);

/* For opening a table of ids. An id may hold spaces, so it is read as one of sentences. */
pace_prose pace_id_table_hints(const pace_live *live);

/* As pace_table_next, but a row that looks like a comment is refused. */
pace_status pace_id_table_next(pace_table *table, pace_error *error);

/* Makes room for a table with the counts of `shape`. */
pace_status pace_live_draft_reserve(pace_live_draft *draft, pace_live_table shape,
                                    const pace_live *live, pace_error *error);

/* The columns that `format` has, for the writers. It borrows `table`. */
pace_result_table pace_live_table_view(const pace_live_table *table, pace_live_format format);

/* An earlier file of such a view, which needs only its names and must outlive the result. */
pace_file_kind pace_live_file_kind(const pace_result_table *view, pace_live_format format);

/* Opens the file, writes the view and flushes. */
pace_status pace_live_file_stage(pace_writer *file, pace_output_file output,
                                 const pace_result_table *view, pace_live_format format,
                                 pace_error *error);

#endif

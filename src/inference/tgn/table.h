/* Making and writing the result tables of predict, recommend and embed. */
#ifndef PACE_INFERENCE_TGN_TABLE_H
#define PACE_INFERENCE_TGN_TABLE_H

#include "base/output.h"
#include "base/store.h"
#include "io/result/table.h"

#include <paceline/live.h>

/* A result table while it is filled in, with the memory that it owns. */
typedef struct pace_live_draft {
    pace_live_table table;
    const char **names, **texts;
    float *numbers; /* a store */
    pace_pool pool;
} pace_live_draft;

/* Takes the counts from `shape`. Free `&(*out)->table` also after a failure. */
pace_status pace_live_draft_open(pace_live_draft **out, pace_live_table shape, const char *folder,
                                 pace_error *error);

/* Hands the table over if all went well, and otherwise frees it. `draft` may be NULL. */
pace_status pace_live_draft_end(pace_live_table **out, pace_live_draft *draft, pace_status status,
                                pace_error *error);

/* An earlier file of such a table, which needs only its names and must outlive the result. */
pace_file_kind pace_live_table_file_kind(const pace_live_table *table, pace_live_format format);

/* Opens the file, writes the table and flushes. */
pace_status pace_live_table_stage(pace_writer *file, pace_output_file output,
                                  const pace_live_table *table, pace_live_format format,
                                  pace_error *error);

/* The same rows for the writers. It borrows `table`. */
pace_result_table pace_live_table_view(const pace_live_table *table);

#endif

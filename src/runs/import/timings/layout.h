/* The role of each column in a table of training times. */
#ifndef PACE_RUNS_IMPORT_TIMINGS_LAYOUT_H
#define PACE_RUNS_IMPORT_TIMINGS_LAYOUT_H

#include "io/table/table.h"
#include "runs/import/collection.h"

#define PACE_EPOCH_HEADERS "epochs num_epochs n_epochs max_epochs num_train_epochs"

typedef enum pace_timing_role {
    PACE_LEFT_OUT,
    PACE_WORKLOAD,
    PACE_WORKLOAD_PART, /* such as the data set */
    PACE_SYSTEM,
    PACE_TIME,
    PACE_SETTING,
    PACE_CHIP,
    PACE_STATUS,
    PACE_UNIT,
    PACE_RUN_NAME, /* stands in for a system that is not given */
    PACE_STARTED,  /* then the time is the date at which the run ended */
    PACE_CHIPS,    /* from here on, numbers */
    PACE_HOSTS,
    PACE_PRICE,
    PACE_JOULES,
    PACE_THROUGHPUT,
    PACE_GLOBAL_BATCH,
    PACE_SCORE,
    PACE_TIMING_ROLES
} pace_timing_role;

typedef struct pace_time_header {
    double unit;     /* the seconds in a plain number; 0 if it names none */
    pace_cell title; /* without the unit */
    bool says_time, says_only_time;
    bool is_no_time; /* it is a rate, or chip-hours */
} pace_time_header;

pace_time_header pace_time_header_read(pace_cell header);

typedef struct pace_timing_column {
    pace_timing_role role;
    pace_cell name;
    pace_excerpt slug;
    pace_time_header header; /* for a time, with the unit that its numbers are read in */
    int time_likeness;    /* 2 for a header that says only "time", 1 for one that could be a time */
    pace_profile profile; /* of the sample, as are these: */
    bool holds_times, holds_scores; /* mostly; at least one */
    bool is_index;                  /* the row numbers that pandas writes */
    bool is_barred;                 /* a tool's bookkeeping, or a metric: it gets no role unasked */
} pace_timing_column;

/* The export of another tool. Each list has slugs, the most telling first. */
typedef struct pace_timing_tool {
    const char *name;
    const char *workload; /* of all its rows, or NULL */
    const char *slugs[PACE_TIMING_ROLES];
    bool has_config;    /* its other columns are the user's: models, hardware and settings */
    const char *remedy; /* for an export that lacks the state or the time */
} pace_timing_tool;

extern const pace_timing_tool pace_hyperfine_table, pace_sacct_table;

/* NULL for a table that no tool is known to write. */
const pace_timing_tool *pace_timing_tool_of(const pace_table *table);

/* Takes a tool's prefix, such as "params.", off the column's slug, and bars it if it is no input.
 */
void pace_timing_tool_prepare(const pace_timing_tool *tool, pace_timing_column *column);

/* In a wide table, the header of each time stands in for the system or the workload. */
typedef struct pace_timing_layout {
    pace_timing_column *columns, *end;
    int64_t first_of[PACE_TIMING_ROLES]; /* a column, or -1 */
    int64_t target, metric;              /* likewise; both are parts of the workload */
    bool has_accuracy;                   /* or another usual metric, which takes precedence */
    bool wide;
    bool has_two_times;           /* which is why it was not found */
    const pace_timing_tool *tool; /* or NULL */
} pace_timing_layout;

/* Whether a cell is a number or a percentage. */
bool pace_timing_is_score(pace_cell cell);

/* Whether a column has a generic name such as "score", so that the column "metric" names it. */
bool pace_timing_is_any_score(const pace_timing_column *column);

/* What a cell says of its run: PACE_RUN_INTERRUPTED if that has not ended, and PACE_RUN_UNKNOWN if
 * it is no state. The column tells how to read an exit code, or a true or a false. */
pace_run_status pace_timing_state(const pace_timing_column *column, pace_cell cell);

/* Whether a cell has a word such as "OOM". */
bool pace_timing_says_failure(pace_cell cell);

/* Whether the column holds runs' states, by its header or by its cells. */
bool pace_timing_holds_states(const pace_timing_column *column, const pace_table *table,
                              int64_t index);

typedef struct pace_timing_verdict {
    bool falls_short; /* the score misses its target */
    int64_t unscored; /* the column in which that score is blank, or -1 */
} pace_timing_verdict;

/* Compares the current row's score with its target. Doubt is an error, unless it has a status. */
pace_status pace_timing_judge(pace_timing_verdict *verdict, const pace_timing_layout *layout,
                              pace_table *table, pace_error *error);

/* The caller frees `columns`, also after a failure. */
pace_status pace_timing_layout_find(pace_timing_layout *layout, const pace_table *table,
                                    const pace_timings_options *options, bool named,
                                    pace_error *error);

#endif

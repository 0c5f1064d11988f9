/* The role of each column in a table of training times. */
#ifndef PACE_RUNS_IMPORT_TIMINGS_LAYOUT_H
#define PACE_RUNS_IMPORT_TIMINGS_LAYOUT_H

#include "io/table/table.h"
#include "runs/import/collection.h"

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
    PACE_CHIPS, /* from here on, numbers */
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
} pace_timing_column;

/* In a wide table, the header of each time stands in for the system or the workload. */
typedef struct pace_timing_layout {
    pace_timing_column *columns, *end;
    int64_t first_of[PACE_TIMING_ROLES]; /* a column, or -1 */
    int64_t target, metric;              /* likewise; both are parts of the workload */
    bool has_accuracy;                   /* or another usual metric, which takes precedence */
    bool wide;
} pace_timing_layout;

/* The number in "93.5%"; NaN for any other cell. */
double pace_timing_percentage(pace_cell cell);

/* Whether a cell is a number or a percentage. */
bool pace_timing_is_score(pace_cell cell);

/* Whether a column has a generic name such as "score", so that the column "metric" names it. */
bool pace_timing_is_any_score(const pace_timing_column *column);

/* The caller frees `columns`, also after a failure. */
pace_status pace_timing_layout_find(pace_timing_layout *layout, const pace_table *table,
                                    const pace_timings_options *options, bool named,
                                    pace_error *error);

#endif

/* An event log in memory: ordered by time, split, its nodes numbered and its features encoded. */
#ifndef PACE_DATA_EVENTS_EVENTS_H
#define PACE_DATA_EVENTS_EVENTS_H

#include "base/cleanup.h"
#include "data/events/ids.h"

#include <paceline/data.h>

#include <jansson.h>

typedef struct pace_event {
    uint32_t source;
    uint32_t destination;
    int64_t time; /* ticks */
} pace_event;

enum { PACE_UNLABELLED = -1 };

#define PACE_USUAL_FRACTION 0.15 /* of the events, for validation and for test */

/* All arrays are stores. */
typedef struct pace_events {
    pace_event *list; /* from `begin` on by time; equal times keep the file's order */
    int64_t count;
    int64_t begin;     /* training is [begin, train_end), validation [train_end, val_end), */
    int64_t train_end; /* test the rest; the last two may be empty. No time lies in two. */
    int64_t val_end;   /* What lies before `begin` is only ever looked up. */
    double seconds_per_tick;
    int64_t *rows;   /* [count] each event's among the file's, from 0; NULL if that is its place */
    int64_t skipped; /* rows that lacked an id. With a passthrough, `rows` does not count them. */

    int64_t node_count; /* nodes are numbered as they first appear in `list`, source first */
    pace_ids ids;
    uint32_t *destinations; /* the distinct ones; in a log that is split, at least two */
    int64_t destination_count;
    bool bipartite;

    float *features; /* [count][feature_count], all finite; NULL without features */
    int64_t feature_count;
    float *node_features; /* [node_count][node_feature_count] */
    int64_t node_feature_count;
    int8_t *labels;    /* [count] 0, 1 or PACE_UNLABELLED; NULL if none are learnt */
    bool keeps_labels; /* for the events that are appended, too */

    const char *folder;    /* of the stores' files; NULL in memory */
    bool generated;        /* the file says that pace_generate_events wrote it */
    char sha256[65];       /* of the file's bytes as stored, in hexadecimal */
    char nodes_sha256[65]; /* likewise of the table of nodes; empty without one */

    /* All that it takes to read later files alike. The last two may be NULL. */
    json_t *schema;       /* each column's role, and all that was fitted */
    json_t *label_schema; /* the label's column and its two values */
    json_t *node_schema;  /* as `schema`, of the table of nodes */
} pace_events;

enum { PACE_MAX_PASSTHROUGH = 6 };

/* The passthrough columns: some cells of each row as they were written, to copy to the output. */
typedef struct pace_passthrough {
    int64_t columns[PACE_MAX_PASSTHROUGH];
    int64_t column_count;
    int64_t id_place; /* 1 + that of the row id among the columns; 0 for none */
    char *text; /* their headers and then each row's cells, each ending with NUL; to be freed */
    int64_t size, capacity;
    int64_t row_count; /* with the blank rows, which are no events and whose cells are all empty */
} pace_passthrough;

typedef struct pace_events_request {
    const char *path;
    const pace_events_options *options; /* may be NULL */
    const pace_monitor *monitor;        /* hears what was made of each column */
    const char *folder;
    bool ignores_label;

    /* With a run's config, columns are read and encoded as they were for that run. */
    const json_t *config;
    bool is_unix;        /* its numbers were Unix times, whose size tells their unit */
    bool is_unsplit;     /* any number of events will do, and all count as training */
    bool skips_features; /* they are then zero, and their columns may be absent */
    pace_passthrough *passthrough;
    bool has_node_table;    /* whose columns --features and --ignore may name too */
    bool needs_usual_split; /* as a protocol does, so that a cache with another is refused */
} pace_events_request;

/* Reads every event of a table. The caller frees `*out`. */
pace_status pace_events_read(pace_events **out, const pace_events_request *request,
                             pace_error *error);

/* A log without events or nodes, of the kind that a run's config or a cache's description reads. */
pace_status pace_events_create(pace_events **out, const json_t *config, const char *folder,
                               pace_error *error);
void pace_events_free(pace_events *events);
PACE_DEFINE_AUTO(pace_events)

/* Tells the monitor how many nodes and events there are. */
void pace_events_note_counts(const pace_events *events, const pace_monitor *monitor);

/* A log's path in messages. */
static inline const char *pace_log_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static inline pace_backing pace_events_room(const pace_events *events, const char *what) {
    return (pace_backing){events->folder, what};
}

static inline int64_t pace_events_row(const pace_events *events, int64_t event) {
    return events->rows ? events->rows[event] : event - events->begin;
}

/* Seconds from `earlier` to `later`, subtracted as integers so that no digit is lost. */
static inline double pace_events_elapsed(const pace_events *events, int64_t earlier,
                                         int64_t later) {
    return (double)((uint64_t)later - (uint64_t)earlier) * events->seconds_per_tick;
}

/* How many events are earlier than `time`, and how many are not later. */
int64_t pace_events_before(const pace_events *events, int64_t time);
static inline int64_t pace_events_through(const pace_events *events, int64_t time) {
    return time == INT64_MAX ? events->count : pace_events_before(events, time + 1);
}

/* The node of an id, which gets a new one without features if it is unknown. */
pace_status pace_events_add_node(pace_events *events, pace_id id, uint32_t *node,
                                 pace_error *error);

/* Makes room for `count` more events, so that appending them cannot fail. */
pace_status pace_events_reserve(pace_events *events, int64_t count, pace_error *error);

/* Appends an event of `later`, whose nodes are those of `events`. */
void pace_events_append(pace_events *events, const pace_events *later, int64_t index);

/* Rewrites the events of `later` in the nodes of `events`. Its unknown ids get new nodes with
 * `adds`, and otherwise become PACE_NO_NODE. */
pace_status pace_events_translate(pace_events *later, pace_events *events, bool adds,
                                  pace_error *error);

/* Appends all of `later`, which becomes the part that is split and trained on. */
pace_status pace_events_join(pace_events *events, pace_events *later, pace_error *error);

/* Gives nodes the features in the table at `path`, and its unknown ids new nodes. The first such
 * table is fitted and described in `node_schema`, and later ones are read alike. */
pace_status pace_events_add_node_table(pace_events *events, const char *path,
                                       const pace_events_options *options,
                                       const pace_monitor *monitor, pace_error *error);

#endif

/* An event log in memory: ordered by time, split, its nodes numbered and its features encoded. */
#ifndef PACE_MODELS_TGN_EVENTS_H
#define PACE_MODELS_TGN_EVENTS_H

#include <paceline/data.h>

#include <jansson.h>

typedef struct pace_event {
    uint32_t source;
    uint32_t destination;
    int64_t time; /* ticks */
} pace_event;

typedef struct pace_events {
    pace_event *list; /* equal times keep the file's order */
    int64_t count;
    int64_t train_end; /* training is [0, train_end), validation [train_end, val_end), */
    int64_t val_end;   /* test the rest; none is empty, and no time lies in two of them */
    double seconds_per_tick;

    int64_t node_count;     /* nodes are numbered as they first appear in `list`, source first */
    uint32_t *destinations; /* the distinct ones, ascending; at least two */
    int64_t destination_count;
    bool bipartite;

    float *features; /* [count][feature_count], all finite; NULL without features */
    int64_t feature_count;

    bool generated;  /* the file says that pace_generate_events wrote it */
    char sha256[65]; /* of the file's bytes as stored, in hexadecimal */
    json_t *schema;  /* each column's role, and all that was fitted, to read later files alike */
} pace_events;

/* Reads every event of the table at `path`, and tells `monitor` what it made of each column.
 * `options` may be NULL. The caller frees `*out`. */
pace_status pace_events_load(pace_events **out, const char *path,
                             const pace_events_options *options, const pace_monitor *monitor,
                             pace_error *error);
void pace_events_free(pace_events *events);

/* Seconds from `earlier` to `later`, subtracted as integers so that no digit is lost. */
static inline double pace_events_elapsed(const pace_events *events, int64_t earlier,
                                         int64_t later) {
    return (double)((uint64_t)later - (uint64_t)earlier) * events->seconds_per_tick;
}

#endif

/* Knowing a file again by its events, whatever its name, format and order of rows.
 *
 * Events before the state's last time are refused, or are among the events that it still holds. So
 * all that is kept of a file is a fingerprint of its events at that time, and only until the time
 * moves on. */
#ifndef PACE_DATA_EVENTS_REPEATS_H
#define PACE_DATA_EVENTS_REPEATS_H

#include "data/events/clock.h"
#include "data/events/events.h"

/* Events in the nodes of their own `ids`, and the ids of their rows if the file has any. */
typedef struct pace_file_rows {
    const pace_events *events;
    const char *const *ids; /* [row] */
} pace_file_rows;

/* A hash of some bytes that goes on from an earlier one, or from 0. */
uint64_t pace_hash_words(uint64_t hash, const void *bytes, int64_t size);

/* For qsort and bsearch. */
static inline int pace_compare_uint64(const void *left, const void *right) {
    const uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

/* What tells an event from others in any log: its two ids and its time. */
uint64_t pace_event_key(const pace_events *events, pace_event event);

static inline uint64_t pace_event_features_hash(const pace_events *events, int64_t index) {
    const int64_t width = events->feature_count;
    return width > 0 ? pace_hash_words(0, events->features + index * width,
                                       width * (int64_t)sizeof(float))
                     : 0;
}

/* How many of the events of `log` in `range` have the key of an event of `other`. */
pace_status pace_events_count_shared(int64_t *count, const pace_events *log, pace_range range,
                                     const pace_events *other, pace_error *error);

/* States store these, so the hash is part of their format. */
typedef struct pace_event_hashes {
    uint64_t events;
    uint64_t ids; /* 0 without any */
} pace_event_hashes;

typedef struct pace_file_fingerprint {
    int64_t time;
    pace_event_hashes all;
    pace_event_hashes head; /* of just enough of the first events to rule out chance */
} pace_file_fingerprint;

/* Of the events at the last time. There must be one. */
pace_file_fingerprint pace_file_fingerprint_of(pace_file_rows rows);

/* A zeroed set is empty. */
typedef struct pace_fingerprints {
    int64_t time;
    json_t *set; /* hashes of events, each with its hashes of ids; perhaps a file's SHA-256 too */
} pace_fingerprints;

/* One of another time replaces all. On failure nothing has changed. */
pace_status pace_fingerprints_add(pace_fingerprints *known, pace_file_fingerprint print,
                                  pace_error *error);

/* Whether the file ends with the same events as a known one. */
bool pace_fingerprints_have(const pace_fingerprints *known, pace_file_rows rows);

/* Refuses the file at `path` if it begins as a known file does, or with a run of `earlier` events,
 * or if it is late and has any of those.
 */
pace_status pace_repeats_check(const pace_fingerprints *known, const pace_events *earlier,
                               pace_file_rows rows, pace_clock_form clock, const char *path,
                               pace_error *error);

#endif

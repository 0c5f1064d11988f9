/* The run record, run.json. docs/runs.md lists its fields. */
#ifndef PACE_RUNS_RECORD_H
#define PACE_RUNS_RECORD_H

#include "base/file.h"
#include "io/json.h"

#include <paceline/run.h>

enum { PACE_RECORD_FORMAT = 1 };
#define PACE_RECORD_FILE "run.json"

struct pace_run {
    json_t *record;
    char *text;
    pace_path folder;
};

/* Takes over `record`, which is NULL when memory ran out in the making, and masks its secrets. */
pace_status pace_run_make(pace_run **out, json_t *record, const char *folder, pace_error *error);

/* Refuses what is no record, or one of a newer format. `path` is for the message. */
pace_status pace_record_check(const json_t *record, const char *path, pace_error *error);

/* Whether the status of a record that has one is among `words`, which spaces separate. */
bool pace_status_is(const json_t *record, const char *words);

/* Whether the record marks the field at `path` as an estimate. */
bool pace_record_estimates(const json_t *record, const char *path);

/* Whether `name`, in any letter case, is "submitter/system". `submitter` may be NULL. */
bool pace_is_full_name(const char *name, const char *submitter, const char *system);

/* Reads and checks the record in `folder`. */
pace_status pace_run_read(pace_run **out, const char *folder, pace_error *error);

/* Whether the run came to its end, with or without reaching a target. */
bool pace_run_is_finished(const pace_run *run);

/* Whether a field of the record would be written as `value` is. */
bool pace_run_field_equals(const pace_run *run, const char *key, const json_t *value);

/* The value at a path such as "quality.test.ap"; NULL when it is absent. */
const json_t *pace_run_field(const pace_run *run, const char *path);

/* The same for a number, which is NaN when absent, and for text, which is NULL. */
double pace_run_number(const pace_run *run, const char *path);
const char *pace_run_text(const pace_run *run, const char *path);

/* A record's first fields: its format and status, `reason` unless that is NULL, this release and
 * the time. NULL when memory runs out. */
json_t *pace_record_begin(const char *status, const char *reason);

/* A whole number, or null unless it is above 0. */
json_t *pace_json_count(int64_t count);

#endif

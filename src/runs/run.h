/* The public handle of a run: its record, the text of its run.json, and its folder. */
#ifndef PACE_RUNS_RUN_H
#define PACE_RUNS_RUN_H

#include "base/file.h"
#include "runs/record.h"

#include <paceline/run.h>

struct pace_run {
    const pace_record *record; /* the first of `records` */
    pace_records records;
    bool is_list; /* `measure` planned several runs, and the text is {"runs": [...]} */
    char *text;
    pace_path folder;
    json_t *json; /* TRANSITIONAL */
};

/* These copy the records, of which there is at least one. */
pace_status pace_run_of(pace_run **out, const pace_record *record, const char *folder,
                        pace_error *error);
pace_status pace_run_of_list(pace_run **out, const pace_records *records, const char *folder,
                             pace_error *error);

/* Reads the record in `folder`. */
pace_status pace_run_read(pace_run **out, const char *folder, pace_error *error);

/* Whether the run has the workload, settings and data of `record`, as run.json would give them. */
pace_status pace_run_is_of_work(bool *same, const pace_run *run, const pace_record *record,
                                pace_error *error);

/* TRANSITIONAL: all below goes once its users read and write pace_record. */
pace_status pace_run_make(pace_run **out, json_t *record, const char *folder, pace_error *error);
bool pace_status_is(const json_t *record, const char *words);
bool pace_record_estimates(const json_t *record, const char *path);
bool pace_run_is_finished(const pace_run *run);
const json_t *pace_run_field(const pace_run *run, const char *path);
double pace_run_number(const pace_run *run, const char *path);
const char *pace_run_text(const pace_run *run, const char *path);
json_t *pace_record_begin(const char *status, const char *reason);
json_t *pace_json_count(int64_t count);

#endif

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
};
PACE_DEFINE_AUTO(pace_run)

/* Takes over the `records`, of which there is at least one, and leaves them empty. Each was read or
 * copied. The text of a single one is what it has `stored`, so fields of later releases survive. */
pace_status pace_run_take(pace_run **out, pace_records *records, bool is_list, const char *folder,
                          pace_error *error);

/* Copies the record. */
pace_status pace_run_of(pace_run **out, const pace_record *record, const char *folder,
                        pace_error *error);

/* Read the record in `folder`, with its secrets masked. After a failure `record` is zeroed. */
pace_status pace_record_load(pace_record *record, const char *folder, pace_error *error);
pace_status pace_run_read(pace_run **out, const char *folder, pace_error *error);

/* Whether the run has the workload, settings and data of `record`, as run.json would give them. */
pace_status pace_run_is_of_work(bool *same, const pace_run *run, const pace_record *record,
                                pace_error *error);

#endif

/* One call of pace_bench: a suite's way through its workloads. */
#ifndef PACE_SUITE_COURSE_H
#define PACE_SUITE_COURSE_H

#include "meter/meter.h"
#include "runs/folder.h"
#include "suite/runner.h"
#include "train/cluster.h"

#include <paceline/bench.h>

typedef struct pace_course {
    pace_bench_options options; /* with the defaults filled in */
    const pace_suite *suite;
    pace_isa isa;
    pace_ranks *ranks;
    pace_monitor quiet; /* for the ranks that print nothing */
    pace_cluster cluster;
    pace_gpus *gpus;
    pace_worker *workers; /* one for each copy; NULL for the native engine */
    json_t *machine, *warnings;

    pace_folder folder; /* only rank 0 claims it, and has what follows */
    json_t *records;    /* as written */
    json_t *scores;     /* an entry for each workload and number of copies */
} pace_course;

/* Runs the chosen workloads. Free the course also after a failure. */
pace_status pace_course_run(pace_course *course, pace_error *error);
void pace_course_free(pace_course *course);

static inline bool pace_course_leads(const pace_course *course) {
    return pace_ranks_own(course->ranks) == 0;
}

/* Writes a record into a folder of its own, and takes it over; NULL is one for which memory ran
 * out. The first one replaces what the folder held. */
pace_status pace_course_keep(pace_course *course, json_t *record, pace_error *error);

/* The same for the log in MLPerf's format of a run to a target. `began` is a Unix time. */
pace_status pace_logs_write(const pace_course *course, const json_t *record, double began,
                            pace_error *error);

/* Refuses a folder in which the logs would meet files that are not ours; and removes ours. */
pace_status pace_logs_check(const char *folder, pace_error *error);
pace_status pace_logs_clear(const char *folder, pace_error *error);

#endif

/* Runs to a target as logs in MLPerf's format, laid out like a submitter's tree under `folder`:
 * mlperf/results/SYSTEM/WORKLOAD/result_N.txt and mlperf/systems/SYSTEM.json. */
#ifndef PACE_SUITE_LOGS_H
#define PACE_SUITE_LOGS_H

#include "runs/record.h"

/* `began` is the Unix time of the run's start. */
pace_status pace_logs_write(const char *folder, const pace_record *record, double began,
                            pace_error *error);

/* Refuses a folder in which the logs would meet files that are not ours; and removes ours. */
pace_status pace_logs_check(const char *folder, pace_error *error);
pace_status pace_logs_clear(const char *folder, pace_error *error);

#endif

/* What the files of the MLPerf importer share. */
#ifndef PACE_RUNS_IMPORT_MLPERF_H
#define PACE_RUNS_IMPORT_MLPERF_H

#include "io/mllog.h"
#include "runs/import/collection.h"

/* Unknown numbers are NaN, and unknown text is empty. */
typedef struct pace_mlperf_system {
    char name[256], submitter[256], chip[256], processor[256], framework[256], division[32];
    double hosts;
    double chips_per_host; /* accelerators; 0 where there are none */
} pace_mlperf_system;

/* Describes the system whose results are in `folder`, an absolute path. Without a system file,
 * only its name and submitter are known. */
pace_status pace_mlperf_system_read(pace_mlperf_system *system, const char *folder,
                                    pace_error *error);

/* Whether the file exists as it is named, or gzipped; then `path` is the one that does. */
bool pace_mlperf_find(pace_path *path);

/* Takes in what v0.6's "submission_entry" says, which is a Python dictionary as text. */
void pace_mlperf_entry_read(pace_mlperf_system *system, const char *entry);

/* The joules of a run of `seconds`, from the power logs in `folder`; NaN without any. There must
 * be one for each of the `hosts`. */
pace_status pace_mlperf_joules(double *joules, const char *folder, double seconds, double hosts,
                               pace_error *error);

#endif

/* What the files of the MLPerf importer share. */
#ifndef PACE_RUNS_IMPORT_MLPERF_H
#define PACE_RUNS_IMPORT_MLPERF_H

#include "io/mllog.h"
#include "runs/import/importer.h"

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

/* Whether the file exists, as named or with .gz appended. If so, `path` is set to that name. */
bool pace_mlperf_find(pace_path *path);

/* Parses v0.6's "submission_entry", which is the text of a Python dictionary. */
void pace_mlperf_entry_read(pace_mlperf_system *system, const char *entry);

/* The joules of a run of `seconds`, from the power logs in `folder`; NaN without any. There must
 * be one for each of the `hosts`. */
pace_status pace_mlperf_joules(double *joules, const char *folder, double seconds, double hosts,
                               pace_error *error);

#endif

/* One importer for each kind of source. After a failure, the caller drops what it has added. */
#ifndef PACE_RUNS_IMPORT_IMPORTERS_H
#define PACE_RUNS_IMPORT_IMPORTERS_H

#include "runs/import/collection.h"

/* One of our own records. */
pace_status pace_import_record(pace_collection *collection, json_t *json, const char *path,
                               pace_error *error);

/* One of MLPerf's result_*.txt. A log that is cut off is skipped by name, and adds a failed run. */
pace_status pace_import_mlperf(pace_collection *collection, const char *path, pace_error *error);

/* The JSON half of a DAWNBench entry, which is at `path`. */
bool pace_is_dawnbench(const json_t *document);
pace_status pace_import_dawnbench(pace_collection *collection, const json_t *entry,
                                  const char *path, pace_error *error);

/* A table of times. One that was only found in a folder must say what it is by its header. */
pace_status pace_import_timings(pace_collection *collection, const char *path, bool named,
                                pace_error *error);

#endif

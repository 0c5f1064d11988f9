/* Run records from many places: our own, and those made from other people's results.
 * An imported record has the fields that its source can fill. */
#ifndef PACE_RUNS_IMPORT_COLLECTION_H
#define PACE_RUNS_IMPORT_COLLECTION_H

#include "base/file.h"
#include "runs/record.h"

#include <paceline/compare.h>

/* The slugs of the headers over hourly prices. */
#define PACE_PRICE_HEADERS \
    "dollars_per_hour price_per_hour usd_per_hour cost_per_hour hourly_price dollars_hour " \
    "usd_hour usd_hr usd_h price_hour price_hr cost_hour cost_hr"

typedef struct pace_collection {
    pace_records records;
    json_t *skipped;     /* [{path, reason, is_result}]; a reason names its file */
    json_t *visited;     /* the identities of the files and folders seen so far, as keys */
    json_t *logged;      /* likewise the systems that MLPerf logs are of, */
    json_t *excused;     /* and the faults of the files beside those logs */
    bool expects_result; /* of the file at hand, which else may be a stray one */
    const pace_timings_options *timings;
    const pace_monitor *monitor;
} pace_collection;

/* `timings` and `monitor` are borrowed. Free the collection also after a failure. */
pace_status pace_collection_open(pace_collection *collection, const pace_timings_options *timings,
                                 const pace_monitor *monitor, pace_error *error);
void pace_collection_free(pace_collection *collection);

/* Adds what a file or folder holds; "NAME=PATH" also names its system. Whatever in it cannot be
 * read goes to `skipped`. Only a path that does not exist is an error. */
pace_status pace_collect(pace_collection *collection, const char *operand, pace_error *error);

/* Marks a file as seen, and tells whether it was not before. */
bool pace_collection_visit(pace_collection *collection, const char *path);
bool pace_collection_has_visited(const pace_collection *collection, const char *path);

/* For importers. Adds a copy of `record`, which was read from `path`, and frees `record`. */
pace_status pace_collection_add(pace_collection *collection, pace_record *record, const char *path,
                                pace_error *error);

/* Keeps the first of each of our runs that was found in several places under one system's name. */
pace_status pace_collection_drop_copies(pace_collection *collection, pace_error *error);

/* Turns a fault of one file, described in `error`, into an entry of `skipped` and PACE_OK. */
pace_status pace_collection_excuse(pace_collection *collection, pace_status status,
                                   const char *path, pace_error *error);

#endif

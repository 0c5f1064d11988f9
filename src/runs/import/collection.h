/* The run records that a comparison has read: our own, and those imported from other tools. An
 * imported record has only the fields that its source can fill. */
#ifndef PACE_RUNS_IMPORT_COLLECTION_H
#define PACE_RUNS_IMPORT_COLLECTION_H

#include "base/file.h"
#include "runs/record.h"

#include <paceline/compare.h>

/* The normalised column names that mean an hourly price. */
#define PACE_PRICE_HEADERS \
    "dollars_per_hour price_per_hour usd_per_hour cost_per_hour hourly_price dollars_hour " \
    "usd_hour usd_hr usd_h price_hour price_hr cost_hour cost_hr"

typedef struct pace_collection {
    pace_records records;
    json_t *skipped;           /* [{path, reason, is_result}]; each reason names its file */
    pace_index reasons;        /* of those entries */
    pace_list unread;          /* the reasons why whole results could not be read */
    pace_index visited;        /* the files and folders seen so far, by device and inode */
    pace_index mlperf_systems; /* the names of the systems whose MLPerf logs were read */
    pace_pool pool;            /* holds the indexes */
    const pace_timings_options *timings;
    const pace_monitor *monitor;
} pace_collection;

/* `timings` and `monitor` are borrowed. Free the collection also after a failure. */
pace_status pace_collection_open(pace_collection *collection, const pace_timings_options *timings,
                                 const pace_monitor *monitor, pace_error *error);
void pace_collection_free(pace_collection *collection);

/* Adds the results in a file or folder; "NAME=PATH" also renames their system. A file that cannot
 * be read goes to `skipped` or `unread`. Only a path that does not exist is an error. */
pace_status pace_collect(pace_collection *collection, const char *operand, pace_error *error);

/* Marks a file as seen, and returns whether this is the first time. */
bool pace_collection_visit(pace_collection *collection, const char *path);
bool pace_collection_has_visited(const pace_collection *collection, const char *path);

/* For importers. Takes over `record`, which was read from `path`. It must borrow only literals, so
 * text goes through pace_record_text, which also masks secrets. This fails unless the record has
 * workload.name, system.name, and the time that its status calls for. */
pace_status pace_collection_add(pace_collection *collection, pace_record *record, const char *path,
                                pace_error *error);

/* Call it after the last path. Of our own runs that were found in several places under one system
 * name it keeps the first, and it lets each importer settle what spans several files. */
pace_status pace_collection_finish(pace_collection *collection, pace_error *error);

/* If `status` is a fault of one file, lists the message in `error` once in `skipped`, and gives
 * PACE_OK. Any other status is passed through. */
pace_status pace_collection_skip(pace_collection *collection, pace_status status, const char *path,
                                 bool is_result, pace_error *error);

/* The same into `unread`, for what looks like results: no ranking holds without them. */
pace_status pace_collection_miss(pace_collection *collection, pace_status status,
                                 pace_error *error);

#endif

/* An importer turns one kind of file into run records.
 *
 * To add one, define `const pace_importer pace_NAME_importer` in a new file or folder here, and add
 * X(NAME) to the list below. paceline.c is a short example. */
#ifndef PACE_RUNS_IMPORT_IMPORTER_H
#define PACE_RUNS_IMPORT_IMPORTER_H

#include "runs/import/collection.h"

#include <dirent.h>

/* The first importer that accepts a file reads it. `paceline` accepts any JSON, and the last gets
 * every file that is left, so add a new one above those two. */
#define PACE_IMPORTERS(X) \
    X(mlperf) \
    X(dawnbench) \
    X(hyperfine) \
    X(trainer) \
    X(paceline) \
    X(timings)

typedef struct pace_import_file {
    const char *path;
    const char *name; /* the last part of the path */
    bool named;       /* the user gave this very path, rather than a folder above it */
    char start[64];   /* its first bytes; empty for a pipe, which can be read only once */

    /* A file that is named *.json or starts with '{' has been parsed already. If that failed,
     * `json` is NULL, and `read` is given an error that says why. */
    json_t *json;
    pace_status json_status;

    /* A fault in a result stops the comparison, while a stray file is only listed as skipped. This
     * starts true, and an importer clears it for a stray one. */
    bool is_result;
} pace_import_file;

/* Whether an entry of a folder may be or hold a result. */
typedef bool pace_import_filter(const char *name, bool is_folder);

typedef struct pace_importer {
    const char *name; /* shown as the `source` of its records of PACE_KIND_IMPORTED */
    bool (*accepts)(const pace_import_file *file);

    /* Calls pace_collection_add for each run. After a failure those runs are dropped again. */
    pace_status (*read)(pace_collection *collection, pace_import_file *file, pace_error *error);

    /* Optional, for a result of several files: replaces a sidecar's path with the main file's. */
    pace_status (*find_main_file)(pace_path *path, pace_error *error);

    /* Optional: a filter that keeps the search out of parts of this folder, or NULL. */
    pace_import_filter *(*filter_for)(const char *folder, struct dirent *const *entries, int count);

    /* Optional: runs once all paths have been read. It may change records, or clear their `kept`.
     */
    void (*finish)(pace_collection *collection, bool *kept, pace_pool *scratch);
} pace_importer;

#define PACE_DECLARE_IMPORTER(name) extern const pace_importer pace_##name##_importer;
PACE_IMPORTERS(PACE_DECLARE_IMPORTER)
#define PACE_IMPORTER_ADDRESS(name) &pace_##name##_importer,

/* For a file that does not say where it was made: names the system after a path. The folders that
 * all such paths share are dropped from the names in the end. */
void pace_record_place(pace_record *record, pace_cell path);

/* The path without its ending, such as ".json" or ".csv.gz". */
pace_cell pace_path_stem(const char *path);

/* Adds a setting that another tool wrote as text, unless it is missing. `key` is a slug. */
void pace_settings_add(json_t **settings, const char *key, pace_cell value);

/* Whether `text` matches any of the shell patterns that follow it, ignoring case. */
#define PACE_MATCHES(text, ...) pace_matches_any(text, (const char *const[]){__VA_ARGS__, NULL})
bool pace_matches_any(const char *text, const char *const *patterns);

#endif

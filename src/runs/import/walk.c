/* Finds the results in files and folders, and hands each to its importer. */
#include "base/monitor.h"
#include "runs/folder.h"
#include "runs/import/importers.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { DEEPEST = 64 };

/* `patterns` ends with NULL. */
static bool matches(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

#define MATCHES(name, ...) matches(name, (const char *const[]){__VA_ARGS__, NULL})

static bool has_mlperf_name(const char *name) {
    return MATCHES(name, "result_*.txt", "result_*.txt.*");
}

/* Turns the path of a table of DAWNBench's into that of the JSON file that it belongs to. */
static pace_status find_entry(const char **path, pace_path *entry, pace_error *error) {
    json_t *document = NULL;
    if (MATCHES(*path, "*.tsv") &&
        pace_path_format(entry, NULL, "%.*sjson", (int)strlen(*path) - 3, *path) == PACE_OK)
        PACE_TRY(pace_only_memory(pace_json_read(&document, entry->text, NULL), error));
    if (pace_is_dawnbench(document))
        *path = entry->text;
    json_decref(document);
    return PACE_OK;
}

/* A record, the list of them that `measure --json` prints, or a DAWNBench entry. */
static pace_status import_json(pace_collection *collection, const char *path, pace_error *error) {
    json_t *document = NULL, *record = NULL;
    PACE_TRY(pace_json_read(&document, path, error));
    const json_t *runs = json_object_get(document, "runs");
    pace_status status = PACE_OK;
    if (pace_is_dawnbench(document))
        status = pace_import_dawnbench(collection, document, path, error);
    else if (json_array_size(runs) == 0)
        status = pace_import_record(collection, document, path, error);
    for (size_t i = 0; status == PACE_OK && (record = json_array_get(runs, i)); i++)
        status = pace_import_record(collection, record, path, error);
    json_decref(document);
    return status;
}

typedef struct file_start {
    char text[64];
} file_start;

/* Empty for a pipe, whose bytes can be read only once. */
static file_start start_of(const char *path) {
    file_start start = {{0}};
    struct stat found;
    FILE *file = stat(path, &found) == 0 && S_ISREG(found.st_mode) ? fopen(path, "re") : NULL;
    if (file) {
        start.text[fread(start.text, 1, sizeof start.text - 1, file)] = '\0';
        fclose(file);
    }
    return start;
}

/* A report that was saved among the results must not count them again. */
static bool is_our_export(const file_start *start) {
    return MATCHES(start->text, "workload,system,label,submitter,*",
                   "{*\"format\": *\"rows\": [[]*");
}

static pace_status take_file(pace_collection *collection, const char *path, bool named,
                             pace_error *error) {
    pace_path entry;
    PACE_TRY(find_entry(&path, &entry, error));
    const file_start start = start_of(path);
    if ((!named && is_our_export(&start)) || !pace_collection_visit(collection, path))
        return PACE_OK;
    const char *name = pace_path_name(path);
    const int64_t first = collection->records.count;
    collection->expects_result = named || has_mlperf_name(name) || MATCHES(name, PACE_RECORD_FILE);
    pace_status status = PACE_OK;
    if (has_mlperf_name(name))
        status = pace_import_mlperf(collection, path, error);
    else if (MATCHES(name, "*.json", "*.json.*") || start.text[0] == '{')
        status = import_json(collection, path, error);
    else
        status = pace_import_timings(collection, path, named, error);
    if (status != PACE_OK)
        pace_records_truncate(&collection->records, first);
    PACE_TRY(pace_collection_excuse(collection, status, path, error));
    collection->expects_result = true;
    const int64_t count = collection->records.count;
    return pace_report_progress(collection->monitor,
                                (pace_progress){"reading", "runs", count, 0, NAN}, error);
}

/* What a folder is decides which of its entries could be results. */
typedef enum folder_kind { ANY_FOLDER, RUN_FOLDER, SUBMITTER_FOLDER, LOG_FOLDER } folder_kind;

static folder_kind kind_of(const char *path, struct dirent **entries, int count) {
    if (pace_folder_holds(path, PACE_RECORD_FILE))
        return RUN_FOLDER;
    if (pace_folder_holds(path, "results") &&
        (pace_folder_holds(path, "systems") || pace_folder_holds(path, "code")))
        return SUBMITTER_FOLDER;
    for (int i = 0; i < count; i++)
        if (has_mlperf_name(entries[i]->d_name))
            return LOG_FOLDER;
    return ANY_FOLDER;
}

static bool is_wanted(folder_kind kind, const char *name, bool is_folder) {
    if (name[0] == '.')
        return false;
    if (kind == SUBMITTER_FOLDER)
        return is_folder && strcmp(name, "results") == 0;
    if (is_folder)
        return kind != LOG_FOLDER || strcmp(name, "power") != 0;
    if (kind == RUN_FOLDER)
        return strcmp(name, PACE_RECORD_FILE) == 0;
    return !MATCHES(name, "readme*", "license*", "*.md", "*.html", "entry.json*",
                    "scaling.json*") &&
           !(kind == LOG_FOLDER && MATCHES(name, "*.log"));
}

static pace_status take_folder(pace_collection *collection, const char *path, int depth,
                               pace_error *error);

static pace_status take_entry(pace_collection *collection, const char *path, folder_kind kind,
                              bool folders, int depth, pace_error *error) {
    struct stat found;
    const bool exists = stat(path, &found) == 0, is_folder = exists && S_ISDIR(found.st_mode);
    if (is_folder != folders || !is_wanted(kind, pace_path_name(path), is_folder))
        return PACE_OK;
    if (is_folder)
        return pace_folder_holds(path, PACE_RETOLD_FILE)
                   ? PACE_OK
                   : take_folder(collection, path, depth + 1, error);
    /* Opening a pipe that nobody writes to would wait for ever. */
    return !exists || S_ISREG(found.st_mode) ? take_file(collection, path, false, error) : PACE_OK;
}

static pace_status take_folder(pace_collection *collection, const char *path, int depth,
                               pace_error *error) {
    if (!pace_collection_visit(collection, path))
        return PACE_OK;
    struct dirent **entries = NULL;
    const int count = depth < DEEPEST ? scandir(path, &entries, NULL, versionsort) : -1;
    if (count < 0 && depth < DEEPEST && errno == ENOMEM)
        return PACE_OUT_OF_MEMORY(error);
    if (count < 0) {
        pace_error_set(error, "cannot read %s: %s", path,
                       depth < DEEPEST ? strerror(errno) : "folders are nested too deeply");
        return pace_collection_excuse(collection, PACE_ERROR_INPUT, path, error);
    }
    const folder_kind kind = kind_of(path, entries, count);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    pace_status status = PACE_OK;
    /* Folders come first, so that a table can be held against the logs below it. */
    for (int i = 0; i < 2 * count && status == PACE_OK; i++) {
        pace_path entry;
        status = pace_path_format(&entry, error, "%s%s%s", path, slash,
                                  entries[i < count ? i : i - count]->d_name);
        if (status == PACE_OK)
            status = take_entry(collection, entry.text, kind, i < count, depth, error);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return status;
}

/* Several systems under one name stay apart, as "NAME/SYSTEM". */
static pace_status rename_systems(pace_records *records, int64_t first, pace_cell name,
                                  pace_error *error) {
    bool several = false;
    for (int64_t i = first; i < records->count; i++)
        several |= strcmp(records->items[i].system.name, records->items[first].system.name) != 0;
    for (int64_t i = first; i < records->count; i++) {
        pace_record *record = &records->items[i];
        char text[512];
        snprintf(text, sizeof text, "%.*s%s%s", (int)name.length, name.text, several ? "/" : "",
                 several ? record->system.name : "");
        if (!(record->system.name = pace_record_text(record, text)))
            return PACE_OUT_OF_MEMORY(error);
    }
    return PACE_OK;
}

pace_status pace_collect(pace_collection *collection, const char *operand, pace_error *error) {
    const char *equals = pace_path_exists(operand) ? NULL : strchr(operand, '=');
    const bool renamed = equals && equals > operand && pace_path_exists(equals + 1);
    const char *path = renamed ? equals + 1 : operand;
    const int64_t first = collection->records.count;
    const size_t skipped = json_array_size(collection->skipped);
    struct stat found = {0};
    if (strcmp(path, "-") != 0 && stat(path, &found) != 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (pace_collection_has_visited(collection, path)) {
        pace_note(collection->monitor, "%s has been read already, and counts once", path);
        return PACE_OK;
    }
    PACE_TRY(S_ISDIR(found.st_mode) ? take_folder(collection, path, 0, error)
                                    : take_file(collection, path, true, error));
    if (!collection->visited)
        return PACE_OUT_OF_MEMORY(error);
    if (S_ISDIR(found.st_mode) && first == collection->records.count &&
        skipped == json_array_size(collection->skipped)) {
        pace_error_set(error, "%s holds no results that were not read already", path);
        if (first == 0)
            pace_error_set(error, "%s holds no results", path);
        return pace_collection_excuse(collection, PACE_ERROR_INPUT, path, error);
    }
    return renamed ? rename_systems(&collection->records, first,
                                    (pace_cell){operand, equals - operand}, error)
                   : PACE_OK;
}

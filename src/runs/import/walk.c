/* Searches files and folders for results, and hands each file to the importer that accepts it. */
#include "base/monitor.h"
#include "runs/folder.h"
#include "runs/import/importer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { DEEPEST = 64 };

static const pace_importer *const importers[] = {PACE_IMPORTERS(PACE_IMPORTER_ADDRESS)};
enum { IMPORTER_COUNT = PACE_COUNT(importers) };

static void read_start(pace_import_file *file) {
    PACE_AUTO_FCLOSE FILE *stream = pace_path_is_file(file->path) ? fopen(file->path, "re") : NULL;
    if (stream)
        file->start[fread(file->start, 1, sizeof file->start - 1, stream)] = '\0';
}

/* A report that was saved among the results would count them a second time. */
static bool is_our_report(const pace_import_file *file) {
    return PACE_MATCHES(file->start, "workload,system,label,submitter,*",
                        "workload,chip,chips,hosts,basis,*", "{*\"format\": *\"rows\": [[]*");
}

static pace_status read_json(pace_import_file *file, pace_error *error) {
    PACE_AUTO_FREE char *text = NULL;
    PACE_TRY(pace_text_read(&text, file->path, error));
    const pace_status status = pace_json_parse(&file->json, text, file->path, error);
    if (status != PACE_ERROR_INPUT)
        return status;
    pace_json_clear_nans(text);
    return pace_json_parse(&file->json, text, file->path, error);
}

static pace_status import_file(pace_collection *collection, pace_import_file *file,
                               pace_error *error) {
    const bool is_table = PACE_MATCHES(file->name, "*.jsonl", "*.jsonl.*", "*.ndjson");
    if (!is_table && (PACE_MATCHES(file->name, "*.json", "*.json.*") || file->start[0] == '{'))
        file->json_status = read_json(file, error);
    if (file->json_status == PACE_ERROR_MEMORY)
        return PACE_ERROR_MEMORY;
    const pace_importer *const *importer = importers;
    while (importer < importers + IMPORTER_COUNT - 1 && !(*importer)->accepts(file))
        importer++;
    pace_records *records = &collection->records;
    const int64_t first = records->count;
    const pace_status status = (*importer)->read(collection, file, error);
    json_decref(file->json);
    if (status != PACE_OK)
        pace_records_truncate(records, first);
    for (int64_t i = first; i < records->count; i++)
        if (records->items[i].kind == PACE_KIND_IMPORTED)
            records->items[i].source.importer = (*importer)->name;
    return status;
}

static pace_status visit_file(pace_collection *collection, const char *given, bool named,
                              pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s", given));
    for (int i = 0; i < IMPORTER_COUNT; i++)
        if (importers[i]->find_main_file)
            PACE_TRY(importers[i]->find_main_file(&path, error));
    pace_import_file file = {path.text, pace_path_name(path.text), named, .is_result = true};
    read_start(&file);
    if ((!named && is_our_report(&file)) || !pace_collection_visit(collection, file.path))
        return PACE_OK;
    const pace_status status = import_file(collection, &file, error);
    PACE_TRY(file.is_result ? pace_collection_miss(collection, status, error)
                            : pace_collection_skip(collection, status, file.path, false, error));
    const pace_progress progress = {"reading", "runs", collection->records.count, 0, NAN};
    return pace_report_progress(collection->monitor, progress, error);
}

typedef struct folder {
    int depth;
    bool is_run; /* one of ours, whose only result is its record */
    pace_import_filter *filters[IMPORTER_COUNT];
} folder;

static bool is_wanted(const folder *parent, const char *name, bool is_folder) {
    if (name[0] == '.' || strcmp(name, "lost+found") == 0)
        return false;
    if (parent->is_run)
        return is_folder || strcmp(name, PACE_RECORD_FILE) == 0;
    for (int i = 0; i < IMPORTER_COUNT; i++)
        if (parent->filters[i] && !parent->filters[i](name, is_folder))
            return false;
    return is_folder || !PACE_MATCHES(name, "readme*", "license*", "*.md", "*.html");
}

static pace_status visit_folder(pace_collection *collection, const char *path, int depth,
                                pace_error *error);

static pace_status visit_entry(pace_collection *collection, const folder *parent, const char *path,
                               bool wants_folders, pace_error *error) {
    struct stat found;
    const bool exists = stat(path, &found) == 0, is_folder = exists && S_ISDIR(found.st_mode);
    if (is_folder != wants_folders || !is_wanted(parent, pace_path_name(path), is_folder))
        return PACE_OK;
    if (is_folder)
        return pace_folder_holds(path, PACE_RETOLD_FILE)
                   ? PACE_OK
                   : visit_folder(collection, path, parent->depth + 1, error);
    /* Opening a pipe that has no writer would block forever. */
    return !exists || S_ISREG(found.st_mode) ? visit_file(collection, path, false, error) : PACE_OK;
}

static pace_status visit_folder(pace_collection *collection, const char *path, int depth,
                                pace_error *error) {
    if (!pace_collection_visit(collection, path))
        return PACE_OK;
    PACE_CLEANUP(pace_listing_free) pace_listing listing = {0};
    const int count = listing.count =
        depth < DEEPEST ? scandir(path, &listing.entries, NULL, versionsort) : -1;
    if (count < 0 && depth < DEEPEST && errno == ENOMEM)
        return PACE_OUT_OF_MEMORY(error);
    if (count < 0) {
        pace_error_set(error, "cannot read %s: %s", path,
                       depth < DEEPEST ? strerror(errno) : "folders are nested too deeply");
        return pace_collection_miss(collection, PACE_ERROR_INPUT, error);
    }
    folder here = {depth, pace_folder_holds(path, PACE_RECORD_FILE)};
    for (int i = 0; i < IMPORTER_COUNT; i++)
        if (importers[i]->filter_for)
            here.filters[i] = importers[i]->filter_for(path, listing.entries, count);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    /* Subfolders come first, so that a table that only summarises their logs can be recognised. */
    for (int i = 0; i < 2 * count; i++) {
        const char *name = listing.entries[i % count]->d_name;
        pace_path entry;
        PACE_TRY(pace_path_format(&entry, error, "%s%s%s", path, slash, name));
        PACE_TRY(visit_entry(collection, &here, entry.text, i < count, error));
    }
    return PACE_OK;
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
        record->system.name = pace_record_text(record, text);
        if (record->pool.exhausted)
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
    PACE_TRY(S_ISDIR(found.st_mode) ? visit_folder(collection, path, 0, error)
                                    : visit_file(collection, path, true, error));
    if (collection->pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    if (S_ISDIR(found.st_mode) && first == collection->records.count && !collection->unread.count &&
        skipped == json_array_size(collection->skipped)) {
        pace_error_set(error, "%s holds no results that were not read already", path);
        if (first == 0)
            pace_error_set(error, "%s holds no results", path);
        return pace_collection_skip(collection, PACE_ERROR_INPUT, path, true, error);
    }
    return renamed ? rename_systems(&collection->records, first,
                                    (pace_cell){operand, equals - operand}, error)
                   : PACE_OK;
}

#include "runs/import/importer.h"

#include "io/secrets.h"
#include "io/table/number.h"
#include "runs/masking.h"

#include <fnmatch.h>
#include <sys/stat.h>

bool pace_matches_any(const char *text, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, text, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

void pace_record_place(pace_record *record, pace_cell path) {
    record->system.name = record->source.place = pace_record_cell(record, path);
}

pace_cell pace_path_stem(const char *path) {
    const char *name = pace_path_name(path), *end = name + strlen(name);
    for (int i = PACE_MATCHES(name, "*.gz", "*.zst", "*.xz", "*.bz2", "*.zip") ? 2 : 1; i > 0;
         i--) {
        const char *dot = memrchr(name, '.', (size_t)(end - name));
        end = dot && dot > name && pace_is_letter(dot[1]) ? dot : end;
    }
    return (pace_cell){path, end - path};
}

void pace_settings_add(json_t **settings, const char *key, pace_cell value) {
    double number = NAN;
    if (!pace_cell_is_missing(value))
        pace_json_set(settings, strcmp(key, "batch_size") ? key : "batch",
                      pace_number_parse(value, 0, &number) ? pace_json_number(number)
                                                           : pace_json_cell(value));
}

pace_status pace_collection_open(pace_collection *collection, const pace_timings_options *timings,
                                 const pace_monitor *monitor, pace_error *error) {
    *collection =
        (pace_collection){.skipped = json_array(), .timings = timings, .monitor = monitor};
    return collection->skipped ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

void pace_collection_free(pace_collection *collection) {
    pace_records_free(&collection->records);
    json_decref(collection->skipped);
    pace_pool_free(&collection->pool);
}

typedef struct file_identity {
    char text[48];
} file_identity;

static bool identify(file_identity *identity, const char *path) {
    struct stat found;
    if (stat(path, &found) != 0)
        return false;
    snprintf(identity->text, sizeof identity->text, "%llx:%llx", (unsigned long long)found.st_dev,
             (unsigned long long)found.st_ino);
    return true;
}

bool pace_collection_has_visited(const pace_collection *collection, const char *path) {
    file_identity identity;
    return identify(&identity, path) &&
           pace_index_find(&collection->visited, identity.text).count > 0;
}

/* Adds `key` to a set, and returns whether it is new. */
static bool remember(pace_pool *pool, pace_index *set, const char *key) {
    return pace_index_add(pool, set, pace_pool_format(pool, "%s", key), NULL).count < 2;
}

/* A file that does not exist counts as new, so that reading it reports the error. */
bool pace_collection_visit(pace_collection *collection, const char *path) {
    file_identity identity;
    return !identify(&identity, path) ||
           remember(&collection->pool, &collection->visited, identity.text);
}

/* What the record lacks for a comparison, or NULL. */
static const char *missing_field(const pace_record *record) {
    if (record->status == PACE_RUN_UNKNOWN)
        return "a status that this release knows";
    if (!record->workload.name || !*record->workload.name)
        return "workload.name";
    if (!record->system.name || !*record->system.name)
        return "system.name";
    if (pace_record_is_untimed_estimate(record))
        return NULL;
    if (record->status == PACE_RUN_REACHED && !(record->seconds.to_target > 0))
        return "a positive seconds.to_target";
    if (pace_record_has_total(record) && !(record->seconds.total > 0))
        return "a positive seconds.total";
    return NULL;
}

pace_status pace_collection_add(pace_collection *collection, pace_record *record, const char *path,
                                pace_error *error) {
    if (!record->source.path)
        record->source.path = pace_record_text(record, path);
    const char *missing = record->pool.exhausted ? NULL : missing_field(record);
    if (!missing && !record->system.emulated)
        return pace_records_take(&collection->records, record, error);
    pace_record_free(record);
    if (missing)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: the run record lacks %s", path, missing);
    pace_error_set(error, "%s: the run's GPU was emulated, so its times mean nothing", path);
    return pace_collection_skip(collection, PACE_ERROR_INPUT, path, true, error);
}

static bool is_fault_of_file(pace_status status) {
    return status == PACE_ERROR_INPUT || status == PACE_ERROR_USAGE || status == PACE_ERROR_SYSTEM;
}

pace_status pace_collection_miss(pace_collection *collection, pace_status status,
                                 pace_error *error) {
    if (!is_fault_of_file(status))
        return status;
    pace_pool *pool = &collection->pool;
    pace_list_add(pool, &collection->unread, pace_pool_keep(pool, pace_mask_text(error->message)));
    return pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_collection_skip(pace_collection *collection, pace_status status, const char *path,
                                 bool is_result, pace_error *error) {
    if (!is_fault_of_file(status))
        return status;
    if (!remember(&collection->pool, &collection->reasons, error->message))
        return PACE_OK;
    json_auto_t *entry = json_pack("{so ss sb}", "path", pace_json_text(path), "reason",
                                   error->message, "is_result", is_result);
    const bool kept = pace_record_mask(entry) && json_array_append(collection->skipped, entry) == 0;
    return kept ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

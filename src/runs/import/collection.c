#include "runs/import/collection.h"

#include "base/index.h"
#include "base/monitor.h"
#include "runs/masking.h"

#include <sys/stat.h>

pace_status pace_collection_open(pace_collection *collection, const pace_timings_options *timings,
                                 const pace_monitor *monitor, pace_error *error) {
    *collection = (pace_collection){{0},           json_array(), json_object(), json_object(),
                                    json_object(), true,         timings,       monitor};
    return collection->skipped && collection->visited && collection->logged && collection->excused
               ? PACE_OK
               : PACE_OUT_OF_MEMORY(error);
}

void pace_collection_free(pace_collection *collection) {
    pace_records_free(&collection->records);
    json_decref(collection->skipped);
    json_decref(collection->visited);
    json_decref(collection->logged);
    json_decref(collection->excused);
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
    return identify(&identity, path) && json_object_get(collection->visited, identity.text);
}

bool pace_collection_visit(pace_collection *collection, const char *path) {
    file_identity identity;
    if (!identify(&identity, path))
        return true; /* reading it will say what is wrong */
    if (json_object_get(collection->visited, identity.text))
        return false;
    if (json_object_set_new(collection->visited, identity.text, json_true()) != 0) {
        json_decref(collection->visited);
        collection->visited = NULL; /* which pace_collect reports */
    }
    return true;
}

pace_status pace_collection_add(pace_collection *collection, pace_record *record, const char *path,
                                pace_error *error) {
    record->source.path = pace_record_text(record, path);
    const pace_status status = pace_records_add(&collection->records, record, error);
    pace_record_free(record);
    return status;
}

/* The stored text tells copies apart even by fields that this release does not know. */
static const char *identity_of(pace_pool *pool, const pace_record *record) {
    static const char *const fields[] = {"ended",    "seconds", "workload",
                                         "settings", "system",  "machine"};
    pace_list texts = {0};
    pace_list_add(pool, &texts, record->system.name);
    for (size_t i = 0; i < PACE_COUNT(fields); i++) {
        const json_t *value = json_object_get(record->stored, fields[i]);
        if (value)
            pace_list_add(
                pool, &texts,
                pace_pool_keep(pool, pace_json_dump(value, JSON_COMPACT | JSON_ENCODE_ANY)));
    }
    return pace_list_join(pool, texts, "\n");
}

/* A copy would pass for a repeat, and make the spread look tight. Other sources do not say when a
 * run ended, and equal times may be repeats there. */
pace_status pace_collection_drop_copies(pace_collection *collection, pace_error *error) {
    pace_records *records = &collection->records;
    const int64_t count = records->count;
    pace_pool pool = {0};
    pace_index runs = {0};
    bool *kept = pace_pool_take(&pool, count, sizeof *kept);
    for (int64_t i = 0; kept && i < count; i++) {
        const pace_record *record = &records->items[i];
        kept[i] = !record->ended ||
                  pace_index_add(&pool, &runs, identity_of(&pool, record), record).count == 1;
    }
    const bool exhausted = pool.exhausted;
    if (!exhausted)
        pace_records_keep(records, kept);
    pace_pool_free(&pool);
    if (records->count < count)
        pace_note(collection->monitor, "left out, as copies of other runs: %lld",
                  (long long)(count - records->count));
    return exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_collection_excuse(pace_collection *collection, pace_status status,
                                   const char *path, pace_error *error) {
    if (status != PACE_ERROR_INPUT && status != PACE_ERROR_USAGE && status != PACE_ERROR_SYSTEM)
        return status;
    json_t *entry = json_pack("{so ss sb}", "path", pace_json_text(path), "reason", error->message,
                              "is_result", collection->expects_result);
    const bool kept = pace_record_mask(entry) && json_array_append(collection->skipped, entry) == 0;
    json_decref(entry);
    return kept ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

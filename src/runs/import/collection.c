#include "runs/import/collection.h"

#include "base/index.h"
#include "base/monitor.h"
#include "runs/masking.h"

#include <sys/stat.h>

pace_status pace_collection_open(pace_collection *collection, const pace_timings_options *timings,
                                 const pace_monitor *monitor, pace_error *error) {
    *collection = (pace_collection){json_array(),  json_array(), json_object(), json_object(),
                                    json_object(), true,         timings,       monitor};
    return collection->records && collection->skipped && collection->visited &&
                   collection->logged && collection->excused
               ? PACE_OK
               : PACE_OUT_OF_MEMORY(error);
}

void pace_collection_free(pace_collection *collection) {
    json_decref(collection->records);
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

pace_status pace_collection_add(pace_collection *collection, json_t *record, const char *kind,
                                const char *path, pace_error *error) {
    json_t *source = json_pack("{ss so}", "kind", kind, "path", pace_json_text(path));
    const bool made = json_object_set_new(record, "source", source) == 0 &&
                      pace_record_mask(record) &&
                      json_array_append(collection->records, record) == 0;
    json_decref(record);
    return made ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

void pace_collection_drop(pace_collection *collection, size_t first) {
    for (size_t count = json_array_size(collection->records); count > first; count--)
        json_array_remove(collection->records, count - 1);
}

static const char *identity_of(pace_pool *pool, const json_t *record) {
    static const char *const fields[] = {"ended",    "seconds", "workload",
                                         "settings", "system",  "machine"};
    pace_list texts = {0};
    for (size_t i = 0; i < PACE_COUNT(fields); i++) {
        const json_t *value = json_object_get(record, fields[i]);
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
    json_t *records = collection->records;
    pace_pool pool = {0};
    pace_index runs = {0};
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (!json_object_get(record, "ended") ||
            pace_index_add(&pool, &runs, identity_of(&pool, record), record).count == 1)
            json_array_set(records, count++, record);
    }
    const bool exhausted = pool.exhausted;
    pace_pool_free(&pool);
    if (exhausted)
        return PACE_OUT_OF_MEMORY(error);
    if (count < json_array_size(records))
        pace_note(collection->monitor, "left out, as copies of other runs: %zu",
                  json_array_size(records) - count);
    pace_collection_drop(collection, count);
    return PACE_OK;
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

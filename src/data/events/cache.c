#include "data/events/cache.h"

#include "base/monitor.h"
#include "base/output.h"
#include "data/events/reader.h"
#include "io/digest.h"
#include "io/json.h"

#include <math.h>
#include <sys/stat.h>

static const pace_arrays_kind cache_kind = {"paceline_events", "a cache of events", 1};

json_t *pace_events_counts(const pace_events *events) {
    json_t *counts = json_pack(
        "{sI sI sI sI sI sI sI sb sb}", "count", (json_int_t)events->count, "begin",
        (json_int_t)events->begin, "nodes", (json_int_t)events->node_count, "id_bytes",
        (json_int_t)events->ids.keys_size, "destinations", (json_int_t)events->destination_count,
        "features", (json_int_t)events->feature_count, "node_features",
        (json_int_t)events->node_feature_count, "has_rows", events->rows != NULL, "has_labels",
        events->labels != NULL);
    if (events->skipped > 0)
        pace_json_set(&counts, "skipped", json_integer(events->skipped));
    return counts;
}

static void list_arrays(pace_events *events, bool has_rows, bool has_labels, pace_array *arrays) {
    const pace_array all[PACE_EVENT_ARRAYS] = {
        PACE_ARRAY("events", events->list, events->count),
        PACE_ARRAY("rows", events->rows, has_rows ? events->count : 0),
        PACE_ARRAY("id_starts", events->ids.starts, events->node_count),
        PACE_ARRAY("features", events->features, pace_times(events->count, events->feature_count)),
        PACE_ARRAY("node_features", events->node_features,
                   pace_times(events->node_count, events->node_feature_count)),
        PACE_ARRAY("destinations", events->destinations, events->destination_count),
        PACE_ARRAY("labels", events->labels, has_labels ? events->count : 0),
        PACE_ARRAY("ids", events->ids.keys, events->ids.keys_size),
    };
    memcpy(arrays, all, sizeof all);
}

void pace_events_list_arrays(pace_events *events, pace_array arrays[PACE_EVENT_ARRAYS]) {
    list_arrays(events, events->rows != NULL, events->labels != NULL, arrays);
}

/* Refuses stored events that would lead outside their arrays, or back in time. */
static pace_status check_arrays(const pace_events *events, const pace_arrays *file,
                                pace_error *error) {
    bool is_sound = events->begin >= 0 && events->begin <= events->count;
    for (int64_t i = 0; is_sound && i < events->count; i++)
        is_sound = events->list[i].source < events->node_count &&
                   events->list[i].destination < events->node_count &&
                   (i <= events->begin || events->list[i].time >= events->list[i - 1].time);
    if (!is_sound)
        return pace_arrays_refuse(file, "events", error);
    for (int64_t i = 0; events->rows && i < events->count; i++)
        if (events->rows[i] < 0 || events->rows[i] - events->count >= events->skipped)
            return pace_arrays_refuse(file, "rows", error);
    for (int64_t i = 0; events->labels && i < events->count; i++)
        if (events->labels[i] < PACE_UNLABELLED || events->labels[i] > 1)
            return pace_arrays_refuse(file, "labels", error);
    for (int64_t i = 0; i < events->destination_count; i++)
        if (events->destinations[i] >= events->node_count)
            return pace_arrays_refuse(file, "destinations", error);
    return pace_ids_are_sound(&events->ids) ? PACE_OK : pace_arrays_refuse(file, "ids", error);
}

pace_status pace_events_read_arrays(pace_events *events, const pace_arrays *file, bool maps,
                                    pace_error *error) {
    events->count = pace_arrays_number(file, "count");
    events->begin = pace_arrays_number(file, "begin");
    events->skipped = pace_min(pace_max(pace_arrays_number(file, "skipped"), 0), INT64_MAX / 4);
    events->node_count = events->ids.count = pace_arrays_number(file, "nodes");
    events->ids.keys_size = pace_arrays_number(file, "id_bytes");
    events->destination_count = pace_arrays_number(file, "destinations");
    events->feature_count = pace_arrays_number(file, "features");
    events->node_feature_count = pace_arrays_number(file, "node_features");
    pace_array arrays[PACE_EVENT_ARRAYS];
    list_arrays(events, json_is_true(json_object_get(file->description, "has_rows")),
                json_is_true(json_object_get(file->description, "has_labels")), arrays);
    for (size_t i = 0; i < PACE_COUNT(arrays); i++)
        PACE_TRY(maps ? pace_arrays_map(file, arrays[i], error)
                      : pace_arrays_read(file, arrays[i], events->folder, error));
    return check_arrays(events, file, error);
}

static pace_status map_cache(pace_events **out, const pace_events_request *request,
                             const pace_arrays *file, pace_error *error) {
    PACE_AUTO(pace_events) events = NULL;
    const pace_status status =
        pace_events_create(&events, file->description, request->folder, error);
    if (status != PACE_OK)
        return events ? pace_arrays_refuse(file, "description", error) : status;
    const char *sha256 = pace_json_text_at(file->description, "sha256");
    events->train_end = pace_arrays_number(file, "train_end");
    events->val_end = pace_arrays_number(file, "val_end");
    events->generated = json_is_true(json_object_get(file->description, "generated"));
    if (!sha256 || !(events->seconds_per_tick > 0) || pace_arrays_number(file, "begin") != 0 ||
        events->train_end < 1 || events->val_end < events->train_end ||
        pace_arrays_number(file, "count") < events->val_end ||
        pace_arrays_number(file, "destinations") < 2)
        return pace_arrays_refuse(file, "description", error);
    snprintf(events->sha256, sizeof events->sha256, "%s", sha256);
    PACE_TRY(pace_events_read_arrays(events, file, true, error));
    if (request->ignores_label) {
        pace_store_free(events->labels);
        json_decref(events->label_schema);
        events->labels = NULL;
        events->label_schema = NULL;
    }
    pace_note(request->monitor, "mapped %s", file->path.text);
    pace_events_note_counts(events, request->monitor);
    *out = PACE_STEAL(events);
    return PACE_OK;
}

static json_t *share_json(double share) {
    return share != 0 && isfinite(share) ? json_real(share) : json_null();
}

json_t *pace_events_options_json(const pace_events_options *o) {
    json_t *options = json_object();
    pace_json_set_known(&options, "source", pace_json_exact(o->source));
    pace_json_set_known(&options, "destination", pace_json_exact(o->destination));
    pace_json_set_known(&options, "time", pace_json_exact(o->time));
    pace_json_set_known(&options, "time_unit", pace_json_exact(o->time_unit));
    pace_json_set_known(&options, "date_order", pace_json_exact(o->date_order));
    pace_json_set_known(&options, "features", pace_json_exact(o->features));
    pace_json_set_known(&options, "ignore", pace_json_exact(o->ignore));
    pace_json_set_known(&options, "label", pace_json_exact(o->label));
    pace_json_set_known(&options, "decimal", pace_json_exact(o->decimal));
    pace_json_set_known(&options, "encoding", pace_json_exact(o->encoding));
    pace_json_set_known(&options, "bipartite", o->bipartite ? json_true() : json_null());
    pace_json_set_known(&options, "shared_ids", o->shared_ids ? json_true() : json_null());
    pace_json_set_known(&options, "skip_blank", o->skip_blank ? json_true() : json_null());
    pace_json_set_known(&options, "as_written", o->as_written ? json_true() : json_null());
    pace_json_set_known(&options, "val_fraction", share_json(o->val_fraction));
    pace_json_set_known(&options, "test_fraction", share_json(o->test_fraction));
    return options;
}

/* What changes whenever a file's bytes do; null for a pipe. */
static json_t *stamp_of(const char *path) {
    struct stat info;
    if (strcmp(path, "-") == 0 || stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return json_null();
    return json_pack("[IIII]", (json_int_t)info.st_size, (json_int_t)info.st_ino,
                     (json_int_t)info.st_ctim.tv_sec, (json_int_t)info.st_ctim.tv_nsec);
}

static bool has_sha256(const char *path, const char *expected) {
    char found[PACE_DIGEST_TEXT] = "";
    return expected && pace_digest_file(found, path, false, NULL, NULL) == PACE_OK &&
           strcmp(found, expected) == 0;
}

/* The options and the file's stamp, which a current cache must have and a new one records. */
typedef struct origin {
    json_t *options, *stamp;
} origin;

/* A cache that an earlier release wrote may have been read by other rules, and would give another
 * model than the table does. */
static bool is_current(const pace_arrays *file, const char *path, origin now) {
    const json_t *stored = file->description;
    return !json_is_null(now.stamp) &&
           pace_json_number_at(stored, "table.format") == PACE_SCHEMA_FORMAT &&
           json_equal(json_object_get(stored, "options"), now.options) &&
           (json_equal(json_object_get(stored, "stamp"), now.stamp) ||
            has_sha256(path, pace_json_text_at(stored, "sha256")));
}

/* Train's --overwrite speaks of the run, so it does not reach this file. */
static pace_output_file cache_output(const char *path) {
    return (pace_output_file){path,
                              {cache_kind.name, .mark = PACE_METADATA_MARK("paceline_events")}};
}

static pace_status write_cache(pace_events *events, const char *path, origin now,
                               pace_error *error) {
    pace_writer file;
    PACE_TRY(pace_output_open(&file, cache_output(path), error));
    json_t *description = pace_events_counts(events);
    pace_json_merge(&description,
                    json_pack("{sI sI sb ss sO sO* sO}", "train_end", (json_int_t)events->train_end,
                              "val_end", (json_int_t)events->val_end, "generated",
                              events->generated, "sha256", events->sha256, "table", events->schema,
                              "label", events->label_schema, "options", now.options));
    pace_json_set_known(&description, "stamp", json_incref(now.stamp));
    pace_array arrays[PACE_EVENT_ARRAYS];
    pace_events_list_arrays(events, arrays);
    const pace_status status =
        pace_arrays_write(&file, &cache_kind, description, arrays, PACE_COUNT(arrays), error);
    return pace_writer_end(&file, status, error);
}

pace_status pace_events_read_cached(pace_events **out, const pace_events_request *request,
                                    const char *cache, pace_error *error) {
    pace_events_options given;
    *out = NULL;
    PACE_TRY(pace_options_copy(&given, sizeof given, request->options, error));
    json_auto_t *options = pace_events_options_json(&given), *stamp = stamp_of(request->path);
    const origin now = {options, stamp};
    PACE_CLEANUP(pace_arrays_close) pace_arrays file = {0};
    bool is_cache = false;
    if (!now.options || !now.stamp)
        return PACE_OUT_OF_MEMORY(error);
    if (strcmp(request->path, "-") != 0)
        PACE_TRY(pace_file_is(&is_cache, request->path, cache_output(NULL).kind, error));
    if (is_cache) {
        PACE_TRY(pace_arrays_open(&file, request->path, &cache_kind, error));
        if (cache && strcmp(cache, request->path) != 0)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is a cache already; leave out --cache",
                             request->path);
        if (!request->config)
            PACE_TRY(pace_flags_check_cache(request, file.description, error));
        if (request->config && !json_equal(json_object_get(file.description, "table"),
                                           json_object_get(request->config, "table")))
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s is a cache of another log than the run's, or was written with "
                             "other flags; give the table itself",
                             request->path);
        return map_cache(out, request, &file, error);
    }
    if (!cache)
        return pace_events_read(out, request, error);
    if (pace_path_is_file(cache) && pace_arrays_open(&file, cache, &cache_kind, NULL) == PACE_OK &&
        is_current(&file, request->path, now) && map_cache(out, request, &file, NULL) == PACE_OK)
        return PACE_OK;
    PACE_AUTO(pace_events) events = NULL;
    PACE_TRY(pace_output_check(cache_output(cache), error));
    PACE_TRY(pace_events_read(&events, request, error));
    PACE_TRY(write_cache(events, cache, now, error));
    *out = PACE_STEAL(events);
    return PACE_OK;
}

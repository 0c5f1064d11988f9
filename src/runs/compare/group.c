/* Sorts runs into workloads and rows. Runs are the same work when their workloads' traits are
 * equal, and repeats of each other when their systems and settings are equal too. */
#include "base/monitor.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

static const char *const work_fields[] = {
    "workload.origin",    "workload.data_sha256", "workload.metric", "workload.target",
    "workload.direction", "data.nodes",           "data.val_rows",   "data.test_rows"};

/* Without a target these say how much work there is. With one, they are the contestant's choice. */
static const char *const model_fields[] = {"workload.model",
                                           "settings.model",
                                           "settings.memory_width",
                                           "settings.time_width",
                                           "settings.embedding_width",
                                           "settings.neighbours",
                                           "settings.heads",
                                           "settings.pair_history",
                                           "settings.max_length",
                                           "settings.image_size",
                                           "parameters"};

/* Where the samples were not counted, these stand for them. */
static const char *const length_fields[] = {"settings.epochs", "settings.steps",
                                            "settings.samples"};

static const char *const system_fields[] = {
    "system.name",           "system.submitter", "system.chip",  "system.chips",
    "system.chips_occupied", "system.hosts",     "system.ranks", "system.isa",
    "system.threads",        "system.sizes",     "mlperf.folder"};

typedef struct placed_run {
    const json_t *record;
    json_t *traits, *settings;
    const char *kin;
    int64_t order, workload, row;
} placed_run;

typedef struct grouping {
    pace_comparison *comparison;
    bool mix;
    json_t *indices; /* of the workloads and rows, by their keys */
    placed_run *runs;
    int64_t run_count;
} grouping;

/* 200 and 200.0 are one value. */
static json_t *plain_value(json_t *value) {
    return json_is_real(value) ? pace_json_number(json_real_value(value)) : json_incref(value);
}

static bool copy_fields(json_t *to, const json_t *record, const char *const *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        json_t *value = pace_json_at(record, fields[i]);
        const char *dot = strchr(fields[i], '.');
        if (value && !json_is_null(value) &&
            json_object_set_new(to, dot ? dot + 1 : fields[i], plain_value(value)))
            return false;
    }
    return true;
}

static const char *key_of(pace_pool *pool, const json_t *value) {
    return pace_pool_keep(pool, pace_json_dump(value, JSON_SORT_KEYS | JSON_COMPACT));
}

static bool has_target(const json_t *record) {
    return json_object_get(record, "mlperf") || pace_status_is(record, "reached") ||
           (json_is_object(json_object_get(record, "mllog")) &&
            !pace_status_is(record, "finished projected")) ||
           !isnan(pace_json_number_at(record, "workload.target"));
}

static double samples_of(const json_t *record) {
    const json_t *history = json_object_get(record, "history");
    double samples = pace_json_number_at(record, "samples");
    if (isnan(samples))
        samples =
            pace_json_number_at(json_array_get(history, json_array_size(history) - 1), "samples");
    return samples > 0 ? samples : NAN;
}

/* The traits of the run's work, and its kin: a key of all of them but the number of samples. */
static bool find_traits(placed_run *run, pace_pool *pool) {
    const json_t *record = run->record;
    const bool to_target = has_target(record);
    run->traits =
        json_pack("{so sb}", "name", pace_json_text(pace_json_text_at(record, "workload.name")),
                  "to_target", to_target);
    if (!run->traits || !copy_fields(run->traits, record, work_fields, PACE_COUNT(work_fields)) ||
        (!to_target && !copy_fields(run->traits, record, model_fields, PACE_COUNT(model_fields))))
        return false;
    if (!to_target)
        json_object_del(run->traits, "metric"); /* watching a metric does not change the work */
    if (!to_target ||
        strcmp(pace_text_or_empty(pace_json_text_at(run->traits, "direction")), "falling") != 0)
        json_object_del(run->traits, "direction");
    run->kin = key_of(pool, run->traits);
    if (to_target || !pace_status_is(record, "finished projected"))
        return true;
    const double samples = samples_of(record);
    if (isnan(samples))
        return copy_fields(run->traits, record, length_fields, PACE_COUNT(length_fields));
    return !json_object_set_new(run->traits, "samples", pace_json_number(samples)) &&
           copy_fields(run->traits, record, (const char *const[]){"workload.unit"}, 1);
}

static bool find_settings(placed_run *run) {
    const char *key = NULL;
    json_t *value = NULL;
    run->settings = json_object();
    json_object_foreach(json_object_get(run->record, "settings"), key, value) {
        if (strcmp(key, "seed") != 0 && !json_is_null(value) &&
            json_object_set_new(run->settings, key, plain_value(value)))
            return false;
    }
    return run->settings != NULL;
}

static const char *mixed_name(const json_t *record) {
    const char *benchmark = pace_json_text_at(record, "workload.benchmark");
    return benchmark ? benchmark : pace_json_text_at(record, "workload.name");
}

/* The index that `key` has been given, or else the next; -1 when memory runs out. */
static int64_t index_of(grouping *group, const char *key, int64_t *count) {
    const json_t *known = json_object_get(group->indices, key);
    if (known)
        return json_integer_value(known);
    return json_object_set_new(group->indices, key, json_integer(*count)) ? -1 : (*count)++;
}

static bool place(grouping *group, placed_run *run) {
    pace_comparison *comparison = group->comparison;
    pace_pool *pool = &comparison->pool;
    const char *work = key_of(pool, run->traits);
    json_t *row = json_pack("{ss sO sb}", "work", work, "settings", run->settings, "projected",
                            pace_status_is(run->record, "projected"));
    const bool made =
        row && copy_fields(row, run->record, system_fields, PACE_COUNT(system_fields));
    if (made) {
        if (group->mix)
            work = pace_pool_format(pool, "mixed %s", mixed_name(run->record));
        run->workload = index_of(group, work, &comparison->workload_count);
        run->row = index_of(group, key_of(pool, row), &comparison->row_count);
    }
    json_decref(row);
    return made && run->workload >= 0 && run->row >= 0;
}

/* A run that broke off did not do all its samples; it belongs with the work that it was to do. */
static void adopt(const grouping *group, placed_run *run) {
    const placed_run *kin = NULL;
    for (int64_t i = 0; i < group->run_count; i++) {
        const placed_run *other = &group->runs[i];
        if (strcmp(other->kin, run->kin) == 0 &&
            pace_status_is(other->record, "finished projected") &&
            (!kin || json_equal(other->settings, run->settings)))
            kin = other;
    }
    if (kin) {
        json_decref(run->traits);
        run->traits = json_incref(kin->traits);
    }
}

static int by_place(const void *one, const void *other) {
    const placed_run *a = one, *b = other;
    const int64_t gap = a->workload != b->workload ? a->workload - b->workload
                        : a->row != b->row         ? a->row - b->row
                                                   : a->order - b->order;
    return (gap > 0) - (gap < 0);
}

static bool place_all(grouping *group) {
    const json_t *records = group->comparison->collection.records;
    for (int64_t i = 0; i < group->run_count; i++) {
        placed_run *run = &group->runs[i];
        *run = (placed_run){.record = json_array_get(records, (size_t)i), .order = i};
        if (!find_traits(run, &group->comparison->pool) || !find_settings(run))
            return false;
    }
    for (int64_t i = 0; i < group->run_count; i++) {
        if (pace_status_is(group->runs[i].record, "failed interrupted"))
            adopt(group, &group->runs[i]);
        if (!place(group, &group->runs[i]))
            return false;
    }
    qsort(group->runs, (size_t)group->run_count, sizeof *group->runs, by_place);
    return true;
}

static void start_workload(pace_workload *workload, const placed_run *run, pace_row *rows,
                           pace_pool *pool) {
    const char *direction = pace_json_text_at(run->record, "workload.direction");
    *workload = (pace_workload){
        .name = pace_json_text_at(run->traits, "name"),
        .kin = run->kin,
        .traits = run->traits,
        .metric = pace_pool_printable(pool, pace_json_text_at(run->record, "workload.metric")),
        .target = pace_json_number_at(run->record, "workload.target"),
        .to_target = has_target(run->record),
        .falling = direction && strcmp(direction, "falling") == 0,
        .generated = json_is_true(pace_json_at(run->record, "data.generated")),
        .ceiling = json_is_true(pace_json_at(run->record, "workload.ceiling")),
        .rows = rows,
        .verdict = "",
    };
}

static bool build(grouping *group) {
    pace_comparison *comparison = group->comparison;
    pace_pool *pool = &comparison->pool;
    const json_t **runs = pace_pool_take(pool, group->run_count, sizeof(json_t *));
    comparison->rows = pace_pool_take(pool, comparison->row_count, sizeof(pace_row));
    comparison->workloads = pace_pool_take(pool, comparison->workload_count, sizeof(pace_workload));
    for (int64_t i = 0, row = -1; i < group->run_count && !pool->exhausted; i++) {
        const placed_run *run = &group->runs[i];
        pace_workload *workload = &comparison->workloads[run->workload];
        if (i == 0 || run->row != run[-1].row) {
            pace_row *next = &comparison->rows[++row];
            *next = (pace_row){.workload = workload,
                               .runs = &runs[i],
                               .settings = run->settings,
                               .work = run->traits};
            if (workload->row_count == 0)
                start_workload(workload, run, next, pool);
            workload->row_count++;
        }
        if (!json_equal(workload->traits, run->traits)) {
            workload->mixed = true;
            workload->name = pace_pool_printable(pool, mixed_name(run->record));
            workload->target = NAN;
        }
        runs[i] = run->record;
        comparison->rows[row].run_count++;
        if (json_array_append(comparison->kept, run->traits) ||
            json_array_append(comparison->kept, run->settings))
            return false;
    }
    return !pool->exhausted;
}

/* Where nothing trains, the ceilings are all that there is to sum up. */
static void heed_lone_ceilings(pace_comparison *comparison) {
    bool trains = false;
    for (int64_t i = 0; i < comparison->workload_count; i++)
        trains |= !comparison->workloads[i].ceiling;
    for (int64_t i = 0; i < comparison->workload_count; i++)
        comparison->workloads[i].ceiling &= trains;
}

pace_status pace_comparison_group(pace_comparison *comparison, const pace_compare_options *options,
                                  pace_error *error) {
    grouping group = {.comparison = comparison,
                      .mix = options->mix,
                      .indices = json_object(),
                      .run_count = (int64_t)json_array_size(comparison->collection.records)};
    comparison->kept = json_array();
    group.runs = pace_pool_take(&comparison->pool, group.run_count, sizeof *group.runs);
    const bool built = group.indices && group.runs && place_all(&group) && build(&group);
    for (int64_t i = 0; group.runs && i < group.run_count; i++) {
        json_decref(group.runs[i].traits);
        json_decref(group.runs[i].settings);
    }
    json_decref(group.indices);
    if (!built)
        return PACE_OUT_OF_MEMORY(error);
    heed_lone_ceilings(comparison);
    for (int64_t i = 0; i < comparison->row_count; i++)
        PACE_TRY(pace_row_measure(&comparison->rows[i], &comparison->pool, error));
    return PACE_OK;
}

/* Sorts runs into workloads and rows. Runs are the same work when their workloads' traits are
 * equal, and repeats of each other when their systems, machines and settings are equal too. */
#include "base/monitor.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

/* A seed that draws the held-out rows is not among them: its runs are repeats. */
static const char *const work_fields[] = {
    "workload.origin",    "workload.data_sha256", "workload.metric",   "workload.target",
    "workload.direction", "data.val_sha256",      "data.val_fraction", "data.split_version",
    "data.columns",       "data.nodes",           "data.nodes_sha256", "data.features",
    "data.earlier_rows",  "data.val_rows",        "data.test_rows"};

/* These settings decide what a TGN is scored on. */
static const char *const event_fields[] = {"settings.protocol", "settings.label"};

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
    "system.name",      "system.submitter", "system.chips_occupied", "system.hardware",
    "system.framework", "system.sizes",     "mlperf.folder"};

static const char *const setup_fields[] = {"system.chip",  "system.chips",   "system.hosts",
                                           "system.ranks", "system.threads", "system.isa"};

typedef struct placed_run {
    const json_t *record;
    json_t *traits, *settings, *setup;
    const pace_machine_type *machine;
    const char *kin;
    int64_t order, workload, row; /* the last two as the order of their first runs */
} placed_run;

typedef struct grouping {
    pace_comparison *comparison;
    bool mix;
    pace_index workloads, rows; /* their runs */
    pace_index finished;        /* runs, by their kin; and by that with their settings */
    pace_index lengths;         /* records, by their kin and their epochs or steps */
    pace_index columns;         /* the first of each data set, and any that differ from those */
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

static bool says(const json_t *object, const char *path, const char *text) {
    return strcmp(pace_text_or_empty(pace_json_text_at(object, path)), text) == 0;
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

/* Seeds may leave a few rows more or fewer to train on. Runs of as many epochs, or of as many
 * steps, then count with the samples of the first. */
static double samples_over_seeds(grouping *group, const placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
    const double samples = samples_of(run->record);
    const double epochs = samples / pace_json_number_at(run->record, "data.train_rows");
    if (!json_object_get(run->traits, "val_fraction") || !(epochs >= 1))
        return samples;
    const char *length = epochs == floor(epochs)
                             ? pace_pool_format(pool, "%s%a", run->kin, epochs)
                             : pace_pool_format(pool, "%s%a of %a", run->kin,
                                                pace_json_number_at(run->record, "steps"),
                                                pace_json_number_at(run->record, "global_batch"));
    const pace_list alike = pace_index_add(pool, &group->lengths, length, run->record);
    return alike.count > 0 ? samples_of(alike.items[0]) : samples;
}

static const char *data_of(const json_t *record) {
    return pace_text_or_empty(pace_json_text_at(record, "workload.data_sha256"));
}

/* Not all records name their columns, so those count only for data that was read in two ways. */
static void index_columns(grouping *group, const json_t *record) {
    const json_t *columns = pace_json_at(record, "data.columns");
    const pace_list known = pace_index_find(&group->columns, data_of(record));
    if (columns && (known.count == 0 || !json_equal(known.items[0], columns)))
        pace_index_add(&group->comparison->pool, &group->columns, data_of(record), columns);
}

/* The traits of the run's work, and its kin: a key of all of them but the number of samples. */
static bool find_traits(grouping *group, placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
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
    if (!copy_fields(run->traits, record, event_fields,
                     pace_json_at(record, "data.nodes") ? PACE_COUNT(event_fields) : 0))
        return false;
    if (json_object_get(run->traits, "val_fraction"))
        json_object_del(run->traits, "val_rows"); /* duplicates make them vary with the seed */
    if (pace_index_find(&group->columns, data_of(record)).count < 2)
        json_object_del(run->traits, "columns");
    /* What is usual goes unsaid, as in the records from before it was a choice. */
    if (!to_target || !says(run->traits, "direction", "falling"))
        json_object_del(run->traits, "direction");
    if (says(run->traits, "protocol", "paceline"))
        json_object_del(run->traits, "protocol");
    if (json_is_false(json_object_get(run->traits, "label")))
        json_object_del(run->traits, "label");
    run->kin = pace_key_of_json(pool, run->traits);
    if (to_target || !pace_status_is(record, "finished projected"))
        return true;
    const double samples = samples_over_seeds(group, run);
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
    /* Another release of what did the training is no repeat. `measure` only watched it. */
    const char *const software[] = {
        pace_json_at(run->record, "system.framework") ? "system.framework" : "paceline"};
    return run->settings && (!says(run->record, "source.kind", "paceline") ||
                             json_object_get(run->record, "command") ||
                             copy_fields(run->settings, run->record, software, 1));
}

static bool find_setup(placed_run *run) {
    const json_t *record = run->record;
    const char *const limit[] = {"machine.usable_cores"}, *const batch[] = {"global_batch"};
    const bool limited =
        pace_json_number_at(record, *limit) < pace_json_number_at(record, "machine.cores");
    run->setup = json_object();
    return run->setup && copy_fields(run->setup, record, setup_fields, PACE_COUNT(setup_fields)) &&
           copy_fields(run->setup, record, limit, limited) &&
           copy_fields(run->setup, record, batch, says(record, "source.kind", "table")) &&
           (!pace_status_is(record, "projected") ||
            json_object_set_new(run->setup, "projected", json_true()) == 0);
}

static const char *mixed_name(const json_t *record) {
    const char *benchmark = pace_json_text_at(record, "workload.benchmark");
    return benchmark ? benchmark : pace_json_text_at(record, "workload.name");
}

/* The order of the first run that has `key`. */
static int64_t first_with(pace_pool *pool, pace_index *index, const char *key, placed_run *run) {
    const pace_list runs = pace_index_add(pool, index, key, run);
    return runs.count > 0 ? ((const placed_run *)runs.items[0])->order : 0;
}

static bool place(grouping *group, placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
    const char *work = pace_key_of_json(pool, run->traits);
    json_t *row = json_pack("{ss sO sO ss}", "work", work, "settings", run->settings, "setup",
                            run->setup, "machine", run->machine->key);
    const bool made =
        row && copy_fields(row, run->record, system_fields, PACE_COUNT(system_fields));
    if (made) {
        if (group->mix)
            work = pace_pool_format(pool, "mixed %s", mixed_name(run->record));
        run->workload = first_with(pool, &group->workloads, work, run);
        run->row = first_with(pool, &group->rows, pace_key_of_json(pool, row), run);
    }
    json_decref(row);
    return made && !pool->exhausted;
}

static const char *kin_with_settings(pace_pool *pool, const placed_run *run) {
    return pace_pool_format(pool, "%s%s", run->kin, pace_key_of_json(pool, run->settings));
}

/* A run that broke off did not do all its samples; it belongs with the work that it was to do. */
static void adopt(grouping *group, placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
    const pace_list kin = pace_index_find(&group->finished, run->kin);
    const pace_list twins = pace_index_find(&group->finished, kin_with_settings(pool, run));
    if (kin.count == 0)
        return;
    const placed_run *like = twins.count > 0 ? twins.items[twins.count - 1] : kin.items[0];
    json_decref(run->traits);
    run->traits = json_incref(like->traits);
}

static int by_place(const void *one, const void *other) {
    const placed_run *a = one, *b = other;
    const int64_t gap = a->workload != b->workload ? a->workload - b->workload
                        : a->row != b->row         ? a->row - b->row
                                                   : a->order - b->order;
    return (gap > 0) - (gap < 0);
}

static bool place_all(grouping *group) {
    pace_comparison *comparison = group->comparison;
    pace_pool *pool = &comparison->pool;
    const json_t *records = comparison->collection.records;
    const pace_machine_type **machines = pace_machine_types(pool, records);
    for (size_t i = 0; i < json_array_size(records); i++)
        index_columns(group, json_array_get(records, i));
    for (int64_t i = 0; i < group->run_count; i++) {
        placed_run *run = &group->runs[i];
        *run = (placed_run){.record = json_array_get(records, (size_t)i), .order = i};
        if (!machines || !find_traits(group, run) || !find_settings(run) || !find_setup(run))
            return false;
        run->machine = machines[i];
        if (pace_status_is(run->record, "finished projected")) {
            pace_index_add(pool, &group->finished, run->kin, run);
            pace_index_add(pool, &group->finished, kin_with_settings(pool, run), run);
        }
    }
    for (int64_t i = 0; i < group->run_count; i++) {
        if (pace_status_is(group->runs[i].record, "failed interrupted"))
            adopt(group, &group->runs[i]);
        if (!place(group, &group->runs[i]))
            return false;
    }
    comparison->workload_count = group->workloads.count;
    comparison->row_count = group->rows.count;
    qsort(group->runs, (size_t)group->run_count, sizeof *group->runs, by_place);
    return true;
}

static void start_workload(pace_workload *workload, const placed_run *run, pace_row *rows) {
    *workload = (pace_workload){
        .name = pace_json_text_at(run->traits, "name"),
        .kin = run->kin,
        .traits = run->traits,
        .metric = "",
        .target = pace_json_number_at(run->record, "workload.target"),
        .to_target = has_target(run->record),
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
    for (int64_t i = 0, row = -1, work = -1; i < group->run_count && !pool->exhausted; i++) {
        const placed_run *run = &group->runs[i];
        work += i == 0 || run->workload != run[-1].workload;
        pace_workload *workload = &comparison->workloads[work];
        if (i == 0 || run->row != run[-1].row) {
            pace_row *next = &comparison->rows[++row];
            *next = (pace_row){.workload = workload,
                               .runs = &runs[i],
                               .machine = run->machine,
                               .setup = run->setup,
                               .settings = run->settings,
                               .work = run->traits};
            if (workload->row_count == 0)
                start_workload(workload, run, next);
            workload->row_count++;
        }
        if (!json_equal(workload->traits, run->traits)) {
            workload->mixed = true;
            workload->name = pace_pool_printable(pool, mixed_name(run->record));
            workload->target = NAN;
        }
        if (!*workload->metric) {
            workload->metric =
                pace_pool_printable(pool, pace_json_text_at(run->record, "workload.metric"));
            workload->direction = pace_record_direction(run->record);
        }
        runs[i] = run->record;
        comparison->rows[row].run_count++;
        if (json_array_append(comparison->kept, run->traits) ||
            json_array_append(comparison->kept, run->setup) ||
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
                      .run_count = (int64_t)json_array_size(comparison->collection.records)};
    comparison->kept = json_array();
    group.runs = pace_pool_take(&comparison->pool, group.run_count, sizeof *group.runs);
    const bool built = group.runs && place_all(&group) && build(&group);
    for (int64_t i = 0; group.runs && i < group.run_count; i++) {
        json_decref(group.runs[i].traits);
        json_decref(group.runs[i].settings);
        json_decref(group.runs[i].setup);
    }
    if (!built)
        return PACE_OUT_OF_MEMORY(error);
    heed_lone_ceilings(comparison);
    for (int64_t i = 0; i < comparison->row_count; i++)
        PACE_TRY(pace_row_measure(&comparison->rows[i], &comparison->pool, error));
    return PACE_OK;
}

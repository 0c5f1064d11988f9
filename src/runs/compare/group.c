/* Sorts runs into workloads and rows. Runs are the same work when their workloads' traits are
 * equal, and repeats of each other when their systems, machines and settings are equal too. */
#include "base/monitor.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

/* The keys of "data" that define the work. The seed of the split is not among them, so runs that
 * differ only in it are repeats. */
static const char *const data_keys[] = {
    "val_sha256", "val_fraction", "split_version", "columns",   "nodes", "nodes_sha256",
    "features",   "earlier_rows", "val_rows",      "test_rows", NULL};

/* These settings decide what a TGN is scored on. */
static const char *const scoring_keys[] = {"protocol", "label", NULL};

/* Without a target these settings say how much work there is. With one, each system may choose. */
static const char *const model_keys[] = {
    "model", "memory_width", "time_width", "embedding_width", "neighbours",
    "heads", "pair_history", "max_length", "image_size",      NULL};

/* Where the samples were not counted, these settings stand for them. */
static const char *const length_keys[] = {"epochs", "steps", "samples", NULL};

typedef struct placed_run {
    pace_record *record;
    json_t *traits, *settings, *setup; /* held by the record */
    const pace_machine_type *machine;
    const char *task;             /* as in pace_workload */
    int64_t order, workload, row; /* the last two as the order of their first runs */
} placed_run;

typedef struct grouping {
    pace_comparison *comparison;
    bool mix;
    pace_index workloads, rows; /* their runs */
    pace_index finished;        /* runs, by their task; and by that with their settings */
    pace_index lengths;         /* records, by their task and their epochs or steps */
    pace_index columns;         /* the first of each data set, and any that differ from those */
    placed_run *runs;
    int64_t run_count;
} grouping;

/* 200 and 200.0 are one value. */
static json_t *plain_value(json_t *value) {
    return json_is_real(value) ? pace_json_number(json_real_value(value)) : json_incref(value);
}

static void copy_members(json_t **to, const json_t *from, const char *const *keys) {
    for (; *keys; keys++)
        if (json_object_get(from, *keys))
            pace_json_set_known(to, *keys, plain_value(json_object_get(from, *keys)));
}

static bool has_target(const pace_record *record) {
    return record->mlperf.present || record->status == PACE_RUN_REACHED ||
           (record->mllog.present && !pace_record_has_total(record)) ||
           !isnan(record->workload.target);
}

static double samples_of(const pace_record *record) {
    const json_t *last = json_array_get(record->history, json_array_size(record->history) - 1);
    return pace_positive(isnan(record->samples) ? pace_json_number_at(last, "samples")
                                                : record->samples);
}

/* Different seeds may leave a few rows more or fewer to train on. Runs with equal numbers of
 * epochs, or of steps, all take the sample count of the first, so that they stay one workload. */
static double samples_over_seeds(grouping *group, const placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
    const double samples = samples_of(run->record);
    const double epochs = samples / pace_json_number_at(run->record->data, "train_rows");
    if (!json_object_get(run->traits, "val_fraction") || !(epochs >= 1))
        return samples;
    const char *length = epochs == floor(epochs)
                             ? pace_pool_format(pool, "%s%a", run->task, epochs)
                             : pace_pool_format(pool, "%s%a of %a", run->task, run->record->steps,
                                                run->record->global_batch);
    const pace_list alike = pace_index_add(pool, &group->lengths, length, run->record);
    return alike.count > 0 ? samples_of(alike.items[0]) : samples;
}

static const char *data_of(const pace_record *record) {
    return pace_text_or_empty(record->workload.data_sha256);
}

/* Not all records name their columns, so those count only for data that was read in two ways. */
static void index_columns(grouping *group, const pace_record *record) {
    const json_t *columns = json_object_get(record->data, "columns");
    const pace_list known = pace_index_find(&group->columns, data_of(record));
    if (columns && (known.count == 0 || !json_equal(known.items[0], columns)))
        pace_index_add(&group->comparison->pool, &group->columns, data_of(record), columns);
}

/* The traits of a run's work, apart from its length. Defaults are left out, so that records from
 * before they were a choice have the same traits. */
static json_t *work_traits(const grouping *group, const pace_record *record) {
    const bool to_target = has_target(record);
    json_t *traits =
        json_pack("{so sb}", "name", pace_json_text(record->workload.name), "to_target", to_target);
    pace_json_set_known(&traits, "origin", pace_json_exact(record->workload.origin));
    pace_json_set_known(&traits, "data_sha256", pace_json_exact(record->workload.data_sha256));
    if (to_target) { /* merely watching a metric does not change the work */
        pace_json_set_known(&traits, "metric", pace_json_exact(record->workload.metric));
        pace_json_set_known(&traits, "target", pace_json_number(record->workload.target));
        if (record->workload.direction == PACE_DIRECTION_FALLING)
            pace_json_set(&traits, "direction", json_string("falling"));
    }
    copy_members(&traits, record->data, data_keys);
    if (!to_target) {
        if (record->workload.model)
            pace_json_set(&traits, "model", plain_value(record->workload.model));
        copy_members(&traits, record->settings, model_keys);
        pace_json_set_known(&traits, "parameters", pace_json_number(record->parameters));
    }
    if (json_object_get(record->data, "nodes"))
        copy_members(&traits, record->settings, scoring_keys);
    if (json_object_get(traits, "val_fraction"))
        json_object_del(traits, "val_rows"); /* duplicates make them vary with the seed */
    if (pace_index_find(&group->columns, data_of(record)).count < 2)
        json_object_del(traits, "columns");
    if (strcmp(pace_text_or_empty(pace_json_text_at(traits, "protocol")), "paceline") == 0)
        json_object_del(traits, "protocol");
    if (json_is_false(json_object_get(traits, "label")))
        json_object_del(traits, "label");
    return traits;
}

/* All of the traits, and the run's task: a key of those apart from its length. */
static void find_traits(grouping *group, placed_run *run) {
    const pace_record *record = run->record;
    run->traits = work_traits(group, record);
    run->task = pace_key_of_json(&group->comparison->pool, run->traits);
    if (has_target(record) || !pace_record_has_total(record))
        return;
    const double samples = samples_over_seeds(group, run);
    if (isnan(samples)) {
        copy_members(&run->traits, record->settings, length_keys);
        return;
    }
    pace_json_set(&run->traits, "samples", pace_json_number(samples));
    pace_json_set_known(&run->traits, "unit", pace_json_exact(record->workload.unit));
}

static json_t *settings_of(const pace_record *record) {
    const char *key = NULL;
    json_t *settings = json_object(), *value = NULL;
    json_object_foreach(record->settings, key, value) {
        if (strcmp(key, "seed") != 0)
            pace_json_set_known(&settings, key, plain_value(value));
    }
    /* Runs by different releases of the training software are no repeats. The release of
     * `measure` does not matter, since it only watched. */
    const char *framework = record->system.framework;
    if (record->kind == PACE_KIND_TRAIN || record->kind == PACE_KIND_BENCH)
        pace_json_set_known(&settings, framework ? "framework" : "paceline",
                            pace_json_exact(framework ? framework : record->paceline));
    return settings;
}

static json_t *setup_of(const pace_record *record) {
    json_t *setup = json_object();
    pace_json_set_known(&setup, "chip", pace_json_exact(record->system.chip));
    pace_json_set_known(&setup, "chips", pace_json_number(record->system.chips));
    pace_json_set_known(&setup, "hosts", pace_json_number(record->system.hosts));
    pace_json_set_known(&setup, "ranks", pace_json_number(record->system.ranks));
    pace_json_set_known(&setup, "threads", pace_json_number(record->system.threads));
    pace_json_set_known(&setup, "isa", pace_json_exact(record->system.isa));
    if (record->machine.usable_cores < record->machine.cores)
        pace_json_set(&setup, "usable_cores", pace_json_number(record->machine.usable_cores));
    if (record->kind == PACE_KIND_TABLE)
        pace_json_set_known(&setup, "global_batch", pace_json_number(record->global_batch));
    if (record->status == PACE_RUN_PROJECTED)
        pace_json_set(&setup, "projected", json_true());
    return setup;
}

static const char *mixed_name(const pace_record *record) {
    return record->workload.benchmark ? record->workload.benchmark : record->workload.name;
}

/* The order of the first run that has `key`. */
static int64_t first_with(pace_pool *pool, pace_index *index, const char *key, placed_run *run) {
    const pace_list runs = pace_index_add(pool, index, key, run);
    return runs.count > 0 ? ((const placed_run *)runs.items[0])->order : 0;
}

static void place(grouping *group, placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
    const pace_system *system = &run->record->system;
    const char *work = pace_key_of_json(pool, run->traits);
    json_t *row =
        json_pack("[s O O s s s? s? s? s? o O]", work, run->settings, run->setup, run->machine->key,
                  system->name, system->submitter, system->hardware, system->framework,
                  run->record->mlperf.folder, pace_json_number(system->chips_occupied),
                  system->sizes ? system->sizes : json_null());
    if (group->mix)
        work = pace_pool_format(pool, "mixed %s", mixed_name(run->record));
    run->workload = first_with(pool, &group->workloads, work, run);
    run->row = first_with(pool, &group->rows, pace_key_of_json(pool, row), run);
    json_decref(row);
}

static const char *work_key_with_settings(pace_pool *pool, const placed_run *run) {
    return pace_pool_format(pool, "%s%s", run->task, pace_key_of_json(pool, run->settings));
}

/* A run that failed or was interrupted has too few samples, so it joins a finished run's workload.
 */
static void adopt(grouping *group, placed_run *run) {
    pace_pool *pool = &group->comparison->pool;
    const pace_list same_work = pace_index_find(&group->finished, run->task);
    const pace_list same_settings =
        pace_index_find(&group->finished, work_key_with_settings(pool, run));
    if (same_work.count == 0)
        return;
    const placed_run *like =
        same_settings.count > 0 ? same_settings.items[same_settings.count - 1] : same_work.items[0];
    run->traits = like->traits;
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
    const pace_records *records = &comparison->collection.records;
    const pace_machine_type **machines = pace_machine_types(pool, records);
    for (int64_t i = 0; i < records->count; i++)
        index_columns(group, &records->items[i]);
    for (int64_t i = 0; machines && i < group->run_count; i++) {
        pace_record *record = &records->items[i];
        placed_run *run = &group->runs[i];
        *run = (placed_run){.record = record, .machine = machines[i], .order = i};
        find_traits(group, run);
        run->traits = pace_record_hold(record, run->traits);
        run->settings = pace_record_hold(record, settings_of(record));
        run->setup = pace_record_hold(record, setup_of(record));
        if (record->pool.exhausted)
            return false;
        if (pace_record_has_total(record)) {
            pace_index_add(pool, &group->finished, run->task, run);
            pace_index_add(pool, &group->finished, work_key_with_settings(pool, run), run);
        }
    }
    for (int64_t i = 0; i < group->run_count && !pool->exhausted; i++) {
        if (!pace_record_is_finished(group->runs[i].record))
            adopt(group, &group->runs[i]);
        place(group, &group->runs[i]);
    }
    comparison->workload_count = group->workloads.count;
    comparison->row_count = group->rows.count;
    qsort(group->runs, (size_t)group->run_count, sizeof *group->runs, by_place);
    return !pool->exhausted;
}

static void start_workload(pace_workload *workload, const placed_run *run, pace_row *rows) {
    *workload = (pace_workload){
        .name = pace_json_text_at(run->traits, "name"),
        .task = run->task,
        .traits = run->traits,
        .metric = "",
        .target = run->record->workload.target,
        .to_target = has_target(run->record),
        .generated = json_is_true(json_object_get(run->record->data, "generated")),
        .ceiling = run->record->workload.ceiling,
        .rows = rows,
        .verdict = "",
    };
}

static bool build(grouping *group) {
    pace_comparison *comparison = group->comparison;
    pace_pool *pool = &comparison->pool;
    const pace_record **runs = pace_pool_take(pool, group->run_count, sizeof(pace_record *));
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
            workload->metric = pace_pool_printable(pool, run->record->workload.metric);
            workload->direction = pace_record_direction(run->record);
        }
        runs[i] = run->record;
        comparison->rows[row].run_count++;
    }
    return !pool->exhausted;
}

/* Hardware peaks are left out of the summary, unless no workload trains a model. */
static void count_ceilings_if_alone(pace_comparison *comparison) {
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
                      .run_count = comparison->collection.records.count};
    group.runs = pace_pool_take(&comparison->pool, group.run_count, sizeof *group.runs);
    if (!group.runs || !place_all(&group) || !build(&group))
        return PACE_OUT_OF_MEMORY(error);
    count_ceilings_if_alone(comparison);
    for (int64_t i = 0; i < comparison->row_count; i++)
        PACE_TRY(pace_row_measure(&comparison->rows[i], &comparison->pool, error));
    return PACE_OK;
}

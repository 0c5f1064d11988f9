/* A DAWNBench training entry: NAME.json, and NAME.tsv with hours against accuracy. */
#include "io/table/table.h"
#include "runs/import/importer.h"

#include <stdlib.h>

typedef struct dawn_task {
    const char *name, *column, *metric;
    double target;
} dawn_task;

/* ImageNet's tables have both columns, so it is tried first. */
static const dawn_task tasks[] = {
    {"dawnbench/ImageNet", "top5Accuracy", "top5", 93},
    {"dawnbench/CIFAR10", "top1Accuracy", "top1", 94},
};

/* Fills in the workload, the status, the time to the target and `*history`. */
static pace_status read_curve(pace_record *record, json_t **history, pace_table *table,
                              pace_error *error) {
    const dawn_task *task = NULL;
    int64_t hours_column = 0, score_column = 0;
    for (size_t i = 0; i < PACE_COUNT(tasks) && !task; i++)
        if (pace_table_find(table, tasks[i].column, "", &score_column, NULL) == PACE_OK)
            task = &tasks[i];
    if (!task || pace_table_find(table, "hours", "", &hours_column, NULL) != PACE_OK)
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s lacks hours or top1Accuracy; only CIFAR10 and ImageNet entries are read",
            table->name);
    record->workload.name = task->name;
    record->workload.metric = task->metric;
    record->workload.target = task->target;
    for (;;) {
        double hours = NAN, score = NAN;
        PACE_TRY(pace_table_next(table, error));
        if (!table->cells)
            return PACE_OK;
        PACE_TRY(pace_table_number(table, hours_column, &hours, error));
        PACE_TRY(pace_table_number(table, score_column, &score, error));
        if (isnan(score))
            continue; /* an epoch without a validation */
        if (!(hours >= 0 && hours < 1e9) || (hours == 0 && score >= task->target))
            return PACE_BAD_CELL(table, hours_column, error, "is no time");
        if (record->status == PACE_RUN_MISSED && score >= task->target) {
            record->status = PACE_RUN_REACHED;
            record->seconds.total = record->seconds.to_target = hours * 3600;
        }
        pace_json_push(history, json_pack("{sf sf}", "seconds", hours * 3600, "val", score));
    }
}

/* The number in "8 * V100", "4x GTX" or "16 p3.16xlarge"; 0 if none stands before `at`, and NaN if
 * an earlier one may multiply it. */
static double count_before(const char *text, const char *at) {
    while (at > text && strchr(" *x", at[-1]))
        at--;
    const char *end = at;
    while (at > text && pace_is_digit(at[-1]))
        at--;
    if (at == end)
        return 0;
    const bool first = text + strcspn(text, "0123456789") == at;
    return first && (at == text || strchr(" (", at[-1])) ? (double)strtol(at, NULL, 10) : NAN;
}

/* The number in "V100 * 8"; 0 if there is none. */
static double count_after(const char *at) {
    at += strspn(at, " ");
    char *end = NULL;
    const long count = *at == '*' || *at == 'x' ? strtol(at + 1, &end, 10) : 0;
    return count > 0 && strchr(" ),/", *end) ? (double)count : 0;
}

/* The hardware is free text, so a count is taken only where it is unambiguous. */
static double count_chips(const char *hardware, const char **chip) {
    static const struct {
        const char *name, *chip;
        int chips;
    } instances[] = {{"p2.xlarge", "K80", 1},     {"p2.8xlarge", "K80", 8},
                     {"p2.16xlarge", "K80", 16},  {"p3.2xlarge", "V100", 1},
                     {"p3.8xlarge", "V100", 4},   {"p3.16xlarge", "V100", 8},
                     {"p3dn.24xlarge", "V100", 8}};
    static const char *const models[] = {"V100", "P100", "K80", "GTX 1080 Ti", "RTX 2080 Ti"};
    static const char *const groups[] = {"node", "machine", "server", "instance", "host", "pod"};
    for (size_t i = 0; i < PACE_COUNT(groups); i++)
        if (strcasestr(hardware, groups[i]))
            return NAN;
    double stated = 0, rented = 0;
    for (size_t i = 0; i < PACE_COUNT(models) && !*chip; i++) {
        const char *at = strcasestr(hardware, models[i]);
        if (!at)
            continue;
        const double before = count_before(hardware, at),
                     after = count_after(at + strlen(models[i]));
        if (before > 0 && after > 0)
            return NAN;
        *chip = models[i];
        stated = before + after;
    }
    for (size_t i = 0; i < PACE_COUNT(instances); i++) {
        const char *at = strstr(hardware, instances[i].name);
        if (at) {
            const double before = count_before(hardware, at);
            *chip = instances[i].chip;
            rented = instances[i].chips * (before == 0 ? 1 : before);
        }
    }
    const bool at_odds = stated > 0 && rented > 0 && stated != rented;
    return at_odds || !(stated + rented > 0) ? NAN : fmax(stated, rented);
}

static void describe_system(pace_record *record, const json_t *entry, pace_cell name) {
    const char *hardware = pace_json_text_at(entry, "hardware"), *chip = NULL;
    record->system.name = pace_record_cell(record, name);
    record->system.chips = count_chips(hardware, &chip);
    record->system.chip = isnan(record->system.chips) ? NULL : chip;
    record->system.hardware = pace_record_text(record, hardware);
    record->system.framework = pace_record_text(record, pace_json_text_at(entry, "framework"));
    record->system.dollars_per_hour =
        pace_positive(pace_json_loose_number(json_object_get(entry, "costPerHour")));
    record->dollars = record->system.dollars_per_hour * record->seconds.total / 3600;
}

static pace_status read_entry(pace_collection *collection, pace_import_file *file,
                              pace_error *error) {
    const char *path = file->path, *name = file->name, *ending = strcasestr(name, ".json");
    pace_path curve;
    file->is_result = file->named;
    if (json_object_get(file->json, "latency") || json_object_get(file->json, "cost"))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is a DAWNBench entry for inference", path);
    if (!ending || ending == name)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: a DAWNBench entry is named NAME.json", path);
    PACE_TRY(pace_path_format(&curve, error, "%.*s.tsv", (int)(ending - path), path));
    pace_collection_visit(collection, curve.text);
    file->is_result = true;

    PACE_AUTO(pace_table) table = NULL;
    PACE_TRY(pace_table_open(&table, curve.text, NULL, error));
    pace_record record = pace_record_new(PACE_KIND_DAWNBENCH, PACE_RUN_MISSED);
    json_t *history = json_array();
    const pace_status status = read_curve(&record, &history, table, error);
    record.history = pace_record_hold(&record, history);
    describe_system(&record, file->json, (pace_cell){name, ending - name});
    if (status == PACE_OK)
        return pace_collection_add(collection, &record, path, error);
    pace_record_free(&record);
    return status;
}

static bool is_entry(const json_t *json) {
    return json_is_string(json_object_get(json, "hardware")) && json_object_get(json, "author") &&
           json_object_get(json, "model");
}

static bool accepts(const pace_import_file *file) {
    return is_entry(file->json);
}

static pace_status find_entry(pace_path *path, pace_error *error) {
    pace_path entry;
    json_auto_t *json = NULL;
    const int stem = (int)strlen(path->text) - 3;
    if (PACE_MATCHES(path->text, "*.tsv") &&
        pace_path_format(&entry, NULL, "%.*sjson", stem, path->text) == PACE_OK)
        PACE_TRY(pace_only_memory(pace_json_read(&json, entry.text, NULL), error));
    if (is_entry(json))
        *path = entry;
    return PACE_OK;
}

const pace_importer pace_dawnbench_importer = {"dawnbench", accepts, read_entry, find_entry};

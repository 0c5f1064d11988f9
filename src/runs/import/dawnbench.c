/* A DAWNBench training entry: NAME.json, and NAME.tsv with hours against accuracy. */
#include "io/table/table.h"
#include "runs/import/importers.h"

#include <math.h>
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

typedef struct dawn_run {
    const dawn_task *task;
    double seconds; /* to the target */
    json_t *history;
} dawn_run;

bool pace_is_dawnbench(const json_t *document) {
    return json_is_string(json_object_get(document, "hardware")) &&
           json_object_get(document, "author") && json_object_get(document, "model");
}

static pace_status read_rows(dawn_run *run, pace_table *table, pace_error *error) {
    int64_t hours_column = 0, score_column = 0;
    for (size_t i = 0; i < PACE_COUNT(tasks) && !run->task; i++)
        if (pace_table_find(table, tasks[i].column, "", &score_column, NULL) == PACE_OK)
            run->task = &tasks[i];
    if (!run->task || pace_table_find(table, "hours", "", &hours_column, NULL) != PACE_OK)
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s lacks hours or top1Accuracy; only CIFAR10 and ImageNet entries are read",
            table->name);
    for (;;) {
        double hours = NAN, score = NAN;
        PACE_TRY(pace_table_next(table, error));
        if (!table->cells)
            return PACE_OK;
        PACE_TRY(pace_table_number(table, hours_column, &hours, error));
        PACE_TRY(pace_table_number(table, score_column, &score, error));
        if (isnan(score))
            continue; /* an epoch without a validation */
        if (!(hours >= 0 && hours < 1e9) || (hours == 0 && score >= run->task->target))
            return PACE_BAD_CELL(table, hours_column, error, "is no time");
        if (isnan(run->seconds) && score >= run->task->target)
            run->seconds = hours * 3600;
        if (json_array_append_new(run->history,
                                  json_pack("{sf sf}", "seconds", hours * 3600, "val", score)))
            return PACE_OUT_OF_MEMORY(error);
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

/* The hardware is free text. A count is taken only where it can be read one way. */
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

static pace_status add_run(pace_collection *collection, const dawn_run *run, const json_t *entry,
                           const char *path, pace_cell name, pace_error *error) {
    const char *hardware = pace_json_text_at(entry, "hardware"), *chip = NULL;
    const double price =
        pace_positive(pace_json_loose_number(json_object_get(entry, "costPerHour")));
    pace_record record = pace_record_new(PACE_KIND_DAWNBENCH,
                                         isnan(run->seconds) ? PACE_RUN_MISSED : PACE_RUN_REACHED);
    record.workload.name = run->task->name;
    record.workload.metric = run->task->metric;
    record.workload.target = run->task->target;
    record.system.name = json_string_value(pace_record_hold(&record, pace_json_cell(name)));
    record.system.chips = count_chips(hardware, &chip);
    record.system.chip = isnan(record.system.chips) ? NULL : chip;
    record.system.hardware = pace_record_text(&record, hardware);
    record.system.framework = pace_record_text(&record, pace_json_text_at(entry, "framework"));
    record.system.dollars_per_hour = price;
    record.seconds.total = record.seconds.to_target = run->seconds;
    record.dollars = price * run->seconds / 3600;
    record.history = run->history;
    return pace_collection_add(collection, &record, path, error);
}

pace_status pace_import_dawnbench(pace_collection *collection, const json_t *entry,
                                  const char *path, pace_error *error) {
    const char *name = pace_path_name(path);
    const char *ending = strcasestr(name, ".json");
    pace_path table_path;
    if (json_object_get(entry, "latency") || json_object_get(entry, "cost"))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is a DAWNBench entry for inference", path);
    if (!ending || ending == name)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: a DAWNBench entry is named NAME.json", path);
    PACE_TRY(pace_path_format(&table_path, error, "%.*s.tsv", (int)(ending - path), path));
    pace_collection_visit(collection, table_path.text);
    collection->expects_result = true;

    dawn_run run = {.seconds = NAN, .history = json_array()};
    pace_table *table = NULL;
    pace_status status = pace_table_open(&table, table_path.text, NULL, error);
    if (status == PACE_OK)
        status = read_rows(&run, table, error);
    if (status == PACE_OK)
        status = add_run(collection, &run, entry, path, (pace_cell){name, ending - name}, error);
    pace_table_free(table);
    json_decref(run.history);
    return status;
}

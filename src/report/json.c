/* A comparison as one JSON document. docs/compare.md lists its fields. */
#include "report/json.h"

#include <math.h>

enum { COMPARISON_FORMAT = 1 };

json_t *pace_json_object(const pace_json_field *fields, size_t count) {
    json_t *object = json_object();
    bool whole = true;
    for (size_t i = 0; i < count; i++)
        whole &= json_object_set_new(object, fields[i].key, fields[i].value) == 0;
    if (whole)
        return object;
    json_decref(object);
    return NULL;
}

json_t *pace_json_appended(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *pace_json_texts(const char *const *texts) {
    json_t *array = json_array();
    for (; *texts; texts++)
        array = pace_json_appended(array, json_string(*texts));
    return array;
}

static json_t *interval_json(pace_estimate estimate) {
    const double factor = exp(estimate.margin);
    return isfinite(estimate.value * factor)
               ? json_pack("[ff]", estimate.value / factor, estimate.value * factor)
               : json_null();
}

static json_t *estimated_json(const pace_row *row) {
    const char *fields[5] = {0}, **next = fields;
    if (row->time_estimated && row->outcome == PACE_TIMED)
        *next++ = "seconds";
    if (row->time_estimated && !isnan(row->chip_hours))
        *next++ = "chip_hours";
    if (row->joules_estimated || (row->time_estimated && !isnan(row->joules)))
        *next++ = "joules";
    if (row->time_estimated && !isnan(row->dollars))
        *next = "dollars";
    return pace_json_texts(fields);
}

static json_t *paths_json(const pace_row *row) {
    json_t *paths = json_array();
    for (int64_t i = 0; i < row->run_count; i++) {
        const char *path = row->runs[i]->source.path;
        if (i == 0 || strcmp(path, row->runs[i - 1]->source.path) != 0)
            pace_json_push(&paths, json_string(path));
    }
    return paths;
}

static json_t *row_json(const pace_row *row) {
    static const char *const outcomes[] = {"timed", "missed", "failed", "void"};
    const bool timed = row->outcome == PACE_TIMED;
    const pace_json_field fields[] = {
        {"workload", json_string(row->workload->name)},
        {"system", json_string(row->system)},
        {"label", json_string(row->label)},
        {"submitter", pace_json_text(row->submitter)},
        {"chip", pace_json_text(row->chip)},
        {"hardware", pace_json_text(row->hardware)},
        {"chips", pace_json_number(row->chips)},
        {"chips_occupied", pace_json_number(row->chips_occupied)},
        {"hosts", pace_json_number(row->hosts)},
        {"settings", json_deep_copy(row->settings)},
        {"global_batch", pace_json_number(row->global_batch)},
        {"status", json_string(outcomes[row->outcome])},
        {"rank", timed ? json_integer(row - row->workload->rows + 1) : json_null()},
        {"runs", json_integer(row->run_count)},
        {"failed", json_integer(row->failed)},
        {"missed", json_integer(row->missed)},
        {"seconds", pace_json_number(row->seconds.value)},
        {"seconds_sd", pace_json_number(timed ? row->deviation : NAN)},
        {"seconds_min", pace_json_number(row->least)},
        {"seconds_max", pace_json_number(row->most)},
        {"seconds_interval", interval_json(row->seconds)},
        {"speedup", pace_json_number(row->speedup.estimate.value)},
        {"speedup_interval", interval_json(row->speedup.estimate)},
        {"too_close", json_boolean(row->speedup.too_close)},
        {"chip_hours", pace_json_number(row->chip_hours)},
        {"joules", pace_json_number(row->joules)},
        {"joules_cover", pace_json_text(row->joules_cover)},
        {"dollars", pace_json_number(row->dollars)},
        {"dollars_per_hour", pace_json_number(row->dollars_per_hour)},
        {"dollars_omit_startup", json_boolean(row->dollars_omit_startup)},
        {"startup_seconds", pace_json_number(row->startup_seconds)},
        {"score_seconds", pace_json_number(row->score_seconds)},
        {"score_joules", pace_json_number(row->score_joules)},
        {"samples_per_second", pace_json_number(row->samples_per_second)},
        {"peak_bytes", pace_json_number(round(row->peak_bytes))},
        {"quality", pace_json_number(row->quality)},
        {"estimated", estimated_json(row)},
        {"source", json_string(row->source)},
        {"paths", paths_json(row)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *entrant_json(const pace_entrant *entrant) {
    const pace_json_field fields[] = {
        {"system", json_string(entrant->system)},
        {"label", json_string(entrant->label)},
        {"size", pace_json_text(entrant->size)},
        {"speedup", pace_json_number(entrant->speedup.estimate.value)},
        {"speedup_interval", interval_json(entrant->speedup.estimate)},
        {"too_close", json_boolean(entrant->speedup.too_close)},
        {"estimated", json_boolean(entrant->estimated)},
        {"workloads", json_integer(entrant->own.count)},
        {"slower_on", pace_json_texts(entrant->slower_on)},
        {"missed_on", pace_json_texts(entrant->missed_on)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *workload_json(const pace_workload *workload) {
    const pace_json_field fields[] = {
        {"name", json_string(workload->name)},
        {"metric", pace_json_text(workload->metric)},
        {"target", pace_json_number(workload->target)},
        {"clock", json_string(workload->to_target ? "to_target" : "total")},
        {"mixed", json_boolean(workload->mixed)},
        {"ceiling", json_boolean(workload->ceiling)},
        {"generated", json_boolean(workload->generated)},
        {"reference", pace_json_text(workload->reference ? workload->reference->label : NULL)},
        {"verdict", pace_json_text(workload->verdict)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *point_json(const pace_scaling_point *point) {
    const pace_json_field fields[] = {
        {"system", json_string(point->row->system)},
        {"label", json_string(point->row->label)},
        {"size", pace_json_number(point->size)},
        {"global_batch", pace_json_number(point->row->global_batch)},
        {"seconds", pace_json_number(point->row->seconds.value)},
        {"samples_per_second", pace_json_number(point->row->samples_per_second)},
        {"speedup", pace_json_number(point->speedup)},
        {"efficiency", pace_json_number(point->efficiency)},
    };
    return PACE_JSON_OBJECT(fields);
}

static json_t *scaling_json(const pace_scaling *scaling) {
    json_t *points = json_array();
    for (int64_t i = 0; i < scaling->point_count; i++)
        points = pace_json_appended(points, point_json(&scaling->points[i]));
    return json_pack("{ss ss ss ss so}", "workload", scaling->workload, "family", scaling->family,
                     "kind", scaling->weak ? "weak" : "strong", "unit", scaling->unit, "points",
                     points);
}

static json_t *gate_json(const pace_comparison *comparison) {
    if (!comparison->regressions)
        return json_null();
    return json_pack("{so sb so}", "percent", pace_json_number(comparison->slower_percent),
                     "passed", !*comparison->regressions, "failures",
                     pace_json_texts(comparison->regressions));
}

json_t *pace_comparison_rows_json(const pace_comparison *comparison) {
    json_t *rows = json_array();
    for (int64_t i = 0; i < comparison->row_count; i++)
        rows = pace_json_appended(rows, row_json(&comparison->rows[i]));
    return rows;
}

static json_t *comparison_json(const pace_comparison *comparison) {
    json_t *summary = json_array();
    json_t *workloads = json_array(), *scalings = json_array();
    for (int64_t i = 0; i < comparison->summary_count; i++)
        summary = pace_json_appended(summary, entrant_json(comparison->summary[i]));
    for (int64_t i = 0; i < comparison->workload_count; i++)
        workloads = pace_json_appended(workloads, workload_json(&comparison->workloads[i]));
    for (int64_t i = 0; i < comparison->scaling_count; i++)
        scalings = pace_json_appended(scalings, scaling_json(&comparison->scalings[i]));
    const pace_json_field fields[] = {
        {"format", json_integer(COMPARISON_FORMAT)},
        {"rows", pace_comparison_rows_json(comparison)},
        {"summary", summary},
        {"reference", pace_json_text(comparison->reference_label)},
        {"verdict", pace_json_text(comparison->verdict)},
        {"workloads", workloads},
        {"scaling", scalings},
        {"gate", gate_json(comparison)},
        {"assumptions", pace_json_texts(comparison->assumptions)},
        {"skipped", json_incref(comparison->collection.skipped)},
    };
    return PACE_JSON_OBJECT(fields);
}

void pace_report_json(FILE *out, const pace_report *report) {
    json_t *document =
        report->plan ? pace_plan_json(report->plan) : comparison_json(report->comparison);
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(15);
    fputs(pace_pool_keep(report->pool, document ? pace_json_dump(document, flags) : NULL), out);
    fputc('\n', out);
    json_decref(document);
}

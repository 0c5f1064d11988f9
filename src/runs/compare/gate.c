/* The regression gate: which rows are slower than the reference by more than is allowed. */
#include "base/monitor.h"
#include "runs/compare/comparison.h"

#include <math.h>

static int likeness(const pace_row *a, const pace_row *b) {
    int shared = a->threads == b->threads;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)a->settings, key, value) {
        shared += 2 * json_equal(value, json_object_get(b->settings, key));
    }
    return shared;
}

/* The reference's row with the nearest settings, so that a sweep is held against itself. */
static const pace_row *counterpart(const pace_comparison *comparison, const pace_row *row) {
    const pace_workload *workload = row->workload;
    const pace_row *found = workload->reference;
    for (int64_t i = 0; i < workload->timed_count && !comparison->reference_is_row; i++) {
        const pace_row *other = &workload->rows[i];
        if (other->entrant == comparison->reference && likeness(row, other) > likeness(row, found))
            found = other;
    }
    return found;
}

/* The first workload on which the reference has a time and the entrant no row; else NULL. */
static const pace_workload *skipped_by(const pace_comparison *comparison,
                                       const pace_entrant *entrant) {
    for (int64_t i = 0; i < comparison->workload_count; i++) {
        const pace_workload *workload = &comparison->workloads[i];
        bool present = !workload->reference;
        for (int64_t j = 0; j < workload->row_count && !present; j++)
            present = workload->rows[j].entrant == entrant;
        if (!present)
            return workload;
    }
    return NULL;
}

/* NULL if the row passes. */
static const char *judge(pace_comparison *comparison, const pace_row *row) {
    pace_pool *pool = &comparison->pool;
    const pace_row *base = counterpart(comparison, row);
    if (row->outcome != PACE_TIMED)
        return pace_pool_format(pool, "%s %s on %s", row->label,
                                row->outcome == PACE_ROW_FAILED ? "failed" : "missed the target",
                                row->workload->name);
    if (row->failed > 0 && strcmp(row->source, "mlperf") != 0)
        return pace_pool_format(pool, "%s failed in %lld of %lld runs on %s", row->label,
                                (long long)row->failed, (long long)row->run_count,
                                row->workload->name);
    const pace_ratio ratio = pace_ratio_of(row->seconds, base->seconds);
    const double percent = 100 * (ratio.estimate.value - 1);
    if (percent <= comparison->slower_percent + 1e-9)
        return NULL;
    return pace_pool_format(pool, "%s takes %s%% longer than %s on %s%s", row->label,
                            pace_figure_label(percent).text, base->label, row->workload->name,
                            ratio.too_close ? ", though the runs vary by as much" : "");
}

pace_status pace_comparison_gate(pace_comparison *comparison, const pace_compare_options *options,
                                 pace_error *error) {
    if (!options->gate)
        return PACE_OK;
    pace_pool *pool = &comparison->pool;
    const json_t *skipped = comparison->collection.skipped;
    comparison->slower_percent = options->slower_percent;
    const char **found = comparison->regressions =
        pace_pool_take(pool, 2 * comparison->row_count + 2, sizeof(char *));
    if (!found)
        return PACE_OUT_OF_MEMORY(error);
    int64_t judged = 0;
    for (int64_t i = 0; i < comparison->row_count; i++) {
        const pace_row *row = &comparison->rows[i];
        if (comparison->reference_is_row ? strcmp(row->label, comparison->reference_label) == 0
                                         : row->entrant == comparison->reference)
            continue;
        if (!row->workload->reference) {
            pace_note(options->monitor,
                      "--fail-slower does not judge %s on %s: %s has no time there", row->label,
                      row->workload->name, comparison->reference_label);
            continue;
        }
        judged++;
        *found = judge(comparison, row);
        found += *found != NULL;
    }
    if (judged == 0)
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "--fail-slower has nothing to judge: no other system did the same work as %s",
            comparison->reference_label);
    for (int64_t i = 0; i < comparison->summary_count; i++) {
        const pace_workload *workload = skipped_by(comparison, comparison->summary[i]);
        if (workload)
            *found++ = pace_pool_format(pool, "%s has no run of %s", comparison->summary[i]->label,
                                        workload->name);
    }
    /* The run that could not be read may be the slow one. */
    for (size_t i = 0; i < json_array_size(skipped) && !*found; i++)
        if (json_is_true(json_object_get(json_array_get(skipped, i), "is_result")))
            *found = pace_pool_format(pool, "a result could not be read: %s",
                                      pace_json_text_at(json_array_get(skipped, i), "reason"));
    return PACE_OK;
}

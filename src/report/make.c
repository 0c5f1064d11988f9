/* The public calls that make a comparison, and a plan on top of one. */
#include "base/cleanup.h"
#include "base/monitor.h"
#include "cost/plan/plan.h"
#include "io/duration.h"

#include <math.h>
#include <stdlib.h>

enum { NOTED_FILES = 20 };

static pace_status check_options(const pace_compare_options *options,
                                 const pace_timings_options *timings, pace_error *error) {
    if (options->gate && !options->reference)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--fail-slower needs --reference: slower than what?");
    if (!(options->slower_percent >= 0 && isfinite(options->slower_percent)))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--fail-slower is a percentage from 0");
    if (timings->time_unit && pace_duration_unit(pace_cell_of(timings->time_unit)) == 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--time-unit is ms, s, min, h or days, not \"%s\"", timings->time_unit);
    return PACE_OK;
}

/* Every result that was left out is named; stray files may be too many for that. */
static void tell_skipped(const pace_collection *collection) {
    size_t strays = 0;
    for (size_t i = 0; i < json_array_size(collection->skipped); i++) {
        const json_t *entry = json_array_get(collection->skipped, i);
        if (json_is_true(json_object_get(entry, "is_result")) || strays++ < NOTED_FILES)
            pace_note(collection->monitor, "left out: %s", pace_json_text_at(entry, "reason"));
    }
    if (strays > NOTED_FILES)
        pace_note(collection->monitor,
                  "left out: %zu more files that hold no results; --json lists them",
                  strays - NOTED_FILES);
}

/* In `--prices *.csv`, only the first file goes to the flag, and the rest are taken for results. */
static pace_status refuse_catalog(const char *path, pace_error *error) {
    PACE_AUTO(pace_table) table = NULL;
    if (pace_path_is_file(path))
        PACE_TRY(pace_only_memory(pace_table_open(&table, path, NULL, NULL), error));
    if (!table || !pace_table_is_catalog(table))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "%s is a cloud's price catalog, not results; give it to paceline plan, and "
                     "repeat --prices before each file",
                     path);
}

/* The one that could not be read may be the fastest. */
static pace_status refuse_unread(const pace_collection *collection, pace_error *error) {
    const pace_list reasons = collection->unread;
    for (int64_t i = 0; i < reasons.count - 1; i++)
        pace_note(collection->monitor, "%s", (const char *)reasons.items[i]);
    const bool is_alone = reasons.count == 1 && collection->records.count == 0;
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s%s",
                     (const char *)reasons.items[reasons.count - 1],
                     is_alone ? ""
                              : ". Results that cannot be read may change the ranking: mend them, "
                                "or give paths without them");
}

static pace_status collect(pace_collection *collection, const char *const *paths,
                           pace_list price_files, pace_error *error) {
    for (int64_t i = 0; i < price_files.count; i++)
        pace_collection_visit(collection, price_files.items[i]);
    if (!*paths)
        return PACE_OK;
    for (; *paths; paths++) {
        const size_t skipped = json_array_size(collection->skipped);
        PACE_TRY(pace_collect(collection, *paths, error));
        if (json_array_size(collection->skipped) > skipped || collection->unread.count > 0)
            PACE_TRY(refuse_catalog(*paths, error));
    }
    if (collection->unread.count > 0)
        return refuse_unread(collection, error);
    PACE_TRY(pace_collection_finish(collection, error));
    const bool empty = collection->records.count == 0;
    if (empty && json_array_size(collection->skipped) == 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s",
                         pace_json_text_at(json_array_get(collection->skipped, 0), "reason"));
    tell_skipped(collection);
    return empty ? PACE_FAIL(error, PACE_ERROR_INPUT, "there are no results to compare") : PACE_OK;
}

/* Reads the results among the operands, and estimates from them and from the others. */
static pace_status collect_and_estimate(pace_collection *collection, const char *const *given,
                                        pace_plan *plan, pace_error *error) {
    pace_operands operands;
    PACE_TRY(pace_operands_read(&operands, given, plan->options.job, collection->monitor,
                                &plan->pool, error));
    for (int64_t i = 0; i < operands.steps.count; i++) { /* so that no report replaces them */
        const char *path = ((const pace_counted_step *)operands.steps.items[i])->operand;
        pace_collection_visit(collection, path);
        pace_collection_visit(collection, pace_pool_format(&plan->pool, "%s/config.json", path));
    }
    PACE_TRY(collect(collection, operands.paths, plan->prices.paths, error));
    return pace_plan_add_estimates(plan, &operands, collection, error);
}

/* `plan` is NULL unless it wants estimates. */
static pace_status compare(pace_comparison *comparison, const char *const *paths,
                           pace_compare_options options, pace_prices *prices, pace_plan *plan,
                           pace_error *error) {
    static pace_status (*const steps[])(pace_comparison *, const pace_compare_options *,
                                        pace_error *) = {
        pace_comparison_filter, pace_comparison_group, pace_comparison_label,
        pace_comparison_rank,   pace_comparison_scale, pace_comparison_explain,
        pace_comparison_gate};
    pace_timings_options timings;
    PACE_TRY(pace_options_copy(&timings, sizeof timings, options.timings, error));
    PACE_TRY(check_options(&options, &timings, error));
    PACE_TRY(pace_collection_open(&comparison->collection, &timings, options.monitor, error));
    PACE_TRY(plan ? collect_and_estimate(&comparison->collection, paths, plan, error)
                  : collect(&comparison->collection, paths, prices->paths, error));
    PACE_TRY(pace_prices_apply(prices, &comparison->collection, error));
    options.prices = prices->tables;
    for (size_t i = 0; i < PACE_COUNT(steps); i++) {
        PACE_TRY(steps[i](comparison, &options, error));
        if (comparison->pool.exhausted)
            return PACE_OUT_OF_MEMORY(error);
    }
    const char **failures = comparison->regressions;
    if (!failures || !*failures)
        return PACE_OK;
    for (const char **other = failures + 1; *other; other++)
        pace_note(options.monitor, "%s", *other);
    return PACE_FAIL(error, PACE_MISSED, "%s (--fail-slower %g)", *failures,
                     options.slower_percent);
}

static pace_status make_comparison(pace_comparison **out, const char *const *paths,
                                   const pace_compare_options *options, pace_prices *prices,
                                   pace_plan *plan, pace_error *error) {
    if (!out || !paths || !*paths)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `paths` must not be NULL or empty");
    pace_comparison *comparison = calloc(1, sizeof *comparison);
    if (!comparison)
        return PACE_OUT_OF_MEMORY(error);
    comparison->chips = prices->chips;
    const pace_status status = compare(comparison, paths, *options, prices, plan, error);
    comparison->chips = NULL;
    comparison->collection.timings = NULL;
    comparison->collection.monitor = NULL;
    if (status == PACE_OK || status == PACE_MISSED)
        *out = comparison;
    else
        pace_comparison_free(comparison);
    return status;
}

pace_status pace_compare(pace_comparison **out, const char *const *paths,
                         const pace_compare_options *given, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (out)
        *out = NULL;
    pace_compare_options options;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_CLEANUP(pace_prices_free) pace_prices prices = {0};
    PACE_TRY(pace_prices_read(&prices, &options, &(pace_plan_options){0}, error));
    if (prices.catalogs)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s is a cloud's catalog, and compare takes a table of your own systems; "
                         "paceline plan takes the same arguments, and matches systems to instances",
                         prices.catalogs);
    return make_comparison(out, paths, &options, &prices, NULL, error);
}

void pace_comparison_free(pace_comparison *comparison) {
    if (!comparison)
        return;
    pace_collection_free(&comparison->collection);
    pace_pool_free(&comparison->pool);
    free(comparison);
}

/* A model's name is no file, unless the plan estimates. */
static pace_status refuse_models(const char *const *paths, pace_error *error) {
    for (; paths && *paths; paths++)
        if (**paths != '-' && !strchr(*paths, '=') && !pace_path_exists(*paths) &&
            pace_is_model_operand(*paths))
            return PACE_FAIL(
                error, PACE_ERROR_INPUT,
                "cannot read %s: No such file or directory; if it is a model, add --estimate",
                *paths);
    return PACE_OK;
}

static pace_status read_inputs(pace_plan *plan, const char *const *paths,
                               const pace_plan_options *options, pace_error *error) {
    pace_compare_options compare;
    PACE_TRY(pace_options_copy(&compare, sizeof compare, options->compare, error));
    if (compare.gate)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "a plan has no gate; pace_compare has");
    if (!options->estimate)
        PACE_TRY(refuse_models(paths, error));
    PACE_TRY(pace_prices_read(&plan->prices, &compare, options, error));
    PACE_TRY(make_comparison(&plan->comparison, paths, &compare, &plan->prices,
                             options->estimate ? plan : NULL, error));
    pace_forecast_options forecast;
    PACE_TRY(pace_options_copy(&forecast, sizeof forecast, options->forecast, error));
    if (forecast.topology) /* so that no report replaces it */
        pace_collection_visit(&plan->comparison->collection, forecast.topology);
    return pace_forecasts_make(&plan->forecasts, plan->comparison, options->forecast, &plan->pool,
                               error);
}

static pace_status make_plan(pace_plan *plan, const char *const *paths,
                             const pace_plan_options *given, pace_error *error) {
    static void (*const steps[])(pace_plan *) = {
        pace_plan_list_candidates,  pace_plan_group,  pace_plan_list_decisions,
        pace_plan_list_passed_over, pace_plan_advise, pace_plan_list_assumptions};
    PACE_TRY(pace_options_copy(&plan->options, sizeof plan->options, given, error));
    PACE_TRY(pace_terms_read(&plan->terms, &plan->options, error));
    PACE_TRY(read_inputs(plan, paths, &plan->options, error));
    for (size_t i = 0; i < PACE_COUNT(steps) && !plan->pool.exhausted; i++)
        steps[i](plan);
    plan->options = (pace_plan_options){0};
    if (plan->pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < plan->decision_count; i++)
        if (plan->decisions[i].missed)
            return PACE_FAIL(error, PACE_MISSED, "%s: %s", plan->decisions[i].name,
                             plan->decisions[i].verdict);
    return PACE_OK;
}

pace_status pace_plan_make(pace_plan **out, const char *const *paths,
                           const pace_plan_options *options, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    *out = calloc(1, sizeof **out);
    const pace_status status =
        *out ? make_plan(*out, paths, options, error) : PACE_OUT_OF_MEMORY(error);
    if (status != PACE_OK && status != PACE_MISSED) {
        pace_plan_free(*out);
        *out = NULL;
    }
    return status;
}

void pace_plan_free(pace_plan *plan) {
    if (!plan)
        return;
    pace_comparison_free(plan->comparison);
    pace_prices_free(&plan->prices);
    pace_pool_free(&plan->pool);
    free(plan);
}

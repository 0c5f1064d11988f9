/* The public calls that plan: results and prices in, a recommendation out. */
#include "base/monitor.h"
#include "report/contents.h"

#include <stdlib.h>

static pace_status map_instances(pace_prices *prices, const pace_plan_options *options,
                                 pace_error *error) {
    const bool in_regions = options->regions && *options->regions;
    if (in_regions && prices->offers.count == 0)
        return prices->catalogs
                   ? PACE_FAIL(error, PACE_ERROR_USAGE,
                               "--region: there is no region or zone \"%s\" in %s",
                               *options->regions, prices->catalogs)
                   : PACE_FAIL(error, PACE_ERROR_USAGE,
                               "--region picks from a catalog; give one with --prices");
    for (const char *const *pair = options->instances; pair && *pair; pair++) {
        PACE_TRY(pace_prices_map_instance(prices, *pair, error));
        const char *type = prices->rows[prices->row_count - 1].instance;
        if (!prices->catalogs)
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "--instance names a type in a catalog; give one with --prices");
        if (!pace_offers_have(&prices->offers, type))
            return PACE_FAIL(error, PACE_ERROR_USAGE, "--instance: there is no \"%s\" in %s%s",
                             type, prices->catalogs, in_regions ? ", within --region" : "");
    }
    return PACE_OK;
}

static pace_status read_inputs(pace_plan *plan, const char *const *paths,
                               const pace_plan_options *options, pace_error *error) {
    pace_compare_options compare;
    PACE_TRY(pace_options_copy(&compare, sizeof compare, options->compare, error));
    if (compare.gate)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "a plan has no gate; pace_compare has");
    pace_list list = {0};
    if (compare.prices)
        pace_list_add(&plan->pool, &list, compare.prices);
    for (const char *const *file = options->prices; file && *file; file++)
        pace_list_add(&plan->pool, &list, *file);
    pace_list_add(&plan->pool, &list, NULL);
    const char *const *files = (const char *const *)list.items;
    if (plan->pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(pace_prices_read(&plan->prices, files, &compare, options->regions, error));
    PACE_TRY(map_instances(&plan->prices, options, error));
    PACE_TRY(pace_compare_priced(&plan->comparison, paths, options->compare, &plan->prices, files,
                                 error));
    pace_forecast_options forecast;
    PACE_TRY(pace_options_copy(&forecast, sizeof forecast, options->forecast, error));
    if (forecast.topology) /* so that no report replaces it */
        pace_collection_visit(&plan->comparison->collection, forecast.topology);
    return pace_forecasts_make(&plan->forecasts, plan->comparison, options->forecast, &plan->pool,
                               error);
}

static pace_status make(pace_plan *plan, const char *const *paths, const pace_plan_options *given,
                        pace_error *error) {
    static void (*const steps[])(pace_plan *) = {pace_plan_list_candidates,
                                                 pace_plan_list_decisions, pace_plan_advise};
    pace_plan_options options;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_terms_read(&plan->terms, &options, error));
    PACE_TRY(read_inputs(plan, paths, &options, error));
    for (size_t i = 0; i < PACE_COUNT(steps) && !plan->pool.exhausted; i++)
        steps[i](plan);
    if (!plan->pool.exhausted)
        pace_plan_list_assumptions(plan, &options);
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
    const pace_status status = *out ? make(*out, paths, options, error) : PACE_OUT_OF_MEMORY(error);
    if (status != PACE_OK && status != PACE_MISSED) {
        pace_plan_free(*out);
        *out = NULL;
    }
    return status;
}

pace_status pace_plan_text(char **text, const pace_plan *plan, pace_format format,
                           pace_error *error) {
    return pace_report_text(text, plan->comparison, plan, format, error);
}

pace_status pace_plan_save(const pace_plan *plan, pace_format format, const char *path,
                           pace_error *error) {
    return pace_plan_export(plan, format, path, false, error);
}

pace_status pace_plan_export(const pace_plan *plan, pace_format format, const char *path,
                             bool overwrite, pace_error *error) {
    return pace_report_save(plan ? plan->comparison : NULL, plan, format, path, overwrite, error);
}

void pace_plan_free(pace_plan *plan) {
    if (!plan)
        return;
    pace_comparison_free(plan->comparison);
    pace_prices_free(&plan->prices);
    pace_pool_free(&plan->pool);
    free(plan);
}

#include "cost/forecast/forecaster.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_SIZE = 1 << 24 };

static pace_status add_size(pace_forecaster *forecaster, double size, pace_error *error) {
    int place = 0;
    while (place < forecaster->size_count && forecaster->sizes[place] < size)
        place++;
    if (place < forecaster->size_count && forecaster->sizes[place] == size)
        return PACE_OK;
    if (forecaster->size_count == PACE_MAX_SIZES)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--sizes has over %d sizes", PACE_MAX_SIZES);
    for (int i = forecaster->size_count++; i > place; i--)
        forecaster->sizes[i] = forecaster->sizes[i - 1];
    forecaster->sizes[place] = size;
    return PACE_OK;
}

/* A zero in front shows a comma between thousands, as in "1,024". */
static pace_status read_sizes(pace_forecaster *forecaster, const char *list, pace_error *error) {
    const char *const gaps = ", ";
    const char *at = list + strspn(list, gaps);
    do {
        char *end = NULL;
        const long size = strtol(at, &end, 10);
        if (*at < '1' || *at > '9' || !strchr(gaps, *end) || size > LARGEST_SIZE)
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "--sizes is \"%.60s\"; give whole numbers of chips up to %d, as in "
                             "64,256,1024",
                             list, LARGEST_SIZE);
        PACE_TRY(add_size(forecaster, (double)size, error));
        at = end + strspn(end, gaps);
    } while (*at);
    return PACE_OK;
}

pace_status pace_forecasts_make(pace_forecasts *out, const pace_comparison *comparison,
                                const pace_forecast_options *options, pace_pool *pool,
                                pace_error *error) {
    pace_forecaster forecaster = {.comparison = comparison, .pool = pool, .out = out};
    *out = (pace_forecasts){0};
    PACE_TRY(pace_options_copy(&forecaster.options, sizeof forecaster.options, options, error));
    if (forecaster.options.sizes)
        PACE_TRY(read_sizes(&forecaster, forecaster.options.sizes, error));

    /* Each curve or row gives at most one forecast for each size. */
    const int64_t most =
        (comparison->scaling_count + comparison->row_count) * forecaster.size_count;
    out->items = pace_pool_take(pool, most + 1, sizeof *out->items);
    if (!out->items)
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(pace_forecast_by_fit(&forecaster, error));
    PACE_TRY(pace_forecast_by_network(&forecaster, error));
    if (forecaster.size_count > 0 && out->count == 0 && out->notes.count == 0)
        pace_forecaster_note(
            &forecaster, "Nothing is forecast: that takes runs of one system at three sizes, or "
                         "a run on one machine and a network (--link or --topology).");
    return pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

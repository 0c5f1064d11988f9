#include "cost/forecast/forecast.h"

pace_status pace_forecasts_make(pace_forecasts *out, const pace_comparison *comparison,
                                const pace_forecast_options *options, pace_pool *pool,
                                pace_error *error) {
    (void)comparison, (void)options;
    *out = (pace_forecasts){.notes = pace_pool_take(pool, 1, sizeof(char *))};
    return out->notes ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

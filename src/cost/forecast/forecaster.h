/* What the two methods of forecasting share. */
#ifndef PACE_COST_FORECAST_FORECASTER_H
#define PACE_COST_FORECAST_FORECASTER_H

#include "cost/forecast/forecast.h"

enum { PACE_MAX_SIZES = 64 };

typedef struct pace_forecaster {
    const pace_comparison *comparison;
    pace_forecast_options options;
    double sizes[PACE_MAX_SIZES];
    int size_count;

    pace_pool *pool;
    pace_forecasts *out;
} pace_forecaster;

/* Completes and adds a forecast whose row, names, size, scale and hosts are set. The fraction
 * `share` of the row's seconds is multiplied by `time_ratio`, and the rest stays fixed. */
void pace_forecaster_add(pace_forecaster *forecaster, pace_forecast forecast,
                         pace_interval time_ratio, double share);

/* A note that was made before is not made again. */
void pace_forecaster_note(pace_forecaster *forecaster, const char *format, ...) PACE_PRINTF(2);

/* The share of a row's seconds that went to training steps; 1 if its records do not say. */
double pace_training_share(const pace_row *row);

pace_status pace_forecast_by_fit(pace_forecaster *forecaster, pace_error *error);
pace_status pace_forecast_by_network(pace_forecaster *forecaster, pace_error *error);

#endif

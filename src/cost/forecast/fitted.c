/* Forecasts along a family's measured sizes. */
#include "base/format.h"
#include "cost/forecast/forecaster.h"

#include <math.h>
#include <string.h>

static double time_of(const pace_scaling *scaling, const pace_row *row) {
    return scaling->by_rate ? 1 / row->samples_per_second : row->seconds.value;
}

/* The measured point that a forecast scales from. Runs compared by throughput may have done
 * different work, so they always use the smallest. Rows with idle chips are skipped, since the
 * forecast would inherit their price. */
static const pace_scaling_point *base_of(const pace_scaling *scaling, double size) {
    const pace_scaling_point *base = scaling->points;
    double least = INFINITY;
    for (int64_t i = 0; !scaling->by_rate && i < scaling->point_count; i++) {
        const pace_scaling_point *point = &scaling->points[i];
        const double distance = fabs(log(size / point->size));
        if (distance < least && !(point->row->chips_occupied > point->row->chips)) {
            least = distance;
            base = point;
        }
    }
    return base;
}

static void forecast_size(pace_forecaster *forecaster, const pace_scaling *scaling,
                          const pace_curve *curve, double size) {
    for (int64_t i = 0; i < curve->count; i++) {
        if (curve->points[i].size == size) {
            pace_forecaster_note(forecaster, "A size that was measured gets no fitted forecast.");
            return;
        }
    }
    const double smallest = curve->points[0].size, largest = curve->points[curve->count - 1].size;
    const bool beyond = size < smallest || size > largest;
    const pace_scaling_point *base = base_of(scaling, size);
    const pace_forecast forecast = {
        .row = base->row,
        .family = scaling->family,
        .method = "fit",
        .basis = pace_pool_format(forecaster->pool, "%s %lld sizes from %s to %s %s",
                                  beyond ? "extrapolated from" : "fitted to",
                                  (long long)curve->count, pace_format_count(smallest).text,
                                  pace_format_count(largest).text, scaling->unit),
        .unit = scaling->unit,
        .size = size,
        .scale = size / base->size,
        .hosts = ceil(base->row->hosts * size / base->size),
        .step_seconds = NAN};
    const pace_interval time = pace_curve_at(curve, size);
    const double own = time_of(scaling, forecast.row);
    pace_forecaster_add(forecaster, forecast,
                        (pace_interval){time.value / own, time.least / own, time.most / own},
                        scaling->by_rate ? pace_training_share(forecast.row) : 1);
    if (beyond)
        pace_forecaster_note(forecaster,
                             "An extrapolation cannot foresee a limit that the measured "
                             "sizes did not meet, of memory, network or batch size.");
    if (scaling->weak)
        pace_forecaster_note(forecaster, "A forecast from samples a second assumes that a larger "
                                         "global batch needs no more samples.");
}

static bool can_fit(pace_forecaster *forecaster, const pace_scaling *scaling) {
    const bool machines = !strcmp(scaling->unit, "chips") || !strcmp(scaling->unit, "hosts");
    if (!machines)
        pace_forecaster_note(forecaster, "%s has no fit on %s: its runs differ only in their %s.",
                             scaling->family, scaling->workload, scaling->unit);
    else if (scaling->point_count < PACE_MIN_POINTS)
        pace_forecaster_note(forecaster,
                             "%s has no fit on %s: that takes three sizes, and it has two.",
                             scaling->family, scaling->workload);
    return machines && scaling->point_count >= PACE_MIN_POINTS;
}

pace_status pace_forecast_by_fit(pace_forecaster *forecaster, pace_error *error) {
    const pace_comparison *comparison = forecaster->comparison;
    for (int64_t i = 0; forecaster->size_count > 0 && i < comparison->scaling_count; i++) {
        const pace_scaling *scaling = &comparison->scalings[i];
        if (!can_fit(forecaster, scaling))
            continue;
        pace_point *points = pace_pool_take(forecaster->pool, scaling->point_count, sizeof *points);
        if (!points)
            return PACE_OUT_OF_MEMORY(error);
        for (int64_t j = 0; j < scaling->point_count; j++)
            points[j] =
                (pace_point){scaling->points[j].size, time_of(scaling, scaling->points[j].row)};
        const pace_curve curve = pace_curve_fit(points, scaling->point_count);
        for (int j = 0; j < forecaster->size_count; j++)
            forecast_size(forecaster, scaling, &curve, forecaster->sizes[j]);
    }
    return PACE_OK;
}

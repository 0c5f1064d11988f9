#include "cost/forecast/forecaster.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void pace_forecaster_add(pace_forecaster *forecaster, pace_forecast forecast,
                         pace_interval time_ratio, double share) {
    const pace_row *row = forecast.row;
    forecast.chips = row->chips > 0 ? round(row->chips * forecast.scale) : NAN;

    const double scaling = row->seconds.value * share, fixed = row->seconds.value - scaling;
    forecast.seconds = fixed + scaling * time_ratio.value;
    forecast.least = fixed + scaling * time_ratio.least;
    forecast.most = fixed + scaling * time_ratio.most;
    forecast.time_ratio = time_ratio;
    forecast.efficiency = 1 / (time_ratio.value * forecast.scale);
    forecaster->out->items[forecaster->out->count++] = forecast;
}

void pace_forecaster_note(pace_forecaster *forecaster, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *note = pace_pool_keep(forecaster->pool, length < 0 ? NULL : text);
    pace_index_add(forecaster->pool, &forecaster->out->notes, note, note);
}

double pace_training_share(const pace_row *row) {
    double training = 0, all = 0;
    for (int64_t i = 0; i < row->run_count - row->failed; i++) {
        training += row->runs[i]->seconds.train;
        all += row->workload->to_target ? row->runs[i]->seconds.to_target
                                        : row->runs[i]->seconds.total;
    }
    return training > 0 && training < all ? training / all : 1;
}

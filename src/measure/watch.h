/* What a command's output says about its quality and its progress. */
#ifndef PACE_MEASURE_WATCH_H
#define PACE_MEASURE_WATCH_H

#include "measure/pattern.h"
#include "measure/series.h"

typedef struct pace_watch_setup {
    pace_pattern *metric; /* without one, MLPerf's eval_accuracy is the metric */
    pace_pattern *progress;
    double target; /* NaN for none */
    bool falling;
    bool direction_is_given; /* else an MLPerf benchmark's name may turn it */
} pace_watch_setup;

typedef struct pace_watched_stream {
    pace_line line;
    int64_t metric_from, progress_from;
} pace_watched_stream;

typedef struct pace_watched_mlperf {
    char benchmark[64];
    double target;           /* NaN unless the log names it */
    double started, stopped; /* on the log's clock; NaN until then */
    bool succeeded;
} pace_watched_mlperf;

typedef struct pace_watch {
    pace_watch_setup setup;
    double began; /* Unix time */
    pace_watched_stream streams[2];

    pace_series readings;
    pace_point best, crossing; /* the first to meet the target; NaN seconds until then */
    bool met_at_once;
    int64_t unreadable; /* matches that were no finite number */

    pace_series counts; /* of the work done, which only rises */
    double done;        /* NaN until the first */
    double lap, largest_step;
    double lap_length; /* as the output gives it; 0 if it does not */
    int64_t open_laps; /* whose ends are not known, and may have gone uncounted */

    pace_watched_mlperf mlperf;
    bool exhausted; /* an event was lost, since memory ran out */
} pace_watch;

void pace_watch_begin(pace_watch *watch, pace_watch_setup setup);

/* `stream` is 0 or 1. The bytes may end anywhere. */
void pace_watch_feed(pace_watch *watch, int stream, pace_cell bytes, double seconds);

#endif

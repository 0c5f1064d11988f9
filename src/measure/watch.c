#include "measure/watch.h"

#include "base/memory.h"
#include "io/mllog.h"

#include <math.h>
#include <stdio.h>

/* MLPerf calls every metric eval_accuracy, but theirs is a loss or an error rate. Each word
 * stands for a family: llama for llama2_70b_lora, llama31_8b and those to come. */
static const char falling_benchmarks[] = "rnnt gpt llama flux deepseek deepseekv";

void pace_watch_begin(pace_watch *watch, pace_watch_setup setup) {
    memset(watch, 0, sizeof *watch);
    watch->setup = setup;
    watch->best = watch->crossing = (pace_point){NAN, NAN, NAN};
    watch->done = NAN;
    watch->mlperf = (pace_watched_mlperf){.target = NAN, .started = NAN, .stopped = NAN};
}

static void take_reading(pace_watch *watch, double value, double seconds) {
    if (!isfinite(value)) {
        watch->unreadable++;
        return;
    }
    const pace_point point = {seconds, value, watch->done, watch->readings.seen};
    const double sign = watch->setup.falling ? -1 : 1;
    if (watch->readings.seen == 0 || sign * value > sign * watch->best.value)
        watch->best = point;
    if (isnan(watch->crossing.seconds) && sign * value >= sign * watch->setup.target) {
        watch->crossing = point;
        watch->met_at_once = watch->readings.seen == 0;
    }
    pace_series_add(&watch->readings, point);
}

/* A count that drops to half or less has started again, as a bar for each epoch does. A smaller
 * drop is a worker that lags behind another. */
static void take_count(pace_watch *watch, double count, double out_of, double seconds) {
    if (!(count >= 0 && count < 0x1p63))
        return;
    double unseen = 0; /* of the lap before, after its last count */
    if (watch->lap > 0 && count <= watch->lap / 2) {
        unseen = watch->lap_length - watch->lap;
        if (unseen < 0 || unseen > 2 * watch->largest_step) {
            unseen = 0;
            watch->open_laps++;
        }
        watch->done += unseen;
        watch->lap = 0;
    }
    watch->lap_length = out_of >= count ? out_of : watch->lap_length;
    const bool first = isnan(watch->done);
    if (!first && count <= watch->lap && unseen == 0)
        return;
    const double step = count - watch->lap;
    watch->largest_step = fmax(watch->largest_step, step);
    watch->done = first ? count : watch->done + step;
    watch->lap = count;
    pace_series_add(&watch->counts, (pace_point){seconds, watch->done, NAN});
}

static void take_benchmark(pace_watch *watch, const char *name) {
    snprintf(watch->mlperf.benchmark, sizeof watch->mlperf.benchmark, "%s", name ? name : "");
    pace_text_make_printable(watch->mlperf.benchmark);
    if (!watch->setup.direction_is_given && !watch->setup.metric && watch->readings.seen == 0)
        watch->setup.falling |= name && pace_cell_has_word(pace_cell_of(name), falling_benchmarks);
}

static void take_event(pace_watch *watch, const pace_mllog_event *event, double seconds) {
    pace_watched_mlperf *mlperf = &watch->mlperf;
    if (pace_mllog_is(event, "submission_benchmark")) {
        take_benchmark(watch, json_string_value(event->value));
    } else if (pace_mllog_is(event, "eval_target")) {
        mlperf->target = pace_json_loose_number(event->value);
    } else if (pace_mllog_is(event, "run_start") && isnan(mlperf->started)) {
        mlperf->started = event->seconds;
    } else if (pace_mllog_is(event, "run_stop") && isnan(mlperf->stopped)) {
        mlperf->stopped = event->seconds;
        mlperf->succeeded = pace_mllog_succeeded(event);
    } else if (pace_mllog_is(event, "eval_accuracy") && !watch->setup.metric) {
        /* Without a target the line may have waited in a buffer, and its own stamp is better. */
        const double stamped = event->seconds - watch->began;
        const bool waited = isnan(watch->setup.target) && stamped > 0 && stamped < seconds;
        take_reading(watch, pace_json_loose_number(event->value), waited ? stamped : seconds);
    }
}

static void scan_events(pace_watch *watch, const pace_line *line) {
    static const char keys[] = "submission_benchmark eval_target run_start run_stop eval_accuracy";
    pace_cell text = {line->text, line->length};
    for (pace_mllog_event event; pace_mllog_next(&text, &event);) {
        if (pace_cell_is_one_of(event.key, keys) && pace_mllog_decode(&event)) {
            take_event(watch, &event, line->seconds);
            pace_mllog_release(&event);
        }
        watch->exhausted |= event.exhausted;
    }
}

static void scan(pace_watch *watch, pace_watched_stream *stream) {
    const pace_line *line = &stream->line;
    pace_pattern *progress = watch->setup.progress, *metric = watch->setup.metric;
    double value = NAN;
    while (progress && pace_pattern_next(progress, line, &stream->progress_from, &value))
        take_count(watch, value, pace_pattern_out_of(progress, line), line->seconds);
    while (metric && pace_pattern_next(metric, line, &stream->metric_from, &value))
        take_reading(watch, value, line->seconds);
    if (line->whole)
        scan_events(watch, line);
}

void pace_watch_feed(pace_watch *watch, int stream, pace_cell bytes, double seconds) {
    pace_watched_stream *watched = &watch->streams[stream];
    while (bytes.length > 0) {
        pace_line_fill(&watched->line, &bytes, seconds);
        scan(watch, watched);
        const int64_t dropped = pace_line_make_room(&watched->line);
        watched->metric_from = pace_max(0, watched->metric_from - dropped);
        watched->progress_from = pace_max(0, watched->progress_from - dropped);
    }
}

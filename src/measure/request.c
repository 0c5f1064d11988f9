#include "measure/request.h"

#include "io/duration.h"
#include "meter/description.h"

#include <math.h>

enum { GRACE_SECONDS = 10, WAIT_SECONDS = 60 };

static bool is_empty(const char *text) {
    return text && !*text;
}

static pace_status check_options(const pace_measure_options *o, pace_error *error) {
    const struct {
        bool holds;
        const char *rule;
    } rules[] = {
        {o->runs >= 0 && o->warmups >= 0, "--runs and --warmup must not be negative"},
        {o->jobs >= 0 && o->jobs <= PACE_MOST_JOBS, "--jobs can be from 1 to 256"},
        {o->total >= 0, "--total must be positive"},
        {o->hosts >= 0 && o->chips >= 0 && o->chips_occupied >= 0,
         "--hosts, --chips and --chips-occupied must be positive"},
        {o->chips_occupied == 0 || o->chips_occupied >= o->chips,
         "--chips-occupied cannot be fewer than --chips"},
        {o->price >= 0 && isfinite(o->price), "--price must be a positive number"},
        {o->watts >= 0 && isfinite(o->watts), "--watts must be a positive number"},
        {!o->has_target || isfinite(o->target), "--target must be a number"},
        {(unsigned)o->direction <= PACE_DIRECTION_FALLING, "the direction is rising or falling"},
        {(unsigned)o->output <= PACE_OUTPUT_NONE, "--output can be pass, stderr or none"},
        {!o->stop_at_target || o->has_target, "--stop-at-target needs a --target"},
        {!o->duration || (o->progress && o->total > 0),
         "--for needs --progress and --total, to project the rest from"},
        {!o->duration || !o->has_target,
         "choose one of --for and --target: the time to a quality cannot be projected"},
        {!is_empty(o->workload) && !is_empty(o->system) && !is_empty(o->chip) &&
             !is_empty(o->metric_name) && !is_empty(o->unit),
         "--workload, --system, --chip, --metric-name and --unit must not be empty"},
        {!o->metric_name || (strlen(o->metric_name) < 48 && !strchr(o->metric_name, '.')),
         "--metric-name is a short name without dots, such as accuracy"},
    };
    for (size_t i = 0; i < PACE_COUNT(rules); i++)
        if (!rules[i].holds)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s", rules[i].rule);
    return PACE_OK;
}

static pace_status read_seconds(double *seconds, const char *text, double usual, const char *flag,
                                pace_error *error) {
    *seconds = usual;
    if (!text || (pace_duration_parse(pace_cell_of(text), '.', 1, seconds) && *seconds > 0))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "%s takes a length of time such as 90s, 10m or 2h, not \"%s\"", flag, text);
}

static pace_status prepare_watch(pace_watch_setup *watch, const pace_measure_options *options,
                                 pace_error *error) {
    if (options->metric)
        PACE_TRY(pace_pattern_compile(&watch->metric, options->metric, "--metric", error));
    if (options->progress)
        PACE_TRY(pace_pattern_compile(&watch->progress, options->progress, "--progress", error));
    pace_direction direction = options->direction;
    if (!direction && options->metric_name)
        direction = pace_metric_direction(pace_cell_of(options->metric_name));
    if (!direction && options->metric)
        direction = pace_pattern_direction(options->metric);
    if (!direction && options->metric)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--metric '%s' does not tell whether higher or lower is better; add "
                         "--rising or --falling",
                         options->metric);
    watch->direction_is_given = direction != PACE_DIRECTION_AUTO;
    watch->falling = direction == PACE_DIRECTION_FALLING;
    watch->target = options->has_target ? options->target : NAN;
    return PACE_OK;
}

static pace_status prepare_machine(pace_request *request, pace_error *error) {
    const char *root = pace_machine_root(), *choice = request->options.gpus;
    PACE_TRY(pace_gpus_open(&request->gpus, root, true, error));
    request->meter = (pace_meter_setup){.root = root, .gpus = request->gpus, .find_gpus = !choice};
    if (choice)
        PACE_TRY(pace_gpus_choose(request->gpus, choice, &request->meter.chosen_gpus, error));
    request->machine = pace_machine_describe();
    request->description = pace_machine_json(&request->machine, request->gpus, root);
    return request->description ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

pace_status pace_request_prepare(pace_request *request, const pace_measure_options *options,
                                 pace_error *error) {
    pace_measure_options *ours = &request->options;
    PACE_TRY(pace_options_copy(ours, sizeof *ours, options, error));
    PACE_TRY(check_options(ours, error));
    PACE_TRY(read_seconds(&request->duration, ours->duration, INFINITY, "--for", error));
    PACE_TRY(read_seconds(&request->grace, ours->grace, GRACE_SECONDS, "--grace", error));
    PACE_TRY(read_seconds(&request->wait, ours->wait, WAIT_SECONDS, "--wait", error));
    PACE_TRY(prepare_watch(&request->watch, ours, error));
    ours->runs = ours->runs ? ours->runs : 1;
    ours->unit = ours->unit ? ours->unit : "samples";
    return prepare_machine(request, error);
}

void pace_request_release(pace_request *request) {
    pace_pattern_free(request->watch.metric);
    pace_pattern_free(request->watch.progress);
    pace_gpus_free(request->gpus);
    json_decref(request->description);
}

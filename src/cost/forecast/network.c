/* Forecasts from runs on one machine, and a description of the network. */
#include "base/format.h"
#include "base/units.h"
#include "cost/forecast/forecaster.h"
#include "cost/forecast/step.h"
#include "io/duration.h"

#include <math.h>
#include <string.h>

static const double default_latency = 10e-6, largest_gradient = 1e15;

/* The assumed run-to-run variation of a time that was measured once. */
static const double default_margin = 0.05;

typedef struct request {
    pace_forecaster *forecaster;
    pace_network network;
    double step, gradient; /* 0 where the records' are to be taken */
} request;

static pace_status check_flags(const pace_forecast_options *options, pace_error *error) {
    const char *fault = NULL;
    if (options->topology &&
        (options->link || options->latency || options->rack_hosts || options->uplink))
        fault = "describe the network either with --topology, or with --link and its like";
    else if (!options->topology && !options->link)
        fault = "a forecast over a network needs its rate: give --link or --topology";
    else if (!options->sizes)
        fault = "say with --sizes how many chips to forecast";
    else if (options->rack_hosts < 0)
        fault = "--rack-hosts cannot be negative";
    else if (options->uplink && options->rack_hosts == 0)
        fault = "--uplink is a rack's rate, so it needs --rack-hosts";
    return fault ? PACE_FAIL(error, PACE_ERROR_USAGE, "%s", fault) : PACE_OK;
}

static pace_status read_request(request *asked, pace_error *error) {
    const pace_forecast_options *options = &asked->forecaster->options;
    PACE_TRY(check_flags(options, error));
    pace_network *network = &asked->network;
    *network = (pace_network){.topology = options->topology, .rack_hosts = options->rack_hosts};
    PACE_TRY(
        pace_quantity_read(&network->link, PACE_UNIT_BANDWIDTH, options->link, "--link", error));
    PACE_TRY(pace_quantity_read(&network->uplink, PACE_UNIT_BANDWIDTH, options->uplink, "--uplink",
                                error));
    PACE_TRY(pace_quantity_read(&network->latency, PACE_UNIT_LATENCY, options->latency, "--latency",
                                error));
    PACE_TRY(pace_quantity_read(&asked->gradient, PACE_UNIT_DATA, options->gradient, "--gradient",
                                error));
    if (asked->gradient > largest_gradient)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--gradient is over 1,000 TB");
    network->latency = options->latency ? network->latency : default_latency;
    if (options->step && !(pace_duration_parse(pace_cell_of(options->step), '.', 1, &asked->step) &&
                           asked->step > 0))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--step is \"%.60s\"; write it as 0.25s or 250ms",
                         options->step);
    return PACE_OK;
}

/* A table of times may not say how many hosts there were; --step then vouches for one. */
static bool is_one_machine(const request *asked, const pace_row *row) {
    return row->outcome == PACE_TIMED &&
           (row->hosts == 1 || (isnan(row->hosts) && asked->step > 0)) &&
           !(pace_json_number_at(row->settings, "jobs") > 1);
}

static pace_status forecast_size(const request *asked, const pace_row *row, double size,
                                 double step, double gradient, pace_error *error) {
    pace_forecaster *forecaster = asked->forecaster;
    const double each = row->chips > 0 ? row->chips : 1, hosts = size / each;
    const char *unit = row->chips > 0 ? "chips" : "hosts";
    if (hosts != floor(hosts) || hosts < 2 || hosts > PACE_MAX_FORECAST_HOSTS) {
        pace_forecaster_note(forecaster,
                             "%s has no network forecast for %s %s: that is not 2 to %s whole "
                             "machines of %s.",
                             row->system, pace_format_count(size).text, unit,
                             pace_format_integer(PACE_MAX_FORECAST_HOSTS).text,
                             pace_format_count(each).text);
        return PACE_OK;
    }
    pace_allreduce_cost allreduce = {0};
    PACE_TRY(pace_allreduce_estimate(&allreduce, &asked->network, (int)hosts, gradient, error));
    const pace_interval time = pace_step_time(step, allreduce, (int)hosts);
    const pace_forecast forecast = {
        .row = row,
        .family = row->label,
        .method = "network",
        .basis = pace_pool_format(
            forecaster->pool, "a step of %s on one machine, and %s to sum %s on %s",
            pace_format_seconds(step).text, pace_format_seconds(allreduce.seconds).text,
            pace_format_bytes(gradient).text, pace_format_count(hosts).text),
        .unit = unit,
        .size = size,
        .scale = hosts,
        .hosts = hosts,
        .step_seconds = time.value};
    const double uncertainty = exp(fmax(default_margin, row->seconds.margin)),
                 same_work = step * hosts;
    const pace_interval time_ratio = {time.value / same_work, time.least / same_work / uncertainty,
                                      time.most / same_work * uncertainty};
    pace_forecaster_add(forecaster, forecast, time_ratio, pace_training_share(row));
    return PACE_OK;
}

static pace_status forecast_row(const request *asked, const pace_row *row, pace_error *error) {
    pace_forecaster *forecaster = asked->forecaster;
    const double step = asked->step > 0 ? asked->step : row->global_batch / row->samples_per_second;
    const double gradient =
        asked->gradient > 0 ? asked->gradient : sizeof(float) * row->runs[0]->parameters;
    const char *missing = NULL;
    if (!strcmp(pace_text_or_empty(row->runs[0]->workload.unit), "events"))
        missing = "a TGN trains on one machine";
    else if (!(step > 0 && isfinite(step)))
        missing = "its record has no step time, which --step can give";
    else if (!(gradient > 0 && gradient <= largest_gradient))
        missing = "its record has no number of weights, and --gradient can give their size";
    if (missing)
        pace_forecaster_note(forecaster, "%s has no network forecast on %s: %s.", row->system,
                             row->workload->name, missing);
    for (int i = 0; !missing && i < forecaster->size_count; i++)
        PACE_TRY(forecast_size(asked, row, forecaster->sizes[i], step, gradient, error));
    return PACE_OK;
}

/* --step can describe only one row, and --gradient only one model. */
static pace_status check_rows(const request *asked, pace_error *error) {
    const pace_comparison *comparison = asked->forecaster->comparison;
    const pace_row *first = NULL;
    for (int64_t i = 0; i < comparison->row_count; i++) {
        const pace_row *row = &comparison->rows[i];
        if (!is_one_machine(asked, row))
            continue;
        if (first && (asked->step > 0 || (asked->gradient > 0 && row->workload != first->workload)))
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "%s cannot hold both for %s on %s and for %s on %s; keep one with "
                             "--workload or --system",
                             asked->step > 0 ? "--step" : "--gradient", first->label,
                             first->workload->name, row->label, row->workload->name);
        first = row;
    }
    if (!first)
        pace_forecaster_note(asked->forecaster,
                             "There is no network forecast, since no run is known "
                             "to be of one machine; --step says so of a table's row.");
    return PACE_OK;
}

static void note_assumptions(const request *asked) {
    pace_forecaster *forecaster = asked->forecaster;
    pace_forecaster_note(
        forecaster, "A network forecast keeps each machine's batch, and assumes that the larger "
                    "global batch needs no more samples and that the data keeps up.");
    pace_forecaster_note(
        forecaster, "It assumes that gradients are summed during the backward pass, as fast as "
                    "Paceline's ring would. The top of its range has no overlap, and waits for "
                    "the slowest host.");
    if (!forecaster->options.topology && !forecaster->options.latency)
        pace_forecaster_note(forecaster, "Hosts are taken to be %g µs apart (--latency).",
                             default_latency * 1e6);
}

pace_status pace_forecast_by_network(pace_forecaster *forecaster, pace_error *error) {
    const pace_forecast_options *options = &forecaster->options;
    if (!options->topology && !options->link && !options->latency && !options->rack_hosts &&
        !options->uplink && !options->step && !options->gradient)
        return PACE_OK;
    request asked = {forecaster};
    PACE_TRY(read_request(&asked, error));
    PACE_TRY(check_rows(&asked, error));
    const int64_t before = forecaster->out->count;
    const pace_comparison *comparison = forecaster->comparison;
    for (int64_t i = 0; i < comparison->row_count; i++)
        if (is_one_machine(&asked, &comparison->rows[i]))
            PACE_TRY(forecast_row(&asked, &comparison->rows[i], error));
    if (forecaster->out->count > before)
        note_assumptions(&asked);
    return PACE_OK;
}

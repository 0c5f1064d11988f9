/* A run's energy from MLPerf's power logs: node_*.txt for each host, sw_*.txt for switches. */
#include "runs/import/mlperf/mlperf.h"

#include "runs/folder.h"

#include <errno.h>

typedef struct power_log {
    double start, last, stop; /* Unix times; `last` is of the latest reading */
    double joules;
    double efficiency;
    double switch_watts;
} power_log;

static const char wanted_keys[] = "power_measurement_start power_measurement_stop power_reading "
                                  "conversion_eff interconnect_power_est";

/* Events count in the file's order, since some logs stamp the stop with the start's time. */
static bool take_event(void *context, const pace_mllog_event *event) {
    power_log *log = context;
    const double value = pace_json_loose_number(event->value);
    if (pace_mllog_is(event, "conversion_eff")) {
        log->efficiency = value;
    } else if (pace_mllog_is(event, "interconnect_power_est")) {
        log->switch_watts = value;
    } else if (!isnan(log->stop)) {
        return true;
    } else if (pace_mllog_is(event, "power_measurement_start")) {
        log->start = log->last = event->seconds;
        log->joules = 0;
    } else if (pace_mllog_is(event, "power_measurement_stop")) {
        log->stop = event->seconds;
    } else if (!isnan(log->start)) {
        log->joules += value * (event->seconds - log->last);
        log->last = event->seconds;
    }
    return true;
}

static pace_status add_file(double *joules, const char *folder, const char *name, double seconds,
                            pace_error *error) {
    pace_path path;
    power_log log = {.start = NAN, .last = NAN, .stop = NAN, .efficiency = 1, .switch_watts = NAN};
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    PACE_TRY(pace_mllog_read(path.text, wanted_keys, take_event, &log, error));
    const bool is_node = name[0] == 'n';
    if (is_node && isnan(log.stop))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is cut off: it has no power_measurement_stop",
                         path.text);
    const double window = fmax(log.stop, log.last) - log.start;
    const double watts = (is_node ? log.joules / window : log.switch_watts) * log.efficiency;
    if (!isfinite(watts) || watts < 0 || (is_node && watts == 0))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s holds no usable %s", path.text,
                         is_node ? "power_reading" : "interconnect_power_est");
    *joules += watts * seconds;
    return PACE_OK;
}

static int is_power_log(const struct dirent *entry) {
    return strncmp(entry->d_name, "node_", 5) == 0 || strncmp(entry->d_name, "sw_", 3) == 0;
}

pace_status pace_mlperf_joules(double *joules, const char *folder, double seconds, double hosts,
                               pace_error *error) {
    PACE_CLEANUP(pace_listing_free) pace_listing listing = {0};
    listing.count = scandir(folder, &listing.entries, is_power_log, versionsort);
    *joules = NAN;
    if (listing.count <= 0)
        return listing.count < 0 && errno == ENOMEM ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    int nodes = 0;
    double total = 0;
    for (int i = 0; i < listing.count; i++) {
        PACE_TRY(add_file(&total, folder, listing.entries[i]->d_name, seconds, error));
        nodes += listing.entries[i]->d_name[0] == 'n';
    }
    if (nodes < fmax(1, hosts))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has power logs of %d hosts, not of all %.0f",
                         folder, nodes, fmax(1, hosts));
    *joules = total;
    return PACE_OK;
}

/* The checked and parsed options of one call to pace_measure, and the machine that it runs on. */
#ifndef PACE_MEASURE_CONFIG_H
#define PACE_MEASURE_CONFIG_H

#include "measure/log_parser.h"
#include "meter/description.h"
#include "meter/meter.h"
#include "runs/usage.h"

#include <paceline/measure.h>

/* Starts zeroed. */
typedef struct pace_measure_config {
    pace_measure_options options;
    double duration; /* seconds; infinite without --for */
    double grace, wait;
    pace_log_setup log;

    pace_machine machine;
    pace_gpus *gpus;
    pace_meter_setup meter;
    pace_host_description host;
    pace_pool pool; /* holds `host` */
} pace_measure_config;

/* Release the config also after a failure. */
pace_status pace_measure_config_prepare(pace_measure_config *config,
                                        const pace_measure_options *options, pace_error *error);
void pace_measure_config_release(pace_measure_config *config);

#endif

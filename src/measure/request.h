/* One call to measure: its options, checked and made ready, and the machine that it runs on. */
#ifndef PACE_MEASURE_REQUEST_H
#define PACE_MEASURE_REQUEST_H

#include "measure/watch.h"
#include "meter/machine.h"
#include "meter/meter.h"
#include "runs/jobs.h"

#include <paceline/measure.h>

/* Starts as zeros. */
typedef struct pace_request {
    pace_measure_options options;
    double duration; /* seconds; infinite without --for */
    double grace, wait;
    pace_watch_setup watch;

    pace_machine machine;
    pace_gpus *gpus;
    pace_meter_setup meter;
    json_t *description;
} pace_request;

/* Release the request also after a failure. */
pace_status pace_request_prepare(pace_request *request, const pace_measure_options *options,
                                 pace_error *error);
void pace_request_release(pace_request *request);

#endif

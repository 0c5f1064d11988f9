/* Forecasts for sizes that were not measured, as part of a plan.
 *
 * Set `size` to the struct's sizeof and leave zero what should keep its default. A rate is text
 * such as "100Gbit/s" or "12.5GB/s", and a length of time such as "10us" or "0.25 s". */
#ifndef PACELINE_FORECAST_H
#define PACELINE_FORECAST_H

#include <paceline/status.h>

typedef struct pace_forecast_options {
    size_t size;
    const char *sizes; /* numbers of chips, such as "64,256"; without them nothing is forecast */

    /* With a network, the step of each one-machine run is also carried to several machines. */
    const char *topology; /* a topology file, whose hosts are taken in order; or instead: */
    const char *link;     /* a host's rate, each way */
    const char *latency;  /* between two hosts; default 10 µs */
    int64_t rack_hosts;   /* hosts a rack; default: one switch has them all */
    const char *uplink;   /* a rack's rate, each way; default: it never holds its hosts back */

    const char *step;     /* one machine's step time; default: the record's */
    const char *gradient; /* what a step sums, such as "102MB"; default: from the record */
} pace_forecast_options;

#endif

/* A parsed log in a file that later runs map instead of reading the table again. */
#ifndef PACE_DATA_EVENTS_CACHE_H
#define PACE_DATA_EVENTS_CACHE_H

#include "data/events/events.h"
#include "io/arrays.h"

/* As pace_events_read, from `cache` if that holds the same log read with the same options, and
 * otherwise into it. `cache` may be NULL, and the request's path may itself be a cache. */
pace_status pace_events_read_cached(pace_events **out, const pace_events_request *request,
                                    const char *cache, pace_error *error);

/* Only those that are set, so that later options leave a cache valid. */
json_t *pace_events_options_json(const pace_events_options *o);

enum { PACE_EVENT_ARRAYS = 8 };

/* What a cache and a state both store of a log: its counts, which go first, and then its arrays.
 * Those of eight-byte elements come first, and those of single bytes last. */
json_t *pace_events_counts(const pace_events *events);
void pace_events_list_arrays(pace_events *events, pace_array arrays[PACE_EVENT_ARRAYS]);

/* Reads both back, and checks them. With `maps`, the arrays stay in the file. */
pace_status pace_events_read_arrays(pace_events *events, const pace_arrays *file, bool maps,
                                    pace_error *error);

#endif

/* Loading event logs in tests. */
#ifndef PACE_TESTS_MODELS_TGN_EVENTS_LOGS_H
#define PACE_TESTS_MODELS_TGN_EVENTS_LOGS_H

#include "support/support.h"

#include "data/events/events.h"

#include <stdio.h>

#define OPTIONS(...) (&(pace_events_options){.size = sizeof(pace_events_options), __VA_ARGS__})

/* The events stay valid until the next load, and `last_notes` holds what was said of them. */
const pace_events *load_file(const char *path, const pace_events_options *options);
const pace_events *load_text(const char *text, const pace_events_options *options);
const char *last_notes(void);

/* Writes "log.csv": the header, and then what `write_row` gives for each row. */
const char *write_log(const char *header, int rows, void (*write_row)(FILE *file, int row));

void assert_load_fails(const char *path, const pace_events_options *options, pace_status status,
                       const char *part);

/* A group's teardown: frees the last events and leaves the scratch folder. */
int forget_logs(void **state);

#endif

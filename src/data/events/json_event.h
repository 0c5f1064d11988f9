/* An event as a JSON object. Its keys are the run's headers, and its values are read as their cells
 * would be. */
#ifndef PACE_DATA_EVENTS_JSON_EVENT_H
#define PACE_DATA_EVENTS_JSON_EVENT_H

#include "data/events/reader.h"

typedef struct pace_json_event_reader {
    const json_t *schema;
    const char *headers[PACE_ROLE_TIME_OF_DAY + 1]; /* by role; NULL where the run had none */
    bool has_time_of_day;
    json_t *keys; /* all that an event may have, each with whether the model reads it */
    pace_feature *features;
    int64_t feature_count;
    float *raw, *encoded;
} pace_json_event_reader;

/* Free `reader` also after a failure. */
pace_status pace_json_event_reader_open(pace_json_event_reader *reader, const json_t *schema,
                                        pace_error *error);
void pace_json_event_reader_free(pace_json_event_reader *reader);

/* Room for a value that is no string, as text. */
typedef struct pace_spelling {
    char text[128];
} pace_spelling;

/* A string or a number, as text that ends with NUL. `what` is its key, for a message. */
pace_status pace_json_event_text(const char **text, const json_t *value, const char *what,
                                 pace_spelling *spare, pace_error *error);

/* The line's source, destination or time; NULL if it has none. */
const json_t *pace_json_event_field(const pace_json_event_reader *reader, const json_t *line,
                                    pace_role role);

/* The time, with its time of day if that is apart, for pace_time_parse; NULL if the line has none.
 */
pace_status pace_json_event_time(const char **text, pace_time_spelling *spelling,
                                 const pace_json_event_reader *reader, const json_t *line,
                                 pace_spelling *spare, pace_error *error);

/* Refuses a key that neither an event nor the request has. `own` lists the latter's, and ends with
 * NULL. */
pace_status pace_json_event_check_keys(const pace_json_event_reader *reader, const json_t *line,
                                       const char *const *own, pace_error *error);

/* The label under its column's header or under "label"; PACE_UNLABELLED if it is absent or missing.
 */
pace_status pace_json_event_label(int8_t *label, const pace_json_event_reader *reader,
                                  const json_t *label_schema, const json_t *line,
                                  pace_error *error);

/* Leaves the features in `encoded`. */
pace_status pace_json_event_features(pace_json_event_reader *reader, const json_t *line,
                                     pace_error *error);

#endif

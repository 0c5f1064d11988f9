/* An event as a JSON object. Its keys are the run's headers, and its values are read as their cells
 * would be. */
#ifndef PACE_INFERENCE_TGN_LINE_H
#define PACE_INFERENCE_TGN_LINE_H

#include "data/events/loader.h"
#include "inference/tgn/live.h"

typedef struct pace_line_reader {
    const json_t *schema;
    const char *headers[PACE_ROLE_TIME_OF_DAY + 1]; /* by role; NULL where the run had none */
    bool has_time_of_day;
    pace_feature *features;
    int64_t feature_count;
    float *raw, *encoded;
} pace_line_reader;

/* Free `reader` also after a failure. */
pace_status pace_line_reader_open(pace_line_reader *reader, const json_t *schema,
                                  pace_error *error);
void pace_line_reader_free(pace_line_reader *reader);

/* Room for a value that is no string, as text. */
typedef struct pace_spelling {
    char text[128];
} pace_spelling;

/* A string or a number, as text that ends with NUL. `what` is its key, for a message. */
pace_status pace_line_text(const char **text, const json_t *value, const char *what,
                           pace_spelling *spare, pace_error *error);

/* The line's source, destination or time; NULL if it has none. */
const json_t *pace_line_field(const pace_line_reader *reader, const json_t *line, pace_role role);

/* The time, with its time of day if that is apart; NULL if the line has none. */
pace_status pace_line_time(const char **text, const pace_line_reader *reader, const json_t *line,
                           pace_spelling *spare, pace_error *error);

/* Leaves the features in `encoded`. */
pace_status pace_line_features(pace_line_reader *reader, const json_t *line, pace_error *error);

#endif

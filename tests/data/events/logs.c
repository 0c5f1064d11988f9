#include "logs.h"

#include "support/notes.h"

static pace_events *last;
static heard_notes heard;

const pace_events *load_file(const char *path, const pace_events_options *options) {
    pace_error error;
    pace_events_free(last);
    const pace_events_request request = {path, options, listen_for_notes(&heard)};
    assert_ok(pace_events_read(&last, &request, &error));
    return last;
}

const pace_events *load_text(const char *text, const pace_events_options *options) {
    return load_file(write_text("log.csv", text), options);
}

const char *last_notes(void) {
    return heard.text;
}

const char *write_log(const char *header, int rows, void (*write_row)(FILE *file, int row)) {
    FILE *file = fopen("log.csv", "wb");
    require(file, "writing log.csv");
    fprintf(file, "%s\n", header);
    for (int row = 0; row < rows; row++) {
        write_row(file, row);
        fputc('\n', file);
    }
    fclose(file);
    return "log.csv";
}

void assert_load_fails(const char *path, const pace_events_options *options, pace_status status,
                       const char *part) {
    pace_error error = {"no error"};
    pace_events *events = NULL;
    const pace_events_request request = {path, options};
    const pace_status given = pace_events_read(&events, &request, &error);
    assert_contains(error.message, part);
    assert_int_equal(given, status);
    assert_null(events);
    assert_int_equal(pace_events_read(&events, &request, NULL), status);
}

int forget_logs(void **state) {
    pace_events_free(last);
    return leave_scratch(state);
}

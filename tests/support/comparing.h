/* Comparing through the public API, and looking into the JSON that comes out. */
#ifndef PACE_TESTS_COMPARING_H
#define PACE_TESTS_COMPARING_H

#include "support/support.h"

#include "io/json.h"

#include <paceline/compare.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The report in a format, for the caller to free. `options.size` is filled in. */
char *report_of(const char *const *paths, pace_compare_options options, pace_format format);

/* The JSON report, valid until the next call. A failed gate is no failure here. */
const json_t *compared(const char *const *paths, pace_compare_options options);

void assert_refused(const char *const *paths, pace_compare_options options, pace_status status,
                    const char *part);

/* The one entry of a list, such as "rows", with this label; of `workload`, unless that is NULL. */
const json_t *entry_of(const json_t *report, const char *list, const char *label,
                       const char *workload);

size_t count_of(const json_t *report, const char *list);

/* Whether a file was left out for a reason that holds `part`. */
bool was_skipped(const json_t *report, const char *part);

#define assert_field(object, path, expected, tolerance) \
    assert_near(pace_json_number_at(object, path), expected, tolerance)
#define assert_unknown(object, path) assert_true(json_is_null(pace_json_at(object, path)))
#define assert_text(object, path, expected) \
    assert_string_equal(pace_json_text_at(object, path), expected)

/* Writes a file from a format, in which ' stands for ". */
void write_quoted(const char *path, const char *format, ...) PACE_PRINTF(2);

#endif

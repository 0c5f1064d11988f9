#include "support/comparing.h"

#include <stdio.h>

char *report_of(const char *const *paths, pace_compare_options options, pace_format format) {
    pace_comparison *comparison = NULL;
    pace_error error;
    char *text = NULL;
    options.size = sizeof options;
    const pace_status status = pace_compare(&comparison, paths, &options, &error);
    require(status == PACE_OK || status == PACE_MISSED, "%s", error.message);
    assert_ok(pace_comparison_text(&text, comparison, format, &error));
    pace_comparison_free(comparison);
    return text;
}

const json_t *compared(const char *const *paths, pace_compare_options options) {
    static json_t *report;
    char *text = report_of(paths, options, PACE_FORMAT_JSON);
    json_decref(report);
    report = json_loads(text, 0, NULL);
    require(report, "the report is no JSON: %s", text);
    free(text);
    return report;
}

void assert_refused(const char *const *paths, pace_compare_options options, pace_status status,
                    const char *part) {
    pace_comparison *comparison = NULL;
    pace_error error = {""};
    options.size = sizeof options;
    assert_fails(pace_compare(&comparison, paths, &options, &error), status, part);
    pace_comparison_free(comparison);
}

const json_t *entry_of(const json_t *report, const char *list, const char *label,
                       const char *workload) {
    const json_t *found = NULL;
    for (size_t i = 0; i < count_of(report, list); i++) {
        const json_t *entry = json_array_get(pace_json_at(report, list), i);
        if (strcmp(pace_json_text_at(entry, "label"), label) != 0 ||
            (workload && strcmp(pace_json_text_at(entry, "workload"), workload) != 0))
            continue;
        require(!found, "%s has \"%s\" twice", list, label);
        found = entry;
    }
    require(found, "no \"%s\" in %s", label, json_dumps(pace_json_at(report, list), 0));
    return found;
}

size_t count_of(const json_t *report, const char *list) {
    return json_array_size(pace_json_at(report, list));
}

bool was_skipped(const json_t *report, const char *part) {
    for (size_t i = 0; i < count_of(report, "skipped"); i++)
        if (strstr(pace_json_text_at(json_array_get(pace_json_at(report, "skipped"), i), "reason"),
                   part))
            return true;
    return false;
}

void write_quoted(const char *path, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    require(length >= 0, "out of memory");
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    write_text(path, text);
    free(text);
}

/* The public calls: options in, a result out. */
#include "io/json.h"
#include "suite/crew.h"
#include "suite/summary.h"

#include <stdlib.h>

enum { RESULT_FORMAT = 1 };

struct pace_bench_result {
    char *json, *summary;
};

/* Takes over `document`, which is NULL if memory ran out. */
static pace_status make_result(pace_bench_result **out, json_t *document,
                               char *(*summarise)(const json_t *document), pace_error *error) {
    pace_bench_result *result = document ? calloc(1, sizeof *result) : NULL;
    if (result)
        *result =
            (pace_bench_result){pace_json_dump(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)),
                                summarise(document)};
    json_decref(document);
    if (!result || !result->json || !result->summary) {
        pace_bench_free(result);
        return PACE_OUT_OF_MEMORY(error);
    }
    *out = result;
    return PACE_OK;
}

static json_t *result_json(const pace_course *course) {
    return json_pack("{si ss ss so so sO sO sO}", "format", RESULT_FORMAT, "suite",
                     course->suite->name, "version", course->suite->prefix, "folder",
                     pace_json_text(course->folder.path.text), "system",
                     pace_system_json(course, 1, 0), "warnings", course->warnings, "scores",
                     course->scores, "runs", course->records);
}

pace_status pace_bench(pace_bench_result **out, const pace_bench_options *options,
                       pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    *out = NULL;
    pace_course course = {.folder.lock = -1};
    PACE_TRY(pace_options_copy(&course.options, sizeof course.options, options, error));
    pace_status status = pace_course_run(&course, error);
    if (json_array_size(course.scores) > 0) {
        const pace_status made =
            make_result(out, result_json(&course), pace_summarise_result, status ? NULL : error);
        status = status ? status : made;
    }
    pace_course_free(&course);
    return status;
}

static json_t *suite_json(const pace_suite *suite) {
    json_t *workloads = json_array();
    for (const pace_benchmark *b = suite->benchmarks; b->name; b++)
        workloads =
            pace_json_append(workloads, json_pack("{ss ss ss? ss?}", "name", b->name, "about",
                                                  b->about, "data", b->data, "model", b->model));
    return json_pack("{ss ss ss sI so}", "name", suite->name, "about", suite->about, "version",
                     suite->prefix, "runs", (json_int_t)suite->runs, "workloads", workloads);
}

pace_status pace_bench_list(pace_bench_result **out, pace_error *error) {
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    *out = NULL;
    json_t *suites = json_array();
    for (const pace_suite *suite = pace_suites; suite->about; suite++)
        suites = pace_json_append(suites, suite_json(suite));
    return make_result(out, json_pack("{si so}", "format", RESULT_FORMAT, "suites", suites),
                       pace_summarise_suites, error);
}

const char *pace_bench_json(const pace_bench_result *result) {
    return result->json;
}

const char *pace_bench_summary(const pace_bench_result *result) {
    return result->summary;
}

void pace_bench_free(pace_bench_result *result) {
    if (!result)
        return;
    free(result->json);
    free(result->summary);
    free(result);
}

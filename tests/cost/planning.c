#include "planning.h"

const char *plan_text(const char *path, pace_plan_options options, pace_format format) {
    static char *text;
    pace_plan *plan = NULL;
    pace_error error;
    options.size = sizeof options;
    const pace_status status = pace_plan_make(&plan, LIST(path), &options, &error);
    require(status == PACE_OK || status == PACE_MISSED, "%s", error.message);
    pace_text_free(text);
    assert_ok(pace_plan_text(&text, plan, format, &error));
    pace_plan_free(plan);
    return text;
}

const json_t *planned(const char *path, pace_plan_options options) {
    static json_t *report;
    json_decref(report);
    report = json_loads(plan_text(path, options, PACE_FORMAT_JSON), 0, NULL);
    require(report, "the plan is no JSON");
    return report;
}

void assert_plan_gives(const char *path, pace_plan_options options, pace_status status,
                       const char *part) {
    pace_plan *plan = NULL;
    pace_error error = {""};
    options.size = sizeof options;
    assert_fails(pace_plan_make(&plan, LIST(path), &options, &error), status, part);
    assert_int_equal(plan != NULL, status == PACE_OK || status == PACE_MISSED);
    pace_plan_free(plan);
}

const json_t *find_option(const json_t *plan, const char *label, const char *way) {
    for (size_t i = count_of(plan, "rows"); i-- > 0;) {
        const json_t *row = json_array_get(json_object_get(plan, "rows"), i);
        if (strcmp(pace_json_text_at(row, "label"), label) == 0 &&
            strcmp(pace_json_text_at(row, "way"), way) == 0)
            return row;
    }
    return NULL;
}

const json_t *option_of(const json_t *plan, const char *label, const char *way) {
    const json_t *row = find_option(plan, label, way);
    require(row, "no \"%s\", %s, in %s", label, way, json_dumps(json_object_get(plan, "rows"), 0));
    return row;
}

const char *three_systems(void) {
    write_text("p.csv", "system,dollars_per_hour\nslow,1\nquick,5\nrocket,40\nfree,0\n");
    return write_text("t.csv",
                      "workload,system,time\nw,slow,8h\nw,quick,2h\nw,rocket,30m\nw,free,1m\n");
}

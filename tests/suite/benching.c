#include "benching.h"

const benched *bench(pace_bench_options options) {
    static benched outcome;
    static pace_bench_result *result;
    static json_t *json;
    pace_bench_free(result);
    json_decref(json);
    options.size = sizeof options;
    options.suite = options.suite ? options.suite : "test";
    outcome = (benched){0};
    outcome.status = pace_bench(&result, &options, &outcome.error);
    outcome.json = json = result ? json_loads(pace_bench_json(result), 0, NULL) : NULL;
    outcome.runs = json_object_get(json, "runs");
    outcome.scores = json_object_get(json, "scores");
    outcome.summary = result ? pace_bench_summary(result) : NULL;
    return &outcome;
}

const benched *bench_well(pace_bench_options options) {
    const benched *outcome = bench(options);
    require(outcome->status == PACE_OK, "%s", outcome->error.message);
    return outcome;
}

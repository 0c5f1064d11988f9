/* Merging the records of ranks on several hosts. */
#include "support/merge_json.h"
#include "support/support.h"

#include "io/json.h"
#include "measure/results.h"
#include "runs/run.h"

static json_t *records, *merged;

static int set_up(void **state) {
    (void)state;
    records = json_array();
    merged = NULL;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    json_decref(records);
    json_decref(merged);
    return 0;
}

/* With NaN joules, the host shows no counter for its processor. */
static json_t *add_rank(const char *host, int packages, double seconds, double joules) {
    json_t *sources = json_array();
    if (!isnan(joules))
        json_array_append_new(sources, json_pack("{ss ss sf sb}", "name", "package-0", "part",
                                                 "processor", "joules", joules, "counted", true));
    json_t *record = json_pack("{ss s{ss} s{si} s{sf sf} si so s{so ss} s[] s[] s[]}", "status",
                               "finished", "machine", "host", host, "system", "packages", packages,
                               "seconds", "total", seconds, "cpu", 7.0, "peak_bytes", 1000,
                               "joules", pace_json_measured(joules), "energy", "sources", sources,
                               "reason", "no counter", "gpus", "history", "estimated");
    json_array_append_new(records, record);
    return record;
}

static void add_gpu(json_t *record, const char *id, double joules) {
    json_array_append_new(json_object_get(record, "gpus"),
                          json_pack("{ss ss}", "name", "H100", "id", id));
    json_array_append_new(pace_json_at(record, "energy.sources"),
                          json_pack("{ss ss so sb}", "name", id, "part", "GPUs", "joules",
                                    pace_json_measured(joules), "counted", !isnan(joules)));
}

static void set(json_t *record, const char *fields) {
    require(json_object_update_new(record, json_loads(fields, 0, NULL)) == 0, "%s", fields);
}

static void merge(void) {
    pace_error error;
    json_decref(merged);
    pace_record record;
    assert_ok(merge_json(&record, records, &error));
    pace_results_complete(&record, &(pace_measure_config){.options.price = 36});
    merged = pace_record_to_json(&record);
    pace_record_free(&record);
}

#define assert_number(path, value) assert_near(pace_json_number_at(merged, path), value, 1e-9)
#define assert_text(path, part) assert_contains(pace_json_text_at(merged, path), part)
#define assert_unknown(path) assert_true(json_is_null(pace_json_at(merged, path)))

static void each_host_and_gpu_counts_once(void **state) {
    (void)state;
    add_gpu(add_rank("a", 1, 100, 5000), "GPU-1", 30000);
    add_gpu(add_rank("a", 2, 101, 5050), "GPU-2", 31000);
    add_gpu(add_rank("b", 1, 103, 6000), "GPU-3", 32000);
    add_gpu(add_rank("b", 1, 102, 5900), "GPU-3", 31900);
    merge();
    assert_number("joules", 5050 + 6000 + 30000 + 31000 + 32000);
    assert_text("energy.covers", "processor and GPUs");
    assert_number("seconds.total", 103);
    assert_number("seconds.cpu", 28);
    assert_number("peak_bytes", 4000);
    assert_number("dollars", 1.03);
    assert_text("system.chip", "H100");
    assert_number("system.chips", 3);
    assert_number("system.hosts", 2);
    assert_number("system.ranks", 4);
}

static void without_gpus_the_chips_are_the_packages_in_use(void **state) {
    (void)state;
    add_rank("a", 1, 1, 10);
    add_rank("a", 2, 1, 10);
    add_rank("b", 1, 1, 10);
    add_rank("b", 1, 1, 10);
    merge();
    assert_number("system.chips", 3);
}

static void energy_is_unknown_unless_all_hosts_count_the_same(void **state) {
    (void)state;
    add_gpu(add_rank("a", 1, 1, NAN), "GPU-1", 300);
    add_rank("b", 1, 1, NAN);
    merge();
    assert_number("joules", 300);
    add_gpu(add_rank("c", 1, 1, 50), "GPU-2", 300);
    merge();
    assert_unknown("joules");
    assert_unknown("energy.covers");
    json_array_remove(records, 2);
    add_gpu(add_rank("c", 1, 1, NAN), "GPU-2", NAN);
    merge();
    assert_unknown("joules");
}

static void a_missing_rank_fails_the_run_and_a_failure_is_named_first(void **state) {
    (void)state;
    json_t *first = add_rank("a", 1, 1, 10);
    json_array_append(records, json_null());
    json_t *last = add_rank("c", 1, 1, 10);
    merge();
    assert_text("status", "failed");
    assert_text("reason", "no record came from 1 of 3 ranks, the first being rank 1");
    assert_unknown("joules");
    assert_unknown("system.hosts");
    set(first, "{\"status\": \"interrupted\", \"reason\": \"interrupted by SIGTERM\"}");
    set(last, "{\"status\": \"failed\", \"reason\": \"the command exited with status 3\"}");
    merge();
    assert_text("reason", "rank 2 on c: the command exited with status 3");
}

static void the_rank_that_prints_gives_the_quality(void **state) {
    (void)state;
    set(add_rank("a", 1, 9, 10), "{\"status\": \"missed\", \"reason\": \"nothing matched\"}");
    set(add_rank("b", 1, 8, 10), "{\"status\": \"reached\", \"history\": [{\"val\": 1}],"
                                 "\"seconds\": {\"total\": 8, \"to_target\": 5}}");
    merge();
    assert_text("status", "reached");
    assert_null(json_object_get(merged, "reason"));
    assert_number("seconds.to_target", 5);
    assert_number("seconds.total", 9);
}

static void one_ranks_projection_holds_for_all(void **state) {
    (void)state;
    set(add_rank("a", 1, 1000, 40),
        "{\"status\": \"projected\", \"joules\": 4000,"
        "\"projection\": {\"measured_seconds\": 10, \"measured_joules\": 40}}");
    set(add_rank("b", 1, 10, 60),
        "{\"status\": \"failed\", \"command\": {\"stopped\": \"duration\"}}");
    merge();
    assert_text("status", "projected");
    assert_number("seconds.total", 1000);
    assert_number("joules", 10000);
    assert_int_equal(json_array_size(json_object_get(merged, "estimated")), 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_host_and_gpu_counts_once),
        TEST(without_gpus_the_chips_are_the_packages_in_use),
        TEST(energy_is_unknown_unless_all_hosts_count_the_same),
        TEST(a_missing_rank_fails_the_run_and_a_failure_is_named_first),
        TEST(the_rank_that_prints_gives_the_quality),
        TEST(one_ranks_projection_holds_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
